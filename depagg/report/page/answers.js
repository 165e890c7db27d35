// The person's answers. They all follow from a log of steps, so undoing drops the last step.

/** @import { Entry } from "./ledger.js" */
/** @import { Arc, Sentence, SentenceRows, TagName, Tags, Word } from "./sentences.js" */
import { Ledger } from "./ledger.js";
import { checksum, randomId } from "./names.js";
import { TAGS, offPageSentence, placeOf } from "./sentences.js";
import { settle } from "./tree.js";

/**
 * @typedef {{value: string, isEdited: boolean}} Tag one that is not edited was confirmed as shown
 * @typedef {Partial<Arc & Record<TagName, Tag> & {isSkipped: boolean}>} Answer
 * @typedef {{[Field in keyof Answer]: Answer[Field] | null}} Patch a null takes that field away
 * @typedef {[sentenceKey: number, id: number, patch: Patch, occasion?: string]} Change a loaded one has no occasion
 * @typedef {{key: number, id: number, theirs: Answer, names?: string[], file: string}} Clash it waits for a choice
 * @typedef {[sentenceKey: number, id: number, names: string[]]} Names
 */

/**
 * @typedef {object} Step
 * @property {Change[]} [changes]
 * @property {Names[]} [loaded] of the answers that a file brought
 * @property {Names[]} [dropped] of those that were overruled
 * @property {Clash[]} [clashes]
 * @property {number[]} [settled] the numbers of the clashes that were decided
 * @property {boolean} [isFixed] it cannot be undone, since no file could bring it back
 */

/** @typedef {Pick<Answers, "log" | "offPage" | "saved" | "lastFile"> & Pick<Ledger, "id" | "round" | "downloaded">} State */

/** @type {Patch} */
const NO_ANSWER = { head: null, deprel: null, lemma: null, upos: null, feats: null, isSkipped: null };

/** @param {Answer | Patch} answer */
export const hasArc = ({ head, deprel }) => (head ?? deprel ?? null) !== null;

/** @param {Answer} answer */
export const isReal = (answer) => hasArc(answer) || TAGS.some(({ name }) => answer[name]);

/** @type {(word: Word, patch: Patch) => Change} */
export const change = (word, patch) => [word.sentence.key, word.id, patch];

/**
 * Returns a change that the person makes, and that so replaces the word's earlier answers.
 * @type {(word: Word, patch: Patch) => Change}
 */
export const ownChange = (word, patch) => [word.sentence.key, word.id, patch, randomId()];

/**
 * Returns the keys of the sentences whose answers a step changes.
 * @param {Step} step
 */
const keysIn = ({ changes = [], loaded = [], dropped = [] }) =>
  new Set([...changes, ...loaded, ...dropped].map(([key]) => key));

/** Sends "change" after every step. */
export class Answers extends EventTarget {
  /** @type {Step[]} */
  log = [];
  /** @type {SentenceRows[]} the sentences that a file has and the page lacks */
  offPage = [];
  ledger = new Ledger();
  /** @type {Record<string, string>} a checksum of each word's entry, as it was last saved */
  saved = {};
  lastFile = "";
  /** @type {Map<number, Sentence>} */
  sentences = new Map();
  /** @type {Map<number, Clash>} those that still wait, by their numbers */
  clashes = new Map();
  /** @type {Map<Sentence, Map<number, Answer>>} by word ID, with the newest arc last */
  #given = new Map();
  /** @type {Map<Word, Entry & {sum: string}>} kept, since the storage asks for all after every step */
  #entries = new Map();
  #clashCount = 0;

  /** @param {Sentence[]} onPage */
  constructor(onPage) {
    super();
    this.onPage = onPage;
    this.sentences = new Map(onPage.map((sentence) => [sentence.key, sentence]));
  }

  /** @type {(key: number, id: number) => Word} */
  wordAt(key, id) {
    return /** @type {Sentence} */ (this.sentences.get(key)).words[id - 1];
  }

  /** @type {(word: Word) => Answer} */
  of(word) {
    return this.#given.get(word.sentence)?.get(word.id) ?? {};
  }

  /**
   * Returns a word's answer without an arc that has given way to a later one.
   * @type {(word: Word) => Answer}
   */
  standing(word) {
    return word.state === "moved" ? { ...this.of(word), head: undefined, deprel: undefined } : this.of(word);
  }

  /** The words that have an answer or a skip. */
  get touched() {
    return [...this.#given].flatMap(([sentence, own]) => [...own.keys()].map((id) => sentence.words[id - 1]));
  }

  /** The words with an answer that a saved file would hold. */
  get words() {
    return this.touched.filter((word) => isReal(this.standing(word)));
  }

  /** The words whose answered arc has given way to a later answer. */
  get displaced() {
    return this.touched.filter((word) => word.state === "moved" && hasArc(this.of(word)));
  }

  /**
   * Returns what a download says of a word, with a checksum of that.
   * @param {Word} word
   */
  entry(word) {
    const known = this.#entries.get(word);
    if (known) return known;
    const entry = this.ledger.entry(word, this.standing(word));
    const sum = checksum(JSON.stringify([entry.names, [...entry.replaces].sort(), entry.answer.isSkipped]));
    this.#entries.set(word, { ...entry, sum });
    return { ...entry, sum };
  }

  /** The words of which a download says anything: an answer, a skip, or that one is taken back. */
  get written() {
    const downloaded = Object.keys(this.ledger.downloaded).map((place) => parseInt(place, 10));
    const logged = [...this.ledger.logged.keys()].map((word) => word.sentence.key);
    const keys = new Set([...this.touched.map((word) => word.sentence.key), ...logged, ...downloaded]);
    return [...keys]
      .flatMap((key) => this.wordAt(key, 1).sentence.words)
      .filter((word) => {
        const { answer, names, replaces } = this.entry(word);
        return answer.isSkipped || names.length || replaces.length;
      });
  }

  /** @param {Word} word */
  isSaved(word) {
    return this.entry(word).sum === this.saved[placeOf(word)];
  }

  get isUnsaved() {
    return this.written.some((word) => !this.isSaved(word));
  }

  /**
   * Notes that some file has these words as they stand, and no others.
   * @type {(file: string, words?: Word[]) => void}
   */
  markSaved(file, words = this.written) {
    this.saved = Object.fromEntries(words.map((word) => [placeOf(word), this.entry(word).sum]));
    this.lastFile = file;
    this.#announce();
  }

  /**
   * Notes that all answers have left this page, so that its next file must replace any that change.
   * @param {string} file
   */
  markDownloaded(file) {
    this.ledger.noteDownload(this.written.map((word) => [word, this.entry(word)]));
    this.markSaved(file);
  }

  /**
   * Returns a new sentence for rows that the page lacks.
   * @param {SentenceRows} rows
   */
  addSentence(rows) {
    const sentence = offPageSentence(rows, -this.offPage.push(rows));
    this.sentences.set(sentence.key, sentence);
    return sentence;
  }

  /** @type {(word: Word, arc: Arc) => void} */
  give(word, { head, deprel }) {
    const unmoved = word.sentence.words.filter(({ state }) => state !== "moved");
    this.record((add) => {
      add({ changes: [ownChange(word, { head, deprel })] });
      // A word that had to give way is an open question again, even if it was skipped.
      const moved = unmoved.filter((other) => other.state === "moved" && this.of(other).isSkipped);
      add({ changes: moved.map((other) => change(other, { isSkipped: null })) });
    });
  }

  /**
   * Records the tags that differ from those on show. Typing the given tag again takes the edit back.
   * @type {(word: Word, tags: Tags) => void}
   */
  editTags(word, tags) {
    const isConfirmed = TAGS.some(({ name }) => this.of(word)[name]?.isEdited === false);
    const edits = TAGS.filter(({ name }) => tags[name] !== word.tags[name]).map(({ name }) => {
      const isEdited = tags[name] !== word.given[name];
      return [name, isEdited || isConfirmed ? { value: tags[name], isEdited } : null];
    });
    if (edits.length) this.add({ changes: [ownChange(word, Object.fromEntries(edits))] });
  }

  /**
   * Takes every arc and tag of a sentence, as it stands, for an answer. So is the lack of
   * features, unless no word of the page has any.
   * @param {Sentence} sentence
   */
  confirm(sentence) {
    const hasFeats = this.onPage.some(({ words }) => words.some(({ given }) => given.feats !== "_"));
    const changes = sentence.words.map((word) => {
      const own = this.of(word);
      const shown = TAGS.filter(({ name }) => own[name] || word.tags[name] !== "_" || (name === "feats" && hasFeats));
      const tags = shown.map(({ name }) => [name, own[name] ?? { value: word.tags[name], isEdited: false }]);
      return ownChange(word, { head: word.head, deprel: word.deprel, ...Object.fromEntries(tags) });
    });
    this.add({ changes });
  }

  /** @param {Word} word */
  withdraw(word) {
    this.add({ changes: [ownChange(word, NO_ANSWER)] });
  }

  /** @type {(words: Word[], isSkipped?: boolean) => void} */
  skip(words, isSkipped = true) {
    this.add({ changes: words.map((word) => change(word, { isSkipped: isSkipped || null })) });
  }

  /** @param {Step} step */
  add(step) {
    this.record((add) => add(step));
  }

  /**
   * Makes one step, for undoing, of all that `work` adds. Each part takes effect at once.
   * @type {(work: (add: (part: Step) => void) => void, isFixed?: boolean) => void}
   */
  record(work, isFixed = false) {
    /** @type {Step[]} */
    const parts = [];
    work((part) => {
      this.#apply(part);
      for (const key of keysIn(part)) this.#show(key);
      parts.push(part);
    });
    const lists = /** @type {const} */ (["changes", "loaded", "dropped", "clashes", "settled"])
      .map((name) => [name, parts.map((part) => part[name] ?? []).flat()])
      .filter(([, list]) => list.length);
    if (!lists.length) return;
    this.log.push({ ...Object.fromEntries(lists), ...(isFixed && { isFixed }) });
    this.#announce();
  }

  get canUndo() {
    return this.log.length > 0 && !this.log[this.log.length - 1].isFixed;
  }

  /** Undoes the last step, and returns the first word of the page that it changed, if any. */
  undo() {
    if (!this.canUndo) return undefined;
    const step = /** @type {Step} */ (this.log.pop());
    this.#replay(keysIn(step));
    this.#announce();
    const first = step.changes?.find(([key]) => key > 0);
    return first && this.wordAt(first[0], first[1]);
  }

  /** @returns {State} */
  get state() {
    const { log, offPage, saved, lastFile, ledger } = this;
    return { log, offPage, saved, lastFile, id: ledger.id, round: ledger.round, downloaded: ledger.downloaded };
  }

  /** @param {State} state */
  restore({ log, offPage, saved, lastFile, id, round, downloaded }) {
    const before = this.log;
    Object.assign(this, { log, offPage, saved, lastFile });
    Object.assign(this.ledger, { id, round, downloaded });
    const all = [...this.onPage, ...offPage.map((rows, at) => offPageSentence(rows, -at - 1))];
    this.sentences = new Map(all.map((sentence) => [sentence.key, sentence]));
    for (const known of [this.#given, this.#entries, this.ledger.logged]) known.clear();
    const keys = [...before, ...log].flatMap((step) => [...keysIn(step)]);
    this.#replay(new Set(keys.filter((key) => this.sentences.has(key))));
    this.#announce();
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Works out the clashes from the log anew, and the answers in these sentences.
   * @param {Set<number>} keys
   */
  #replay(keys) {
    for (const key of keys) {
      const { sentence } = this.wordAt(key, 1);
      this.#given.delete(sentence);
      for (const word of sentence.words) this.ledger.logged.delete(word);
    }
    [this.clashes, this.#clashCount] = [new Map(), 0];
    /** @type {<Item extends Change | Names>(items?: Item[]) => Item[] | undefined} */
    const within = (items) => items?.filter(([key]) => keys.has(key));
    for (const { changes, loaded, dropped, clashes, settled } of this.log)
      this.#apply({ changes: within(changes), loaded: within(loaded), dropped: within(dropped), clashes, settled });
    for (const key of keys) this.#show(key);
  }

  /** @param {Step} step */
  #apply({ changes = [], loaded = [], dropped = [], clashes = [], settled = [] }) {
    for (const [key, id, patch, occasion] of changes) {
      const word = this.wordAt(key, id);
      this.#patch(word, patch);
      if (occasion) this.ledger.noteAnswer(word, patch, this.of(word), occasion);
    }
    for (const [key, id, names] of loaded)
      for (const name of names) this.ledger.of(this.wordAt(key, id)).loaded.add(name);
    for (const [key, id, names] of dropped)
      for (const name of names) this.ledger.of(this.wordAt(key, id)).dropped.add(name);
    for (const clash of clashes) this.clashes.set(this.#clashCount++, clash);
    for (const number of settled) this.clashes.delete(number);
  }

  /** @type {(word: Word, patch: Patch) => void} */
  #patch(word, patch) {
    const own = this.#given.get(word.sentence) ?? new Map();
    this.#given.set(word.sentence, own);
    const changed = Object.fromEntries(Object.entries(patch).filter(([, value]) => value !== undefined));
    const merged = { ...own.get(word.id), ...(hasArc(patch) && { isSkipped: null }), ...changed };
    const fields = Object.entries(merged).filter(([, value]) => value !== null);
    // Deleting first makes a new head the newest.
    if (!fields.length || typeof patch.head === "number") own.delete(word.id);
    if (fields.length) own.set(word.id, Object.fromEntries(fields));
  }

  /**
   * Brings a sentence's words up to date with its answers.
   * @param {number} key
   */
  #show(key) {
    const { sentence } = this.wordAt(key, 1);
    settle(sentence, new Map([...(this.#given.get(sentence) ?? [])].filter(([, answer]) => hasArc(answer))));
    for (const word of sentence.words) {
      this.#entries.delete(word);
      for (const { name } of TAGS) word.tags[name] = this.of(word)[name]?.value ?? word.given[name];
    }
  }
}
