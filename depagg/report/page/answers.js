// The answers: giving, skipping, undoing, and keeping them in the browser's storage.

const STORAGE_KEY = `depagg:${DATA.key}`;

class Answers extends EventTarget {
  constructor() {
    super();
    this.isStored = true;
    this.restore();
    // Another tab may have this page open too.
    addEventListener("storage", (event) => {
      if (event.key !== STORAGE_KEY) return;
      this.restore();
      this.dispatchEvent(new Event("change"));
    });
  }

  // The log is all the state there is, so undoing is dropping its last step, even after a reload.
  // A step has `arcs` as [sentence number, word ID, head, deprel], where a null is not answered;
  // or `skips` as [sentence number, word ID]; and `elsewhere`, loaded sentences not on this page.
  restore() {
    let kept = null;
    try {
      kept = JSON.parse(localStorage.getItem(STORAGE_KEY));
    } catch {
      this.isStored = false;
    }
    this.log = kept?.log ?? [];
    this.saved = kept?.saved ?? "";
    this.replay(sentences);
  }

  replay(touched) {
    this.arcs = new Map();
    this.skipped = new Set();
    this.elsewhere = new Set();
    for (const { arcs = [], skips = [], elsewhere = [] } of this.log) {
      for (const [number, id, head, deprel] of arcs) {
        if (!this.arcs.has(number)) this.arcs.set(number, new Map());
        this.arcs.get(number).delete(id);
        if (head !== null || deprel !== null) this.arcs.get(number).set(id, { head, deprel });
        this.skipped.delete(wordAt(number, id));
      }
      for (const skip of skips) this.skipped.add(wordAt(...skip));
      for (const text of elsewhere) this.elsewhere.add(text);
    }
    for (const sentence of touched) settle(sentence, this.of(sentence));
  }

  of(sentence) {
    return this.arcs.get(sentence.number) ?? new Map();
  }

  get words() {
    return [...this.arcs].flatMap(([number, arcs]) => [...arcs.keys()].map((id) => wordAt(number, id)));
  }

  // What a saved file would hold, to tell whether one is due.
  get contents() {
    const arcs = this.words.map((word) => JSON.stringify([word.sentence.number, word.id, this.of(word.sentence).get(word.id)]));
    return arcs.length ? [...arcs.sort(), this.elsewhere.size].join() : "";
  }

  get isUnsaved() {
    return this.contents !== "" && this.contents !== this.saved;
  }

  give(word, { head, deprel }) {
    this.add({ arcs: [[word.sentence.number, word.id, head, deprel]] });
  }

  withdraw(word) {
    this.give(word, { head: null, deprel: null });
  }

  skip(words) {
    if (words.length) this.add({ skips: words.map((word) => [word.sentence.number, word.id]) });
  }

  // Giving a word the answer that it has, be it none, undoes its skip.
  reopen(words) {
    const entry = ({ sentence, id }) => {
      const { head = null, deprel = null } = this.of(sentence).get(id) ?? {};
      return [sentence.number, id, head, deprel];
    };
    this.add({ arcs: words.map(entry) });
  }

  add(step) {
    const touched = sentencesOf(step);
    const unmoved = [...touched].flatMap(({ words }) => words.filter((word) => word.state !== "moved"));
    this.log.push(step);
    this.replay(touched);
    // A word that had to give way is an open question again, even if it was answered or skipped.
    const moved = unmoved.filter((word) => word.state === "moved");
    step.arcs?.push(...moved.map((word) => [word.sentence.number, word.id, null, null]));
    this.commit(touched);
  }

  // Returns the word that the undone step was about.
  undo() {
    const step = this.log.pop();
    if (!step) return undefined;
    this.commit(sentencesOf(step));
    const [number, id] = (step.skips ?? step.arcs)[0];
    return wordAt(number, id);
  }

  markSaved() {
    this.saved = this.contents;
    this.commit([]);
  }

  commit(touched) {
    this.replay(touched);
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify({ log: this.log, saved: this.saved }));
      this.isStored = true;
    } catch {
      this.isStored = false;
    }
    this.dispatchEvent(new Event("change"));
  }
}

const sentencesOf = ({ arcs = [] }) => new Set(arcs.map(([number]) => sentenceNumbered.get(number)));

const answers = new Answers();
