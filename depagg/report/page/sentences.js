// Sentences and their words, read from what html.py writes.

import { best, direction } from "./text.js";

export const ID = 0;
export const FORM = 1;
export const LEMMA = 2;
export const UPOS = 3;
export const XPOS = 4;
export const FEATS = 5;
export const HEAD = 6;
export const DEPREL = 7;
export const MISC = 9;

/** @typedef {"lemma" | "upos" | "feats"} TagName */
/** @typedef {Record<TagName, string>} Tags */

/**
 * The columns that can be edited besides the arc, each with its name in `Edited=`.
 * @type {{name: TagName, column: number, mark: string}[]}
 */
export const TAGS = [
  { name: "feats", column: FEATS, mark: "Feats" },
  { name: "lemma", column: LEMMA, mark: "Lemma" },
  { name: "upos", column: UPOS, mark: "Upos" },
];

/** @typedef {{head: number, deprel: string}} Arc */
/** @typedef {Arc & {probability: number, supporters: number[]}} Candidate */
/** @typedef {{kind: string, detail: string, parsers: number[]}} Remark */
/** @typedef {{head: number | null, deprel: string, headForm: string, isMerged: boolean, parsers: number[]}} Gold */
/** @typedef {{form: string, arc: Gold, parsers: number[]}} LostWord one of the gold's that the merge lacks */
/** @typedef {{held: string[], replaced: string[]}} Earlier the names of answers in the merge's corrections */
/** @typedef {{kind: "cycle" | "roots", words: Word[]}} Fault */

/**
 * @typedef {object} Word
 * @property {Sentence} sentence
 * @property {number} id
 * @property {string} form
 * @property {number} head as it now stands, like `deprel` and `tags`
 * @property {string} deprel
 * @property {Tags} tags
 * @property {Arc & Tags} given by the merge or the treebank
 * @property {number} confidence
 * @property {"" | "head" | "deprel" | "both"} checked how much of its arc was checked before this page
 * @property {boolean} isTagChecked a person gave its UPOS before this page
 * @property {"" | "answered" | "moved"} state "moved" if the page changed its arc to keep a tree
 * @property {(Fault & {cause: Word}) | null} fault why it was moved
 * @property {Candidate[]} candidates
 * @property {Remark[]} remarks
 * @property {number[]} breaksBefore the parsers that start a sentence here
 * @property {Gold | null} gold
 * @property {boolean} isMiscut the gold has this text, but not as this word
 * @property {LostWord[]} lost those that start here
 */

/**
 * @typedef {object} Sentence
 * @property {number} key its number if it is on the page, and below 0 if only a file has it
 * @property {number | null} number
 * @property {string | null} id
 * @property {string} text
 * @property {string} [newpar] its comment line, if it opens a paragraph
 * @property {number} confidence
 * @property {boolean} oneRoot
 * @property {string | null} rootLabel
 * @property {string[][]} rows of its words and multiword tokens
 * @property {Word[]} words
 * @property {string} dir
 * @property {Earlier} earlier
 */

/**
 * @typedef {[form: string, upos: string, head: number, deprel: string, confidence: number,
 *   candidates: [number, string, number, number[]][], checked: Word["checked"],
 *   remarks: [string, string, number[]][], breaksBefore: number[]]} WordData
 * @typedef {Pick<Sentence, "number" | "id" | "text" | "newpar" | "oneRoot"> & {rows: string[]}} SentenceRows
 * @typedef {SentenceRows & {number: number, confidence: number, words: WordData[], gold?: (Gold | null)[],
 *   cuts?: [isMiscut: boolean, lost: LostWord[]][], earlier?: Earlier, checkedTags?: number[]}} SentenceData
 */

/** @param {string[]} row */
export const isWordRow = (row) => /^\d+$/.test(row[ID]);

/**
 * Returns a label in lower case, without a subtype such as `:poss` or SUD's `@scrap`.
 * @param {string} label
 */
export const baseRelation = (label) => label.split(/[:@]/)[0].toLowerCase();

/**
 * Returns a sentence's tokens as the text has them. A multiword token stands for its words.
 * @type {(sentence: Sentence) => {row: string[], words: Word[]}[]}
 */
export function tokensOf({ rows, words }) {
  const tokens = [];
  let lastId = 0;
  for (const row of rows) {
    const [first, last = first] = row[ID].split("-").map(Number);
    if (first > lastId) tokens.push({ row, words: words.slice(first - 1, last) });
    lastId = Math.max(lastId, last);
  }
  return tokens;
}

/** @param {Sentence} sentence */
export const isOnPage = (sentence) => sentence.key > 0;

/** @param {Word} word */
export const placeOf = (word) => `${word.sentence.key}:${word.id}`;

/** @type {(a: Partial<Arc>, b: Partial<Arc>) => boolean} */
export const sameArc = (a, b) => a.head === b.head && a.deprel === b.deprel;

/** @param {Word} word */
export const isChecked = (word) => word.state === "answered" || (word.state === "" && word.checked === "both");

/** @param {Word[]} words */
export const hasGold = (words) => words.some(({ gold, isMiscut }) => gold || isMiscut);

/**
 * Returns the gold's arcs that the merge misses at a word. Each is one error to the scorer.
 * @param {Word} word
 */
export const errorsAt = ({ gold, lost }) => [...(gold && !gold.isMerged ? [gold] : []), ...lost.map(({ arc }) => arc)];

/** @param {Word[]} words */
export const leastCertain = (words) => best(words, (word) => (isChecked(word) ? -2 : -word.confidence));

/**
 * Returns the part of a word's arc that was checked before this page.
 * @type {(word: Word) => Partial<Arc>}
 */
export const checkedEarlier = ({ checked, given }) => ({
  head: checked === "head" || checked === "both" ? given.head : undefined,
  deprel: checked === "deprel" || checked === "both" ? given.deprel : undefined,
});

/**
 * Returns a sentence that only a loaded file has. Its words have no arcs but their answers.
 * @type {(data: SentenceRows, key: number) => Sentence}
 */
export function offPageSentence(data, key) {
  const rows = data.rows.map((row) => row.split("\t")).filter(isWordRow);
  /** @type {WordData[]} */
  const words = rows.map((row) => [row[FORM], "_", -1, "_", 0, [], "", [], []]);
  return Object.assign(readSentence({ ...data, number: key, confidence: 0, words }, null), { number: data.number });
}

/** @param {SentenceData[]} data */
export function readSentences(data) {
  const rootLabel = findRootLabel(data);
  return data.map((sentence) => readSentence(sentence, rootLabel));
}

/**
 * Returns the label that nearly all roots have and no other word has, as UD's `root`; else null.
 * @param {SentenceData[]} sentences
 */
function findRootLabel(sentences) {
  const arcs = sentences.flatMap(({ words }) => words.map(([, , head, deprel]) => ({ head, deprel })));
  const label = arcs.find(({ head, deprel }) => head === 0 && deprel.toLowerCase() === "root")?.deprel;
  const strays = arcs.filter(({ head, deprel }) => (head === 0) !== (baseRelation(deprel) === "root"));
  return label && 2 * strays.length <= sentences.length ? label : null;
}

/** @type {(data: SentenceData, rootLabel: string | null) => Sentence} */
function readSentence(data, rootLabel) {
  const { number, id, text, confidence, oneRoot, earlier = { held: [], replaced: [] } } = data;
  const rows = data.rows.map((row) => row.split("\t"));
  const dir = direction(data.words.map(([form]) => form));
  /** @type {Sentence} */
  const sentence = { key: number, number, id, text, confidence, oneRoot, rootLabel, rows, dir, earlier, words: [] };
  sentence.newpar = data.newpar;
  sentence.words = rows.filter(isWordRow).map((row, at) => {
    const [form, upos, head, deprel, confidence, candidates, checked, remarks, breaksBefore] = data.words[at];
    const [, , lemma, , , feats] = row;
    return {
      ...{ sentence, id: at + 1, form, head, deprel, confidence, checked, breaksBefore },
      tags: { lemma, upos, feats },
      given: { head, deprel, lemma, upos, feats },
      isTagChecked: data.checkedTags?.includes(at + 1) ?? false,
      state: "",
      fault: null,
      candidates: candidates.map(([head, deprel, probability, supporters]) => ({
        head,
        deprel,
        probability,
        supporters,
      })),
      remarks: remarks.map(([kind, detail, parsers]) => ({ kind, detail, parsers })),
      gold: data.gold?.[at] ?? null,
      isMiscut: data.cuts?.[at][0] ?? false,
      lost: data.cuts?.[at][1] ?? [],
    };
  });
  return sentence;
}
