// Answers to a corrections file, and back. docs/formats.md describes the file.

/** @import { Answer, Answers } from "./answers.js" */
/** @import { Entry } from "./ledger.js" */
/** @import { Page } from "./storage.js" */
/** @import { Arc, Sentence, Word } from "./sentences.js" */
import { hasArc } from "./answers.js";
import { arcValue, checksum, nameListed, nameOf, nameUnlisted, wordsName } from "./names.js";
import {
  DEPREL,
  FEATS,
  FORM,
  HEAD,
  ID,
  MISC,
  TAGS,
  XPOS,
  baseRelation,
  checkedEarlier,
  isOnPage,
  isWordRow,
} from "./sentences.js";
import { counted, shorten } from "./text.js";
import { conflictWith } from "./tree.js";

/** @typedef {Entry & {cells: string[], line: number, moved: Partial<Arc>, isMarkedEdited: boolean}} Row */

/**
 * One sentence of a file.
 * @typedef {object} Block
 * @property {Map<string, string>} comments
 * @property {string[][]} rows
 * @property {Row[]} words
 */

const FORMAT = 3;
/** @type {Entry} */
const NOTHING = { answer: {}, names: [], replaces: [] };

/** @param {string[]} row */
const entriesOf = (row) => row[MISC].split("|").filter((entry) => entry !== "_");

/**
 * Returns all that a download repeats of MISC, so that anything else there is a person's.
 * @type {(row: string[]) => string[]}
 */
const spacingOf = (row) => entriesOf(row).filter((entry) => entry === "SpaceAfter=No");

/** @param {string[]} row */
const isMarkedMoved = (row) => entriesOf(row).includes("Answer=Moved");

/**
 * Returns the arc to write for a word that was moved, or null. A merge completes the tree itself,
 * so one is needed only where the old arc would be held: in a treebank, or by an earlier file.
 * @type {(word: Word, row: string[], isTreebank: boolean) => [number | string, string] | null}
 */
function movedArc(word, row, isTreebank) {
  if (!isOnPage(word.sentence)) return isMarkedMoved(row) ? [row[HEAD], row[DEPREL]] : null;
  const isHeld = isTreebank || hasArc(checkedEarlier(word));
  return word.state === "moved" && isHeld ? [word.head, word.deprel] : null;
}

/** @type {(word: Word, row: string[], answer: Answer, isTreebank: boolean) => string[]} */
function wordRow(word, row, answer, isTreebank) {
  const moved = hasArc(answer) ? null : movedArc(word, row, isTreebank);
  const edited = TAGS.filter(({ name }) => answer[name]?.isEdited).map(({ mark }) => mark);
  const misc = spacingOf(row);
  if (moved || answer.isSkipped) misc.push(moved ? "Answer=Moved" : "Answer=Skipped");
  if (edited.length) misc.push(`Edited=${edited.join(",")}`);
  const xpos = isOnPage(word.sentence) ? "_" : row[XPOS];
  const arc = moved ?? [answer.head ?? "_", answer.deprel ?? "_"];
  const cells = [row[ID], row[FORM], "_", "_", xpos, "_", ...arc, "_", misc.join("|") || "_"].map(String);
  for (const { name, column } of TAGS) cells[column] = answer[name]?.value ?? "_";
  return cells;
}

/**
 * Returns one sentence of a download. `source` are the comments that say where it was saved.
 * @type {(sentence: Sentence, entryOf: (word: Word) => Entry, isTreebank: boolean, source: object) => string}
 */
function writeSentence(sentence, entryOf, isTreebank, source) {
  const given = [wordsName(sentence.words.map(({ form }) => form))];
  const rows = sentence.rows.map((row) => {
    if (!isWordRow(row)) return [...row.slice(0, MISC), spacingOf(row).join("|") || "_"];
    const word = sentence.words[Number(row[ID]) - 1];
    const cells = wordRow(word, row, entryOf(word).answer, isTreebank);
    given.push(...entryOf(word).names);
    // These two are no answers of this page's, and are listed only so that an edit of them is seen.
    if (isMarkedMoved(cells)) given.push(`${word.id}m-${checksum(arcValue(cells[HEAD], cells[DEPREL]))}`);
    if (cells[XPOS] !== "_") given.push(nameOf(word.id, "xpos", "", cells[XPOS]));
    return cells;
  });
  const replaces = [...sentence.words.flatMap((word) => entryOf(word).replaces), ...sentence.earlier.replaced];
  const comments = {
    ...{ sent_id: sentence.id, sentence_number: sentence.number, depagg_answers: FORMAT, ...source },
    ...{ depagg_given: given.join(" "), depagg_replaces: [...new Set(replaces)].join(" "), text: sentence.text },
  };
  const lines = Object.entries(comments).flatMap(([key, value]) => (value ? [`# ${key} = ${value}`] : []));
  if (sentence.newpar) lines.unshift(sentence.newpar);
  return `${[...lines, ...rows.map((row) => row.join("\t"))].join("\n")}\n\n`;
}

/**
 * Returns the file of the answers and skips of `words`. It repeats no arc that an earlier file
 * checked, since that could overrule another annotator's change to it.
 * @type {(answers: Answers, page: Pick<Page, "isTreebank" | "text">, words?: Word[], time?: Date) => string}
 */
export function writeCorrections(answers, { isTreebank, text }, words = answers.written, time = new Date()) {
  const chosen = new Set(words);
  const source = { depagg_page: answers.ledger.page, depagg_saved: time.toISOString(), depagg_corpus: text[0] };
  /** @param {Word} word */
  const entryOf = (word) => (chosen.has(word) ? answers.entry(word) : NOTHING);
  return [...new Set(words.map((word) => word.sentence))]
    .sort((a, b) => (a.number ?? 0) - (b.number ?? 0) || b.key - a.key)
    .map((sentence) => writeSentence(sentence, entryOf, isTreebank, source))
    .join("");
}

/**
 * Returns the loaded answers that wait for a choice: the name of each file, and its answers as text.
 * @type {(answers: Answers) => [string, string][]}
 */
export function writeClashes(answers) {
  const files = new Map();
  for (const { key, id, theirs, names = [], file } of answers.clashes.values()) {
    /** @param {Word} word */
    const entryOf = (word) => (word.id === id ? { ...NOTHING, answer: theirs, names } : NOTHING);
    files.set(file, (files.get(file) ?? "") + writeSentence(answers.wordAt(key, id).sentence, entryOf, false, {}));
  }
  return [...files];
}

export class FileError extends Error {
  /**
   * @param {number} line
   * @param {string} cause
   */
  constructor(line, cause) {
    super(`line ${line}: ${cause}`);
  }
}

/**
 * Returns a file's sentences with their answers, or throws a FileError.
 * @param {string} text
 */
export function readBlocks(text) {
  /** @type {Block[]} */
  const blocks = [];
  let isOpen = false;
  text.split(/\r\n?|\n/).forEach((written, place) => {
    const [content, line] = [written.trim(), place + 1];
    if (content && !isOpen) blocks.push({ comments: new Map(), rows: [], words: [] });
    if (!(isOpen = content !== "")) return;
    const { comments, rows, words } = blocks[blocks.length - 1];
    if (content.startsWith("#")) {
      const [, key, value] = content.match(/^#\s*(\w+)\s*=\s*(.*)$/s) ?? [];
      if (key) comments.set(key, value);
      return;
    }
    const cells = content.split("\t").map((cell, column) => (column === FORM ? cell : cell.trim()) || "_");
    if (cells.length !== 10)
      throw new FileError(line, `it has ${counted(cells.length, "column")}, where CoNLL-U has 10`);
    if (/^\d+\.\d+$/.test(cells[ID])) return;
    rows.push(cells);
    if (/^\d+-\d+$/.test(cells[ID])) return;
    if (cells[ID] !== `${words.length + 1}`) {
      throw new FileError(line, `the ID is ${shorten(cells[ID], 20)}, where ${words.length + 1} is due`);
    }
    words.push(readRow(cells, line));
  });
  const givesFeats = blocks.some(({ words }) => words.some(({ cells }) => cells[FEATS] !== "_"));
  for (const block of blocks) {
    if (block.comments.has("depagg_given")) nameListed(block);
    else nameUnlisted(block, givesFeats);
    refuseBadHeads(block, false);
  }
  return blocks.filter(({ words }) => words.length);
}

/**
 * Returns a row with what it answers, but no names yet. An arc that a page moved is no answer.
 * @type {(cells: string[], line: number) => Row}
 */
export function readRow(cells, line) {
  /** @type {Partial<Arc>} */
  const arc = {};
  if (cells[HEAD] !== "_") arc.head = /^\d+$/.test(cells[HEAD]) ? Number(cells[HEAD]) : NaN;
  if (cells[DEPREL] !== "_") arc.deprel = cells[DEPREL];
  if (arc.deprel && baseRelation(arc.deprel) === "root") arc.head ??= 0;
  /** @type {[Answer, Partial<Arc>]} */
  const [answer, moved] = isMarkedMoved(cells) ? [{}, arc] : [arc, {}];
  const entries = entriesOf(cells);
  const edited = entries.flatMap((entry) => entry.match(/^Edited=(.*)/)?.[1].split(",") ?? []);
  for (const { name, column, mark } of TAGS) {
    const isEdited = edited.includes(mark);
    if (isEdited || cells[column] !== "_") answer[name] = { value: cells[column], isEdited };
  }
  if (entries.includes("Answer=Skipped")) answer.isSkipped = true;
  return { cells, line, answer, moved, isMarkedEdited: edited.length > 0, names: [], replaces: [] };
}

/**
 * Throws a FileError unless a sentence's answered heads could be part of a tree.
 * @type {(block: Block, oneRoot: boolean) => void}
 */
export function refuseBadHeads({ words }, oneRoot) {
  const heads = new Map();
  words.forEach(({ cells, line, answer: { head } }, place) => {
    if (head === undefined) return;
    if (!(head <= words.length)) {
      throw new FileError(
        line,
        `HEAD is ${shorten(cells[HEAD], 20)}, but this sentence has ${counted(words.length, "word")}`,
      );
    }
    const conflict = conflictWith(heads, place + 1, head, oneRoot);
    if (conflict?.kind === "roots") throw new FileError(line, "this is a second root");
    if (conflict) {
      const cycle = shorten([place + 1, ...conflict.ids, place + 1].join(" → "), 80);
      throw new FileError(line, `the heads form a cycle, ${cycle}`);
    }
    heads.set(place + 1, head);
  });
}

/**
 * Returns whether a sentence may be a parser's work: no page saved it, and most words have heads.
 * @param {Block} block
 */
export function looksParsed({ comments, words }) {
  const isBare = words.every(({ cells, answer }) => !answer.upos && !cells[MISC].includes("Doubt="));
  const isFromPage = comments.has("depagg_answers") || (comments.has("sentence_number") && isBare);
  return (
    !isFromPage &&
    !comments.has("depagg_read") &&
    2 * words.filter(({ answer }) => answer.head !== undefined).length > words.length
  );
}
