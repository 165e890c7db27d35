// This page's data, which html.py writes, and its answers.

/** @import { Scheme } from "./labels.js" */
/** @import { RuleTables } from "./rules.js" */
/** @import { Sentence, SentenceData, Word } from "./sentences.js" */
import { Answers, isReal } from "./answers.js";
import { byId } from "./dom.js";
import { brokenRules } from "./rules.js";
import { isOnPage, readSentences } from "./sentences.js";
import { Store } from "./storage.js";
import { wholePercent } from "./text.js";

/**
 * @typedef {object} PageData
 * @property {string} key
 * @property {string} oldKey
 * @property {string[]} text
 * @property {string} part
 * @property {"merge" | "treebank"} subject
 * @property {{sure: number, unsure: number}} tiers
 * @property {string[]} parsers
 * @property {string[]} relations
 * @property {string[]} tags
 * @property {RuleTables | null} rules null unless the trees are UD's
 * @property {"answers" | "treebank"} teacher what gave the arcs that no parser proposed
 * @property {[before: string, after: string, isPython: boolean]} next the command, round the saved file's name
 * @property {string} fileStem
 * @property {boolean} bySentence
 * @property {[number, number][]} queue sentence numbers and word IDs
 * @property {SentenceData[]} sentences
 */

/** @type {PageData} */
export const DATA = JSON.parse(byId("data").textContent ?? "");
export const IS_TREEBANK = DATA.subject === "treebank";

export const sentences = readSentences(DATA.sentences);
export const answers = new Answers(sentences);
// If an applied answer is undone in an editor, `check` writes the same bytes again, yet it is a new page.
const written = IS_TREEBANK && location.protocol === "file:" ? `-${Date.parse(document.lastModified)}` : "";
export const store = new Store(() => localStorage, answers, {
  key: DATA.key + written,
  oldKey: DATA.oldKey,
  text: DATA.text,
  part: DATA.part,
  path: location.pathname,
  isTreebank: IS_TREEBANK,
});

const features = new Set(sentences.flatMap(({ words }) => words.flatMap(({ given }) => given.feats.split("|"))));

/** @type {Scheme} */
export const SCHEME = {
  relations: DATA.relations,
  tags: DATA.tags,
  features: [...features].filter((feature) => feature !== "_").sort(),
  rootLabel: sentences[0]?.rootLabel ?? null,
  isUD: DATA.rules !== null,
};

/** @param {number} confidence */
export function tier(confidence) {
  const shown = wholePercent(confidence);
  return shown >= DATA.tiers.sure ? "sure" : shown >= DATA.tiers.unsure ? "unsure" : "doubtful";
}

/** @param {Sentence} sentence */
export const rulesBrokenIn = (sentence) => (DATA.rules && isOnPage(sentence) ? brokenRules(DATA.rules, sentence) : []);

/**
 * Returns the broken rules in which an answered word has a part.
 * @param {Sentence} sentence
 */
export const rulesBrokenByAnswers = (sentence) =>
  rulesBrokenIn(sentence).filter(({ word, other }) => [word, other].some((each) => isReal(answers.standing(each))));

/**
 * Returns a word that an answer moved, and that still waits to be checked.
 * @type {(sentence: Sentence) => Word | undefined}
 */
export const movedWord = (sentence) =>
  sentence.words.find((word) => word.state === "moved" && !answers.of(word).isSkipped);
