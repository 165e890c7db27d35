// This page's data, which html.py writes, and its answers.

/** @import { Scheme } from "./labels.js" */
/** @import { RuleTables } from "./rules.js" */
/** @import { Sentence, SentenceData, Word } from "./sentences.js" */
import { Answers, isReal } from "./answers.js";
import { byId } from "./dom.js";
import { UNIVERSAL_FEATURES } from "./features.js";
import { featureName } from "./labels.js";
import { brokenRules } from "./rules.js";
import { isChecked, isOnPage, readSentences } from "./sentences.js";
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
 * @property {{name: string, isAlone: boolean}} [builtin] the last of `parsers`; alone, if nothing was learnt
 * @property {{before: string, after: string, isPython: boolean, folder: string, namesFile: boolean}} next the
 *   command, round the saved file's name; command.py has the fields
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

const allWords = sentences.flatMap(({ words }) => words);
const features = new Set(allWords.flatMap(({ given }) => given.feats.split("|")));

/** @type {Scheme} */
export const SCHEME = {
  relations: DATA.relations,
  tags: DATA.tags,
  features: [...features].filter((feature) => feature !== "_").sort(),
  unusedFeatures: DATA.rules ? UNIVERSAL_FEATURES.filter((feature) => !features.has(feature)) : [],
  rootLabel: sentences[0]?.rootLabel ?? null,
  isUD: DATA.rules !== null,
};

/**
 * Sorts labels by how often the page's words have them. `weigh` gives a word's labels, and how much it counts.
 * @type {(labels: string[], weigh: (word: Word) => [string[], number]) => string[]}
 */
function commonestFirst(labels, weigh) {
  const uses = new Map();
  for (const [own, weight] of allWords.map(weigh))
    for (const label of own) uses.set(label, (uses.get(label) ?? 0) + weight);
  return [...labels].sort((a, b) => (uses.get(b) ?? 0) - (uses.get(a) ?? 0));
}

/**
 * Sorts relations for an arc. A word of the page counts ten times more for each trait that it shares with the arc.
 * @type {(labels: string[], word: Word, head: number) => string[]}
 */
export function likeliestRelations(labels, word, head) {
  /** @type {(word: Word, head: number) => unknown[]} */
  const traits = ({ sentence, id, tags }, head) => [tags.upos, sentence.words[head - 1]?.tags.upos, head < id];
  const own = traits(word, head);
  /** @param {Word} other */
  const shared = (other) => traits(other, other.head).filter((trait, at) => trait === own[at]).length;
  return commonestFirst(labels, (other) => [[other.deprel], 10 ** shared(other)]);
}

/**
 * Returns the scheme, first with the features that words with this tag most often have. An unused one goes by its name.
 * @type {(upos: string) => Scheme}
 */
export function schemeFor(upos) {
  /** @type {(word: Word) => [string[], number]} */
  const weigh = ({ tags }) => [tags.feats.split("|"), Number(tags.upos === upos)];
  const names = commonestFirst([...new Set(SCHEME.unusedFeatures.map(featureName))], (word) => {
    const [own, weight] = weigh(word);
    return [own.map(featureName), weight];
  });
  const unusedFeatures = names.flatMap((name) => SCHEME.unusedFeatures.filter((each) => featureName(each) === name));
  return { ...SCHEME, features: commonestFirst(SCHEME.features, weigh), unusedFeatures };
}

/** @param {number} confidence */
export function tier(confidence) {
  const shown = wholePercent(confidence);
  return shown >= DATA.tiers.sure ? "sure" : shown >= DATA.tiers.unsure ? "unsure" : "doubtful";
}

/** @param {Word} word */
export const wordStyle = (word) =>
  isChecked(word) ? "checked" : word.state === "moved" ? "moved" : tier(word.confidence);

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
