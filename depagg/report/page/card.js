// One sentence's card: which of its words are on show, which is selected, and answering for it.

// A longer sentence is drawn a part at a time, so that its length costs nothing.
const WORDS_DRAWN = 80;

class Card {
  // `onAnswer` is called with each word answered here. `actions` gives the buttons under the choices.
  constructor(sentence, { matches = new Set(), closes = false, onAnswer, actions }) {
    Object.assign(this, { sentence, words: sentence.words, matches, closes, onAnswer, actions });
    this.text = html("p", { class: this.words.length > 30 ? "text long" : "text", dir: sentence.dir });
    this.pager = html("div", { class: "pager" });
    this.viewport = html("div", { class: "viewport", dir: sentence.dir });
    this.candidates = html("div", { class: "candidates" });
    this.buttons = html("div", { class: "actions" });
    this.node = html("article", { class: "card sentence" }, this.header(), this.text, this.viewport, this.candidates, this.buttons);
  }

  header() {
    const { number, id, confidence } = this.sentence;
    return html(
      "header",
      {},
      html("h3", {}, `Sentence ${grouped(number)}`),
      id === null ? null : html("span", { class: "note" }, "sent_id ", html("bdi", { class: "id" }, id)),
      html("span", { class: "note" }, counted(this.words.length, "word")),
      this.pager,
      html("span", { class: `expected ${tier(confidence)}` }, `${percent(confidence)} expected LAS`),
    );
  }

  // Moves to `word`, if there is one, and shows or hides its choices. The card must be on the page.
  go(word, selected = true) {
    if (!word) return;
    [this.current, this.selected, this.editor] = [word, selected, null];
    if (!this.part?.includes(word)) {
      const start = Math.max(0, Math.min(word.id - WORDS_DRAWN / 2, this.words.length - WORDS_DRAWN));
      this.part = this.words.slice(start, start + WORDS_DRAWN);
    }
    this.draw();
    const mark = this.text.querySelector("mark");
    if (mark) this.text.scrollTop = mark.offsetTop - (this.text.clientHeight - mark.offsetHeight) / 2;
    this.candidates.scrollTop = 0;
    this.scrollTo(selected ? this.choices.map((choice) => choice.head) : []);
  }

  // Goes to a word at the reader's wish, so the focus and the window follow.
  visit(word, selected = true) {
    this.go(word, selected);
    this.focus();
    if (selected) this.reveal();
  }

  focus() {
    if (this.editor) this.editor.open("head");
    else this.diagram.buttonOf(this.current.id).focus({ preventScroll: true });
  }

  // The choices come into view, but never at the price of the word itself.
  reveal() {
    this.buttons.scrollIntoView({ block: "nearest" });
    this.candidates.scrollIntoView({ block: "nearest" });
    this.diagram.buttonOf(this.current.id).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  draw() {
    const { current: word, selected } = this;
    const hadFocus = this.node.contains(document.activeElement);
    const pick = (picked) => this.pick(picked);
    this.editor = null;
    this.choices = selected ? choicesOf(word) : [];
    setChildren(this.text, textLine(this.part, selected ? word : null, this.choices, pick));
    setChildren(this.pager, this.part.length < this.words.length ? this.pagerParts() : null);
    setChildren(this.candidates, selected ? this.describe(word) : null);
    setChildren(this.buttons, selected ? this.actions(this) : null);
    // Last, since in the check view it has only the room that the rest leaves.
    const room = getComputedStyle(this.viewport).flexGrow > 0 ? this.viewport.clientHeight : Math.max(260, innerHeight - 400);
    this.diagram = new Diagram(this.part, this.matches, pick, room);
    this.diagram.mark(word, selected ? this.choices.filter((choice) => !sameArc(choice, word)) : null);
    this.viewport.replaceChildren(this.diagram.node);
    this.viewport.scrollTop = this.viewport.scrollHeight;
    this.diagram.buttonOf(word.id).ariaDescription = this.candidates.querySelector(".why")?.textContent ?? null;
    if (hadFocus) this.focus();
  }

  pagerParts() {
    const [first, last] = [this.part[0].id, this.part.at(-1).id];
    const turn = (label, word) => button(label, null, () => word && this.visit(word, this.selected), { "aria-disabled": !word });
    const range = `Words ${grouped(first)}–${grouped(last)} of ${grouped(this.words.length)}`;
    return [turn("Earlier", this.words[first - 2]), turn("Later", this.words[last]), html("span", { class: "note range" }, range)];
  }

  describe(word) {
    const why = word.state === "moved" ? whyMoved(word) : whyOutvoted(word);
    const title = html("h4", {}, named(word), html("span", { class: "note" }, ` word ${word.id} · `, html("bdi", {}, word.upos)));
    return [
      html("div", { class: "question" }, title, why && html("p", { class: `why ${word.state}` }, why)),
      choiceTable(word, this.choices, (choice) => this.answer(choice), () => this.edit("head")),
      silentParsers(word),
    ];
  }

  // Centres the word with as many of `heads` as fit beside it.
  scrollTo(heads) {
    const frame = this.viewport.getBoundingClientRect();
    const own = this.diagram.buttonOf(this.current.id).getBoundingClientRect();
    let { left, right } = own;
    for (const head of heads) {
      const box = this.diagram.buttonOf(head)?.getBoundingClientRect() ?? own;
      const span = [Math.min(left, box.left), Math.max(right, box.right)];
      if (span[1] - span[0] < frame.width - 40) [left, right] = span;
    }
    if (left < frame.left + 20 || right > frame.right - 20) this.viewport.scrollLeft += (left + right - frame.left - frame.right) / 2;
    this.viewport.scrollTop = this.viewport.scrollHeight;
  }

  pick(word) {
    if (this.editor) this.editor.pickHead(word.id);
    else this.visit(word);
  }

  answer(arc) {
    const word = this.current;
    answers.give(word, arc);
    this.onAnswer(word, this);
  }

  edit(field) {
    const word = this.current;
    const preview = (arc) => {
      this.diagram.mark(word, [arc]);
      this.scrollTo([arc.head]);
    };
    this.editor = new Editor(word, preview, (arc) => (arc ? this.answer(arc) : this.visit(word)));
    setChildren(this.buttons, this.editor.node);
    this.editor.open(field);
    this.reveal();
  }

  nextUncertain() {
    const uncertain = this.words.filter((word) => !["sure", "checked"].includes(wordStyle(word)));
    return uncertain.find((word) => word.id > this.current.id) ?? uncertain[0];
  }

  // What each key does here; keys.js names them.
  keys() {
    const right = this.sentence.dir === "rtl" ? -1 : 1;
    const { id, head } = this.current;
    const moves = {
      arrowright: () => this.visit(this.words[id - 1 + right]),
      arrowleft: () => this.visit(this.words[id - 1 - right]),
      home: () => this.visit(this.words[0]),
      end: () => this.visit(this.words.at(-1)),
      h: () => this.visit(this.words[head - 1]),
      n: () => this.visit(this.nextUncertain()),
      ...(this.closes && { escape: () => this.visit(this.current, false) }),
    };
    if (!this.selected) return moves;
    const digits = this.choices.slice(0, 9).map((choice) => [choice.number, () => this.answer(choice)]);
    return {
      ...moves,
      ...Object.fromEntries(digits),
      o: () => this.edit("head"),
      0: () => this.edit("head"),
      r: () => this.edit("relation"),
      x: () => answers.of(this.sentence).has(id) && answers.withdraw(this.current),
    };
  }
}

// The buttons that a card has in every view.
const editButtons = (card) => [
  button("Other arc", "O", () => card.edit("head")),
  button("Relation", "R", () => card.edit("relation")),
  answers.of(card.sentence).has(card.current.id) ? button("Clear", "X", () => answers.withdraw(card.current)) : null,
];

// A word that an answer moved, and that still waits to be checked.
const movedWord = (sentence) => sentence.words.find((word) => word.state === "moved" && !answers.skipped.has(word));
