// The person's answers. A log of steps is all the state there is, so undoing drops the last step.

/** @import { Arc, Sentence, SentenceRows, TagName, Tags, Word } from "./sentences.js" */
import { TAGS, offPageSentence } from "./sentences.js";
import { settle } from "./tree.js";

/**
 * @typedef {{value: string, isEdited: boolean}} Tag one that is not edited was confirmed as shown
 * @typedef {Partial<Arc & Record<TagName, Tag> & {isSkipped: boolean}>} Answer
 * @typedef {{[Field in keyof Answer]: Answer[Field] | null}} Patch a null takes that field away
 * @typedef {[sentenceKey: number, id: number, patch: Patch]} Change
 * @typedef {{key: number, id: number, theirs: Answer, file: string}} Clash a loaded answer that waits for a choice
 */

/**
 * @typedef {object} Step
 * @property {SentenceRows[]} [sentences] those that a file has and the page lacks
 * @property {Change[]} [changes]
 * @property {Clash[]} [clashes]
 * @property {number[]} [settled] the numbers of the clashes that were decided
 * @property {boolean} [isFixed] it cannot be undone, since no file could bring it back
 */

/** @type {Patch} */
const NO_ANSWER = { head: null, deprel: null, lemma: null, upos: null, feats: null, isSkipped: null };

/** @param {Answer | Patch} answer */
export const hasArc = ({ head, deprel }) => (head ?? deprel ?? null) !== null;

/** @param {Answer} answer */
export const isReal = (answer) => hasArc(answer) || TAGS.some(({ name }) => answer[name]);

/** @type {(word: Word, patch: Patch) => Change} */
export const change = (word, patch) => [word.sentence.key, word.id, patch];

/** @param {Word} word */
const placeOf = (word) => `${word.sentence.key}:${word.id}`;

/** Sends "change" after every step. */
export class Answers extends EventTarget {
  /** @type {Step[]} */
  log = [];
  /** @type {Record<string, string>} each word's answer as it was last saved */
  saved = {};
  lastFile = "";
  /** @type {Map<number, Sentence>} */
  sentences = new Map();
  /** @type {Map<number, Clash>} those that still wait, by their numbers */
  clashes = new Map();
  /** @type {Map<Sentence, Map<number, Answer>>} by word ID, with the newest arc last */
  #given = new Map();
  #clashCount = 0;

  /** @param {Sentence[]} onPage */
  constructor(onPage) {
    super();
    this.onPage = onPage;
    this.#replay();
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

  /** The number of words that the last saved file answers, and whose answers were then taken back. */
  get withdrawn() {
    const now = new Set(this.words.map(placeOf));
    return Object.entries(this.saved).filter(([place, answer]) => !now.has(place) && isReal(JSON.parse(answer))).length;
  }

  /** @param {Word} word */
  #asSaved(word) {
    const { head, deprel, lemma, upos, feats, isSkipped } = this.standing(word);
    return JSON.stringify({ head, deprel, lemma, upos, feats, isSkipped });
  }

  /** @param {Word} word */
  isSaved(word) {
    return this.#asSaved(word) === (this.saved[placeOf(word)] ?? "{}");
  }

  get isUnsaved() {
    const { touched } = this;
    return touched.some((word) => !this.isSaved(word)) || (touched.length > 0 && this.withdrawn > 0);
  }

  /** @type {(file: string, words?: Word[]) => void} */
  markSaved(file, words = this.touched) {
    this.saved = Object.fromEntries(words.map((word) => [placeOf(word), this.#asSaved(word)]));
    this.lastFile = file;
    this.#announce();
  }

  /** @type {(word: Word, arc: Arc) => void} */
  give(word, { head, deprel }) {
    const unmoved = word.sentence.words.filter(({ state }) => state !== "moved");
    this.record((add) => {
      add({ changes: [change(word, { head, deprel })] });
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
    const edits = TAGS.filter(({ name }) => tags[name] !== word.tags[name]).map(({ name }) => [
      name,
      tags[name] === word.given[name] ? null : { value: tags[name], isEdited: true },
    ]);
    if (edits.length) this.add({ changes: [change(word, Object.fromEntries(edits))] });
  }

  /**
   * Takes every arc and tag of a sentence, as it stands, for an answer.
   * @param {Sentence} sentence
   */
  confirm(sentence) {
    const changes = sentence.words.map((word) => {
      const open = TAGS.filter(({ name }) => !this.of(word)[name] && word.tags[name] !== "_");
      const tags = open.map(({ name }) => [name, { value: word.tags[name], isEdited: false }]);
      return change(word, { head: word.head, deprel: word.deprel, ...Object.fromEntries(tags) });
    });
    this.add({ changes });
  }

  /** @param {Word} word */
  withdraw(word) {
    this.add({ changes: [change(word, NO_ANSWER)] });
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
      this.#settle(part);
      parts.push(part);
    });
    const lists = /** @type {const} */ (["sentences", "changes", "clashes", "settled"])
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
    const first = this.log.pop()?.changes?.find(([key]) => key > 0);
    this.#replay();
    this.#announce();
    return first && this.wordAt(first[0], first[1]);
  }

  /** @param {Pick<Answers, "log" | "saved" | "lastFile">} state */
  restore({ log, saved, lastFile }) {
    Object.assign(this, { log, saved, lastFile });
    this.#replay();
    this.#announce();
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }

  #replay() {
    const before = [...this.#given.keys()];
    this.sentences = new Map(this.onPage.map((sentence) => [sentence.key, sentence]));
    [this.#given, this.clashes, this.#clashCount] = [new Map(), new Map(), 0];
    for (const step of this.log) this.#apply(step);
    for (const sentence of new Set([...before, ...this.#given.keys()])) this.#show(sentence);
  }

  /** @param {Step} step */
  #apply({ sentences = [], changes = [], clashes = [], settled = [] }) {
    for (const rows of sentences) {
      const key = this.onPage.length - this.sentences.size - 1;
      this.sentences.set(key, offPageSentence(rows, key));
    }
    for (const [key, id, patch] of changes) this.#patch(this.wordAt(key, id), patch);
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

  /** @param {Step} step */
  #settle({ changes = [] }) {
    for (const sentence of new Set(changes.map(([key, id]) => this.wordAt(key, id).sentence))) this.#show(sentence);
  }

  /**
   * Brings a sentence's words up to date with its answers.
   * @param {Sentence} sentence
   */
  #show(sentence) {
    settle(sentence, new Map([...(this.#given.get(sentence) ?? [])].filter(([, answer]) => hasArc(answer))));
    for (const word of sentence.words) {
      for (const { name } of TAGS) word.tags[name] = this.of(word)[name]?.value ?? word.given[name];
    }
  }
}
