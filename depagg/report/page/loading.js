// Joins a file's answers to the page's. Of two answers, one that replaces the other wins; any other
// that contradicts the page's waits as a clash, for a choice.

/** @import { Answer, Answers, Change, Clash, Names, Step } from "./answers.js" */
/** @import { Block, Row } from "./conllu.js" */
/** @import { Field } from "./names.js" */
/** @import { Sentence, Word } from "./sentences.js" */
import { change, hasArc, isReal, ownChange } from "./answers.js";
import { FIELDS, asShown, namesFor, partOf, valueOf } from "./names.js";
import { FORM, TAGS, isOnPage } from "./sentences.js";
import { conflictWith } from "./tree.js";

/** @typedef {{kind: "arc" | "tag" | "cycle" | "roots", words: Word[]}} Rivals */

/**
 * What a file brought. The numbers count words, but for `clashes` and `offPage`.
 * @typedef {object} Loaded
 * @property {number} added
 * @property {number} agreed the page had these already
 * @property {number} outdated the page has replaced these, or taken them back
 * @property {number} replaced the file replaces the page's answer, or takes it back
 * @property {number} clashes
 * @property {number} offPage sentences
 * @property {Word[]} words all that it answers, or takes an answer from
 */

const STILL_UNREAD = /^((n|no|not|false)\b.*)?$/i;

/** @param {string[]} forms */
const spelling = (forms) => forms.join("\t").normalize();

/** @param {Block} block */
const numberOf = ({ comments }) => Number(comments.get("sentence_number")?.match(/^\d{1,15}$/)?.[0]) || null;

/** @param {Answer} part an arc or one tag */
const fieldOf = (part) => FIELDS.find((field) => valueOf(part, field)) ?? "arc";

/** @param {Block} block */
export const saysAnything = ({ words }) =>
  words.some(({ answer, replaces }) => isReal(answer) || answer.isSkipped || replaces.length);

/**
 * Returns a file's sentences, less those of a review file that are neither changed nor marked as read.
 * @param {Block[]} blocks
 */
export const withoutUnread = (blocks) =>
  blocks.filter((block) => {
    if (!STILL_UNREAD.test(block.comments.get("depagg_read") ?? "yes")) return true;
    const { arcs, tags } = asShown(block);
    return !arcs || tags.includes(false);
  });

/** Finds a file's sentences among those known. The words must be the same. */
export class Finder {
  /** @type {Map<string, Sentence[]>} */
  #bySpelling = new Map();
  /** @type {Set<Sentence>} */
  #taken = new Set();

  /** @param {Iterable<Sentence>} sentences */
  constructor(sentences) {
    for (const sentence of sentences) this.#list(sentence);
  }

  /** @param {Sentence} sentence */
  #list(sentence) {
    const key = spelling(sentence.words.map(({ form }) => form));
    this.#bySpelling.set(key, [...(this.#bySpelling.get(key) ?? []), sentence]);
  }

  /** @param {Sentence} sentence */
  addTaken(sentence) {
    this.#list(sentence);
    this.#taken.add(sentence);
  }

  /**
   * Among repeats of a sentence, its number or its ID decides, and without them its turn.
   * @param {Block} block
   */
  find(block) {
    const [number, id] = [numberOf(block), block.comments.get("sent_id")];
    const alike = this.#bySpelling.get(spelling(block.words.map(({ cells }) => cells[FORM]))) ?? [];
    const found =
      alike.find((sentence) => number && sentence.number === number) ??
      alike.find((sentence) => id && sentence.id === id) ??
      alike.find((sentence) => !this.#taken.has(sentence) && !(number && sentence.number) && !(id && sentence.id));
    if (found) this.#taken.add(found);
    return found;
  }
}

/** What stands against a file in one sentence: the answers, and unless `isLater`, earlier checks. */
class Held {
  /**
   * @param {Answers} answers
   * @param {Sentence} sentence
   */
  constructor(answers, sentence, isLater = false) {
    this.answers = answers;
    this.isLater = isLater;
    /** @type {Map<number, number>} */
    this.heads = new Map();
    for (const word of sentence.words) {
      const { head } = this.of(word);
      const stands = head !== undefined && word.state !== "moved";
      if (stands && !conflictWith(this.heads, word.id, head, false)) this.heads.set(word.id, head);
    }
  }

  /** @type {(word: Word) => Answer} */
  earlier(word) {
    return this.isLater ? {} : this.answers.ledger.earlier(word);
  }

  /** @type {(word: Word) => Answer} */
  of(word) {
    const [own, earlier] = [this.answers.of(word), this.earlier(word)];
    return { ...earlier, ...own };
  }

  /**
   * Returns the words whose answers contradict `theirs`, which is an arc or one tag; or null.
   * @type {(word: Word, theirs: Answer) => Rivals | null}
   */
  rivals(word, theirs) {
    const [own, { words, oneRoot }] = [this.of(word), word.sentence];
    /** @type {(a: unknown, b: unknown) => boolean} */
    const differ = (a, b) => a !== undefined && b !== undefined && a !== b;
    if (TAGS.some(({ name }) => differ(valueOf(own, name), valueOf(theirs, name))))
      return { kind: "tag", words: [word] };
    if (differ(own.head, theirs.head) || differ(own.deprel, theirs.deprel)) return { kind: "arc", words: [word] };
    const conflict = theirs.head === undefined ? null : conflictWith(this.heads, word.id, theirs.head, oneRoot);
    if (!conflict) return null;
    return { kind: conflict.kind, words: conflict.ids.map((id) => words[id - 1]) };
  }
}

/**
 * Returns whether one field of a loaded answer says anything that the page does not.
 * @type {(held: Held, word: Word, theirs: Answer, field: Field, isDownload: boolean) => boolean}
 */
function isNew(held, word, theirs, field, isDownload) {
  const mine = held.of(word);
  if (field === "arc") {
    const { head = mine.head, deprel = mine.deprel } = theirs;
    return word.state === "moved" || head !== mine.head || deprel !== mine.deprel;
  }
  const [tag, own] = [theirs[field], held.answers.of(word)[field]];
  if (mine[field])
    return valueOf(theirs, field) !== valueOf(mine, field) || Boolean(tag?.isEdited && own && !own.isEdited);
  // Beside an open arc, a tag that is as it was shown is left over from the merge.
  const isLeftOver = !tag?.isEdited && !hasArc(theirs) && tag?.value === word.given[field];
  return isDownload || !isLeftOver;
}

/**
 * Returns the step that takes away those of the page's answers and clashes that a file replaces.
 * @type {(answers: Answers, sentence: Sentence, block: Block, counts: Loaded) => Step}
 */
function dropReplaced(answers, sentence, block, counts) {
  /** @type {{changes: Change[], dropped: Names[], settled: number[]}} */
  const step = { changes: [], dropped: [], settled: [] };
  /** @type {(id: number, names?: string[]) => boolean} */
  const areReplaced = (id, names = []) =>
    names.length > 0 && names.every((name) => block.words[id - 1].replaces.includes(name));
  for (const word of sentence.words) {
    const { ledger } = answers;
    // The entry also has an earlier answer that came back, and `of` one that is displaced.
    const own = { ...answers.entry(word).answer, ...answers.of(word) };
    const lost = FIELDS.filter((field) => areReplaced(word.id, ledger.namesOf(word, own, field)));
    const cells = lost.flatMap((field) => (field === "arc" ? ["head", "deprel"] : [field]));
    if (lost.length) step.changes.push(change(word, Object.fromEntries(cells.map((cell) => [cell, null]))));
    counts.replaced += Number(lost.length > 0);
    const { replaces } = block.words[word.id - 1];
    const known = [...ledger.of(word).dropped, ...ledger.downloadedOf(word).replaced, ...sentence.earlier.replaced];
    const ofLost = lost.flatMap((field) => namesFor(replaces, word.id, field));
    const names = replaces.filter((name) => ofLost.includes(name) || !known.includes(name));
    if (names.length) step.dropped.push([sentence.key, word.id, names]);
  }
  for (const [number, { key, id, names }] of answers.clashes) {
    if (key === sentence.key && areReplaced(id, names)) step.settled.push(number);
  }
  return step;
}

/**
 * Returns the fields of a row that may be news, each with its names: those that the page has not
 * replaced, and that it does not show already as its merge's. Also returns whether any was replaced.
 * @type {(answers: Answers, word: Word, row: Row, block: Block) => [[Field, string[]][], boolean]}
 */
function freshFields(answers, word, { answer, names }, { comments }) {
  const { held, replaced } = word.sentence.earlier;
  const earlier = answers.ledger.earlier(word);
  const gone = new Set([...answers.entry(word).replaces, ...namesFor(replaced, word.id)]);
  /** @param {string} name */
  const isCopyGone = (name) =>
    gone.has(`${name}@${comments.get("depagg_page")}`) && comments.get("depagg_given")?.includes(name);
  /** @type {[Field, string[]][]} */
  const fresh = [];
  let isOutdated = false;
  for (const field of FIELDS.filter((each) => valueOf(answer, each))) {
    const all = namesFor(names, word.id, field);
    const left = all.filter((name) => !gone.has(name) && !isCopyGone(name));
    // The merge also took in the answers that a later file overruled, and those are not on show.
    const isShown = !valueOf(answers.of(word), field) && valueOf(earlier, field) === valueOf(answer, field);
    const unknown = isShown ? left.filter((name) => !held.includes(name)) : left;
    if (unknown.length || !all.length) fresh.push([field, unknown]);
    else isOutdated ||= !left.length;
  }
  return [fresh, isOutdated];
}

/**
 * Adds a clash to a step. If the same answer waits already, the two are decided as one.
 * @type {(answers: Answers, step: {clashes: Clash[], settled: number[]}, clash: Clash) => void}
 */
function addClash(answers, step, clash) {
  const field = fieldOf(clash.theirs);
  /** @param {Clash} other */
  const isSame = ({ key, id, theirs }) =>
    key === clash.key && id === clash.id && valueOf(theirs, field) === valueOf(clash.theirs, field);
  const [number, twin] = [...answers.clashes].find(([, other]) => isSame(other)) ?? [];
  const names = [...new Set([...(twin?.names ?? []), ...(clash.names ?? [])])];
  if (twin && names.length === (twin.names ?? []).length) return;
  if (number !== undefined) step.settled.push(number);
  step.clashes.push({ ...clash, names });
}

/** @type {(answers: Answers, sentence: Sentence, block: Block, file: string, isLater: boolean, counts: Loaded) => Step} */
function joinSentence(answers, sentence, block, file, isLater, counts) {
  const [held, isDownload] = [new Held(answers, sentence, isLater), block.comments.has("depagg_given")];
  /** @type {{changes: Change[], loaded: Names[], clashes: Clash[], settled: number[]}} */
  const step = { changes: [], loaded: [], clashes: [], settled: [] };
  const hasShownTags = asShown(block).tags;
  block.words.forEach((row, place) => {
    const [word, { answer }] = [sentence.words[place], row];
    const isLeftOver = hasShownTags[place] && !hasArc(answer) && !row.isMarkedEdited;
    const [fresh, isOutdated] = freshFields(answers, word, row, block);
    /** @type {[Answer[], string[], Clash[]]} */
    const [fitting, loaded, clashes] = [[], [], []];
    for (const [field, names] of fresh) {
      const theirs = partOf(answer, field);
      const isNews = !isLeftOver && isNew(held, word, answer, field, isDownload);
      if (isNews && held.rivals(word, theirs)) {
        clashes.push({ key: sentence.key, id: word.id, theirs, names, file });
        continue;
      }
      if (isNews) fitting.push(theirs);
      loaded.push(...names.filter((name) => !answers.entry(word).names.includes(name)));
    }
    for (const clash of clashes) addClash(answers, step, clash);
    for (const { head } of fitting) if (head !== undefined) held.heads.set(word.id, head);
    if (fitting.length) step.changes.push(change(word, Object.assign({}, ...fitting)));
    if (loaded.length) step.loaded.push([sentence.key, word.id, loaded]);
    const own = answers.standing(word);
    if (answer.isSkipped && !own.isSkipped && !hasArc(own)) step.changes.push(change(word, { isSkipped: true }));
    counts.added += Number(fitting.length > 0);
    counts.clashes += clashes.length;
    counts.outdated += Number(isOutdated);
    counts.agreed += Number(!fitting.length && !clashes.length && !isOutdated && isReal(answer));
    if (fresh.length) counts.words.push(word);
  });
  return step;
}

/**
 * Adds a file's answers as one step. If they were given `isLater` than this page's merge took in
 * its corrections, they overrule those. A step that `isFixed` cannot be undone.
 * @type {(answers: Answers, blocks: Block[], file: string, how?: {isLater?: boolean, isFixed?: boolean}) => Loaded}
 */
export function join(answers, blocks, file, { isLater = false, isFixed = isLater } = {}) {
  const finder = new Finder(answers.sentences.values());
  /** @type {Loaded} */
  const counts = { added: 0, agreed: 0, outdated: 0, replaced: 0, clashes: 0, offPage: 0, words: [] };
  const oneRoot = answers.onPage.every((sentence) => sentence.oneRoot);
  answers.record((add) => {
    for (const block of blocks) {
      let sentence = finder.find(block);
      if (!saysAnything(block)) continue;
      if (!sentence) {
        const roots = block.words.filter(({ answer }) => answer.head === 0).length;
        const [id, text] = [block.comments.get("sent_id") ?? null, block.comments.get("text") ?? ""];
        const rows = block.rows.map((row) => row.join("\t"));
        sentence = answers.addSentence({ number: numberOf(block), id, text, oneRoot: oneRoot && roots < 2, rows });
        finder.addTaken(sentence);
      }
      counts.offPage += Number(!isOnPage(sentence));
      const dropping = dropReplaced(answers, sentence, block, counts);
      counts.words.push(...(dropping.dropped ?? []).map(([key, id]) => answers.wordAt(key, id)));
      add(dropping);
      add(joinSentence(answers, sentence, block, file, isLater, counts));
    }
  }, isFixed);
  return { ...counts, words: [...new Set(counts.words)] };
}

/**
 * Returns what now stands against a waiting clash, with those words' answers; or null if nothing does.
 * @type {(answers: Answers, clash: Clash) => (Rivals & {answers: Answer[]}) | null}
 */
export function rivalsOf(answers, { key, id, theirs }) {
  const word = answers.wordAt(key, id);
  const held = new Held(answers, word.sentence);
  const rivals = held.rivals(word, theirs);
  return rivals && { ...rivals, answers: rivals.words.map((rival) => partOf(held.of(rival), fieldOf(theirs))) };
}

/**
 * Decides the clashes with these numbers, for the file's answers or for the page's. The winner is
 * given anew, so two people who decide a clash in opposite ways do not cancel each other's answers.
 * @type {(answers: Answers, numbers: number[], forFile: boolean) => void}
 */
export function decide(answers, numbers, forFile) {
  answers.record((add) => {
    for (const number of numbers) {
      const clash = /** @type {Clash} */ (answers.clashes.get(number));
      const { key, id, theirs, names = [] } = clash;
      const [word, field] = [answers.wordAt(key, id), fieldOf(theirs)];
      const own = forFile ? theirs : partOf(answers.standing(word), field);
      const rivals = forFile ? null : rivalsOf(answers, clash);
      const changes = rivals?.words.map((each, at) => ownChange(each, rivals.answers[at])) ?? [];
      if (!rivals && valueOf(own, field)) changes.push(ownChange(word, own));
      add({ changes, dropped: [[key, id, names]], settled: [number] });
    }
  });
}
