// Joins a file's answers to the page's. One that contradicts them waits as a clash, for a choice.

/** @import { Answer, Answers, Change, Clash, Step } from "./answers.js" */
/** @import { Block } from "./conllu.js" */
/** @import { Arc, Sentence, Word } from "./sentences.js" */
import { change, hasArc, isReal } from "./answers.js";
import { FORM, TAGS, checkedEarlier, isOnPage } from "./sentences.js";
import { conflictWith } from "./tree.js";

/** @typedef {{kind: "arc" | "tag" | "cycle" | "roots", words: Word[]}} Rivals */
/** @typedef {{added: number, agreed: number, clashes: number, offPage: number}} Loaded counts of words; of sentences for `offPage` */

/** @param {string[]} forms */
const spelling = (forms) => forms.join("\t").normalize();

/** @param {Block} block */
const numberOf = ({ comments }) => Number(comments.get("sentence_number")?.match(/^\d{1,15}$/)?.[0]) || null;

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
      const { head } = this.arcOf(word);
      const stands = head !== undefined && word.state !== "moved";
      if (stands && !conflictWith(this.heads, word.id, head, false)) this.heads.set(word.id, head);
    }
  }

  /** @type {(word: Word) => Partial<Arc>} */
  arcOf(word) {
    const [own, earlier] = [this.answers.of(word), this.isLater ? {} : checkedEarlier(word)];
    return { head: own.head ?? earlier.head, deprel: own.deprel ?? earlier.deprel };
  }

  /**
   * Returns the words whose answers contradict `theirs`, which is an arc or one tag; or null.
   * @type {(word: Word, theirs: Answer) => Rivals | null}
   */
  rivals(word, theirs) {
    const [own, arc, { words, oneRoot }] = [this.answers.of(word), this.arcOf(word), word.sentence];
    /** @type {(a: unknown, b: unknown) => boolean} */
    const differ = (a, b) => a !== undefined && b !== undefined && a !== b;
    if (TAGS.some(({ name }) => differ(own[name]?.value, theirs[name]?.value))) return { kind: "tag", words: [word] };
    if (differ(arc.head, theirs.head) || differ(arc.deprel, theirs.deprel)) return { kind: "arc", words: [word] };
    const conflict = theirs.head === undefined ? null : conflictWith(this.heads, word.id, theirs.head, oneRoot);
    if (!conflict) return null;
    return { kind: conflict.kind, words: conflict.ids.map((id) => words[id - 1]) };
  }
}

/**
 * Returns the parts of a loaded answer that the page does not have already: its arc, and each tag.
 * @type {(answers: Answers, word: Word, theirs: Answer) => Answer[]}
 */
function newParts(answers, word, theirs) {
  const { head, deprel } = theirs;
  const [own, earlier] = [answers.standing(word), word.state === "moved" ? {} : checkedEarlier(word)];
  const hasNewHead = head !== undefined && head !== (own.head ?? earlier.head);
  const hasNewRelation = deprel !== undefined && deprel !== (own.deprel ?? earlier.deprel);
  /** @type {Answer[]} */
  const parts = hasNewHead || hasNewRelation ? [{ head, deprel }] : [];
  for (const { name } of TAGS) {
    const [tag, mine] = [theirs[name], own[name]];
    // Beside an open arc, a tag that is as it was shown says nothing.
    if (!tag || (!tag.isEdited && !hasArc(theirs) && tag.value === word.given[name] && isOnPage(word.sentence)))
      continue;
    if (tag.value !== mine?.value || (tag.isEdited && !mine.isEdited)) parts.push({ [name]: tag });
  }
  return parts;
}

/** @type {(answers: Answers, sentence: Sentence, block: Block, file: string, isLater: boolean, counts: Loaded) => Step} */
function joinSentence(answers, sentence, block, file, isLater, counts) {
  const held = new Held(answers, sentence, isLater);
  const waiting = new Set([...answers.clashes.values()].map((clash) => JSON.stringify(clash)));
  /** @type {{changes: Change[], clashes: Clash[]}} */
  const step = { changes: [], clashes: [] };
  block.words.forEach(({ answer }, place) => {
    const word = sentence.words[place];
    const parts = newParts(answers, word, answer);
    const fitting = parts.filter((part) => !held.rivals(word, part));
    const clashes = parts
      .filter((part) => !fitting.includes(part))
      .map((theirs) => ({ key: sentence.key, id: word.id, theirs, file }));
    step.clashes.push(...clashes.filter((clash) => !waiting.has(JSON.stringify(clash))));
    for (const { head } of fitting) if (head !== undefined) held.heads.set(word.id, head);
    if (fitting.length) step.changes.push(change(word, Object.assign({}, ...fitting)));
    const own = answers.standing(word);
    if (answer.isSkipped && !own.isSkipped && !hasArc(own)) step.changes.push(change(word, { isSkipped: true }));
    counts.added += Number(fitting.length > 0);
    counts.clashes += clashes.length;
    counts.agreed += Number(!parts.length && isReal(answer));
  });
  return step;
}

/**
 * Adds a file's answers as one step. If they were given `isLater` than this page's merge took in
 * its corrections, they overrule those, and cannot be undone as a whole.
 * @type {(answers: Answers, blocks: Block[], file: string, isLater?: boolean) => Loaded}
 */
export function join(answers, blocks, file, isLater = false) {
  const finder = new Finder(answers.sentences.values());
  const counts = { added: 0, agreed: 0, clashes: 0, offPage: 0 };
  const oneRoot = answers.onPage.every((sentence) => sentence.oneRoot);
  answers.record((add) => {
    for (const block of blocks) {
      let sentence = finder.find(block);
      if (!block.words.some(({ answer }) => isReal(answer) || answer.isSkipped)) continue;
      if (!sentence) {
        const roots = block.words.filter(({ answer }) => answer.head === 0).length;
        const [id, text] = [block.comments.get("sent_id") ?? null, block.comments.get("text") ?? ""];
        const rows = block.rows.map((row) => row.join("\t"));
        add({ sentences: [{ number: numberOf(block), id, text, oneRoot: oneRoot && roots < 2, rows }] });
        sentence = answers.wordAt(answers.onPage.length - answers.sentences.size, 1).sentence;
        finder.addTaken(sentence);
      }
      counts.offPage += Number(!isOnPage(sentence));
      add(joinSentence(answers, sentence, block, file, isLater, counts));
    }
  }, isLater);
  return counts;
}

/**
 * Returns what now stands against a waiting clash, with those words' arcs; or null if nothing does.
 * @type {(answers: Answers, clash: Clash) => (Rivals & {arcs: Partial<Arc>[]}) | null}
 */
export function rivalsOf(answers, { key, id, theirs }) {
  const word = answers.wordAt(key, id);
  const held = new Held(answers, word.sentence);
  const rivals = held.rivals(word, theirs);
  return rivals && { ...rivals, arcs: rivals.words.map((rival) => held.arcOf(rival)) };
}

/**
 * Decides the clashes with these numbers, for the file's answers or for the page's.
 * @type {(answers: Answers, numbers: number[], forFile: boolean) => void}
 */
export function decide(answers, numbers, forFile) {
  const changes = numbers.flatMap((number) => {
    const { key, id, theirs } = /** @type {Clash} */ (answers.clashes.get(number));
    const word = answers.wordAt(key, id);
    if (forFile) return [change(word, theirs)];
    // Giving it again makes it the newest, in case it gave way to an answer chosen just before.
    const { head } = answers.of(word);
    return hasArc(theirs) && word.state === "moved" && head !== undefined ? [change(word, { head })] : [];
  });
  answers.add({ changes, settled: numbers });
}
