// Which relations, tags and features a person may give.

/** @import { Arc } from "./sentences.js" */
import { baseRelation } from "./sentences.js";
import { shorten } from "./text.js";

/**
 * @typedef {object} Scheme
 * @property {string[]} relations
 * @property {string[]} tags
 * @property {string[]} features those that the page's words have
 * @property {string[]} unusedFeatures in UD, the other universal ones
 * @property {string | null} rootLabel
 * @property {boolean} isUD
 */

const UD_FEATURE = /^[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9][A-Za-z0-9]*)*$/;

/** @param {string} feature */
export const featureName = (feature) => feature.split("=")[0];

/** @param {string} text */
const isAscii = (text) => /^[ -~]*$/.test(text);

/**
 * Returns why a label cannot be one like the `known`, if it was typed in another alphabet.
 * @type {(label: string, known: string[]) => string | null}
 */
function alphabetFault(label, known) {
  // A few stray labels of a parser do not make it a scheme in another alphabet.
  if (isAscii(label) || known.includes(label) || 2 * known.filter(isAscii).length < known.length) return null;
  return `${shorten(label, 30)} is not in plain Latin letters. Is the keyboard set to another language?`;
}

/**
 * Returns why an arc, or half of one, cannot be an answer; or null.
 * @type {(scheme: Scheme, arc: Partial<Arc>) => string | null}
 */
export function relationFault({ relations, rootLabel }, { head, deprel }) {
  if (deprel === undefined) return null;
  if (!/^\S+$/.test(deprel) || deprel === "_") return "Give a relation, without spaces.";
  if (deprel.split(":").includes("") && !relations.includes(deprel))
    return "A colon stands between a relation and its subtype.";
  const isRoot = baseRelation(deprel) === rootLabel?.toLowerCase();
  if (rootLabel && head === 0 && !isRoot) {
    return `The root's relation is ${rootLabel}. To make this word ${shorten(deprel, 30)}, give it a head.`;
  }
  if (isRoot && head) return `Only a word whose head is 0 can be ${rootLabel}.`;
  return alphabetFault(deprel, relations);
}

/**
 * Returns the known labels that start with what was typed, in any case, the very one first.
 * @type {(typed: string, known: string[]) => string[]}
 */
export function completions(typed, known) {
  const start = typed.toLowerCase();
  /** @param {string} label */
  const closeness = (label) => Number(label === typed) + Number(label.toLowerCase() === start);
  return known.filter((label) => label.toLowerCase().startsWith(start)).sort((a, b) => closeness(b) - closeness(a));
}

/**
 * Returns the known features that were begun by name, by value or by both: `num`, `plur` and `n=p`
 * all find Number=Plur. Whole names and values come first; else the order is that of `known`.
 * @type {(typed: string, known: string[]) => string[]}
 */
function featuresBegun(typed, known) {
  const [start, startOfValue] = typed.toLowerCase().split("=");
  const scored = known.map((feature) => {
    const [name, value = ""] = feature.toLowerCase().split("=");
    /** @type {(part: string, start: string) => number} */
    const fit = (part, start) => (part === start ? 2 : Number(part.startsWith(start)));
    const score =
      startOfValue === undefined
        ? Math.max(1.1 * fit(value, start), fit(name, start))
        : fit(name, start) * fit(value, startOfValue);
    return { feature, score };
  });
  return scored
    .filter(({ score }) => score)
    .sort((a, b) => b.score - a.score)
    .map(({ feature }) => feature);
}

/**
 * Returns the features that typed text may stand for, first those that the page's words have.
 * @type {(scheme: Scheme, typed: string) => string[]}
 */
export const featureCompletions = ({ features, unusedFeatures }, typed) =>
  [features, unusedFeatures].flatMap((known) => featuresBegun(typed, known));

/**
 * Returns the feature that typed text stands for. One that is written in full, with UD's capitals, stands for itself.
 * @type {(scheme: Scheme, typed: string) => string}
 */
export function completedFeature(scheme, typed) {
  const features = [...scheme.features, ...scheme.unusedFeatures];
  if (features.includes(typed)) return typed;
  const spelt = features.find((known) => known.toLowerCase() === typed.toLowerCase());
  const isPart = scheme.isUD && typed && !UD_FEATURE.test(typed);
  return spelt ?? (isPart ? featureCompletions(scheme, typed)[0] : null) ?? typed;
}

/** @type {(scheme: Scheme, upos: string) => string | null} */
export function tagFault({ tags, isUD }, upos) {
  if (upos === "_" || tags.includes(upos)) return null;
  if (/\s/.test(upos)) return "Give a tag, without spaces.";
  return alphabetFault(upos, tags) ?? (isUD ? `${shorten(upos, 30)} is not one of UD's tags.` : null);
}

/**
 * Returns FEATS as it is written: without spaces, completed, and sorted for UD. A feature that was
 * typed takes the place of one among the `old` with its name.
 * @type {(scheme: Scheme, typed: string, old?: string[]) => string}
 */
export function tidyFeatures(scheme, typed, old = []) {
  const pieces = typed
    .replace(/\s*([=,])\s*/g, "$1")
    .split(/[|\s]+/)
    .filter((piece) => piece && piece !== "_");
  const all = pieces.map((piece) => (old.includes(piece) ? piece : completedFeature(scheme, piece)));
  const renewed = all.filter((piece) => piece.includes("=") && !old.includes(piece)).map(featureName);
  const spelt = all.filter((piece) => !old.includes(piece) || !renewed.includes(featureName(piece)));
  if (scheme.isUD) spelt.sort((a, b) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1));
  return [...new Set(spelt)].join("|") || "_";
}

/** @type {(scheme: Scheme, feats: string) => string | null} */
export function featuresFault({ features, isUD }, feats) {
  if (/\s/.test(feats)) return "Give the features without spaces.";
  const pieces = feats === "_" ? [] : feats.split("|");
  const foreign = pieces.map((piece) => alphabetFault(piece, features)).find(Boolean);
  if (foreign || !isUD) return foreign ?? null;
  const malformed = pieces.find((piece) => !UD_FEATURE.test(piece) && !features.includes(piece));
  if (malformed) return `${shorten(malformed, 30)} is no feature. Write them as Case=Nom|Number=Sing.`;
  const names = pieces.map(featureName);
  const repeated = names.find((name, place) => names.indexOf(name) !== place);
  return repeated ? `${repeated} is given twice. Several values are written as Case=Acc,Nom.` : null;
}
