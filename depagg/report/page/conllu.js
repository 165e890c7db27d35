// Answers to a corrections file, and back. docs/formats.md describes the file.

/** @import { Answer, Answers } from "./answers.js" */
/** @import { Sentence, Word } from "./sentences.js" */
import { hasArc } from "./answers.js";
import { DEPREL, FORM, HEAD, ID, MISC, TAGS, XPOS, checkedEarlier, isOnPage, isWordRow } from "./sentences.js";
import { counted, shorten } from "./text.js";
import { conflictWith } from "./tree.js";

/**
 * One sentence of a file.
 * @typedef {object} Block
 * @property {Map<string, string>} comments
 * @property {string[][]} rows
 * @property {{cells: string[], line: number, answer: Answer}[]} words
 */

const MARKS = /^(Answer|Edited|Doubt|Rivals)=/;

/** @param {string[]} row */
const entriesOf = (row) => row[MISC].split("|").filter((entry) => entry !== "_");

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

/** @type {(word: Word, row: string[], answer: Answer, isTreebank: boolean) => (string | number)[]} */
function wordRow(word, row, answer, isTreebank) {
  const moved = hasArc(answer) ? null : movedArc(word, row, isTreebank);
  const edited = TAGS.filter(({ name }) => answer[name]?.isEdited).map(({ mark }) => mark);
  const misc = entriesOf(row).filter((entry) => !MARKS.test(entry));
  if (moved || answer.isSkipped) misc.push(moved ? "Answer=Moved" : "Answer=Skipped");
  if (edited.length) misc.push(`Edited=${edited.join(",")}`);
  const xpos = isOnPage(word.sentence) ? "_" : row[XPOS];
  const arc = moved ?? [answer.head ?? "_", answer.deprel ?? "_"];
  const cells = [row[ID], row[FORM], "_", "_", xpos, "_", ...arc, "_", misc.join("|") || "_"];
  for (const { name, column } of TAGS) cells[column] = answer[name]?.value ?? "_";
  return cells;
}

/**
 * Returns the file of the answers and skips of `words`. It repeats no arc that an earlier file
 * checked, since that could overrule another annotator's change to it.
 * @type {(answers: Answers, isTreebank: boolean, words?: Word[]) => string}
 */
export function writeCorrections(answers, isTreebank, words = answers.touched) {
  const chosen = new Set(words);
  /** @param {Sentence} sentence */
  const block = (sentence) => {
    const comments = { sent_id: sentence.id, sentence_number: sentence.number, depagg_answers: 2, text: sentence.text };
    const rows = sentence.rows.map((row) => {
      const word = isWordRow(row) && sentence.words[Number(row[ID]) - 1];
      return word ? wordRow(word, row, chosen.has(word) ? answers.standing(word) : {}, isTreebank) : row;
    });
    const lines = Object.entries(comments).flatMap(([key, value]) => (value ? [`# ${key} = ${value}`] : []));
    return `${[...lines, ...rows.map((row) => row.join("\t"))].join("\n")}\n\n`;
  };
  const sentences = [...new Set(words.map((word) => word.sentence))];
  return sentences
    .sort((a, b) => (a.number ?? 0) - (b.number ?? 0) || b.key - a.key)
    .map(block)
    .join("");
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
    words.push({ cells, line, answer: readAnswer(cells) });
  });
  for (const block of blocks) refuseBadHeads(block, false);
  return blocks.filter(({ words }) => words.length);
}

/**
 * Returns what a row answers. An arc that a page moved is no answer.
 * @param {string[]} cells
 */
function readAnswer(cells) {
  /** @type {Answer} */
  const answer = {};
  const entries = entriesOf(cells);
  if (!isMarkedMoved(cells)) {
    if (cells[HEAD] !== "_") answer.head = /^\d+$/.test(cells[HEAD]) ? Number(cells[HEAD]) : NaN;
    if (cells[DEPREL] !== "_") answer.deprel = cells[DEPREL];
    if (answer.deprel?.toLowerCase() === "root") answer.head ??= 0;
  }
  const edited = entries.flatMap((entry) => entry.match(/^Edited=(.*)/)?.[1].split(",") ?? []);
  for (const { name, column, mark } of TAGS) {
    const isEdited = edited.includes(mark);
    if (isEdited || cells[column] !== "_") answer[name] = { value: cells[column], isEdited };
  }
  if (entries.includes("Answer=Skipped")) answer.isSkipped = true;
  return answer;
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
    const kind = conflictWith(heads, place + 1, head, oneRoot)?.kind;
    if (kind) throw new FileError(line, kind === "cycle" ? "the heads form a cycle" : "this is a second root");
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
  return !isFromPage && 2 * words.filter(({ answer }) => answer.head !== undefined).length > words.length;
}
