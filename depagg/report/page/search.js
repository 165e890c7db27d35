// Which sentences a search finds, and in what order.

/** @import { Sentence, Word } from "./sentences.js" */
import { FORM, leastCertain, tokensOf } from "./sentences.js";
import { fold, plain } from "./text.js";

/** How well a sentence matches, best first. These also head the groups of the list. */
export const KINDS = {
  id: "With this sent_id",
  number: "With this number",
  word: "As a whole word",
  loose: "As a whole word, with other accents",
  relation: "With this relation",
  part: "Inside a word or a sent_id",
  loosePart: "Inside a word, with other accents",
};

/**
 * @typedef {{plain: string, folded: string}} Spelt
 * @typedef {Spelt & {words: Word[], isSpaced: boolean}} Unit a word or a token; `isSpaced` if a space follows
 * @typedef {{sentence: Sentence, kind: keyof KINDS | null, words: Word[]}} Match
 */

/** @type {WeakMap<Sentence, {words: Unit[], tokens: Unit[]}>} */
const knownUnits = new WeakMap();

/**
 * Returns a sentence as words and as tokens, since either may be what the reader types.
 * @param {Sentence} sentence
 */
function unitsOf(sentence) {
  const known = knownUnits.get(sentence);
  if (known) return known;
  /** @type {(form: string, words: Word[], isSpaced: boolean) => Unit} */
  const unit = (form, words, isSpaced) => ({ plain: plain(form), folded: fold(form), words, isSpaced });
  /** @type {Unit[]} */
  const tokens = [];
  let read = 0;
  for (const { row, words } of tokensOf(sentence)) {
    const start = sentence.text.indexOf(row[FORM], read);
    if (start >= 0) read = start + row[FORM].length;
    tokens.push(unit(row[FORM], words, start < 0 || !sentence.text[read]?.trim()));
  }
  const words = tokens.flatMap(({ words, isSpaced }) =>
    words.map((word) => unit(word.form, [word], isSpaced && word === words.at(-1))),
  );
  knownUnits.set(sentence, { words, tokens });
  return { words, tokens };
}

/**
 * Returns the runs of whole units that spell `query`. It must have every space of the text, and
 * may have one between any two units: "don't" and "do n't" find do + n't, "a long" never "along".
 * @type {(units: Unit[], query: string, key: keyof Spelt) => Unit[][]}
 */
function runsSpelling(units, query, key) {
  return units.flatMap((_, start) => {
    let read = 0;
    for (let at = start; units[at]?.[key] && query.startsWith(units[at][key], read); at++) {
      read += units[at][key].length;
      if (read === query.length) return [units.slice(start, at + 1)];
      if (query[read] === " ") read++;
      else if (units[at].isSpaced) break;
    }
    return [];
  });
}

/**
 * Returns the units that `query` touches anywhere in the running text.
 * @type {(units: Unit[], query: string, key: keyof Spelt) => Unit[]}
 */
function unitsTouched(units, query, key) {
  const pieces = units.map((unit) => unit[key] + (unit.isSpaced ? " " : ""));
  const line = pieces.join("");
  let start = 0;
  return units.filter((unit, at) => {
    const around = line.slice(Math.max(0, start - query.length + 1), start + unit[key].length + query.length - 1);
    start += pieces[at].length;
    return around.includes(query);
  });
}

/**
 * Returns whether two spellings put different marks on one alef, as أن and إن, which are two words.
 * @type {(a: string, b: string) => boolean}
 */
function differInHamza(a, b) {
  const [first, second] = [a, b].map((text) => text.match(/[اأإآٱ]/g) ?? []);
  return first.some((alef, at) => ![alef, "ا"].includes(second[at]) && alef !== "ا");
}

/** @type {(word: Word, relation: string) => boolean} */
export const hasRelation = ({ deprel }, relation) =>
  `${deprel}:`.toLowerCase().startsWith(`${relation}:`.toLowerCase());

/**
 * Returns the sentence number that was typed, or NaN.
 * @param {string} typed
 */
export const numberIn = (typed) =>
  Number(
    plain(typed)
      .match(/^(?:sentence |#)?(\d[\d,]*)$/)?.[1]
      .replaceAll(",", ""),
  );

/**
 * Returns the best kind of match that a sentence has, with the words that match; or null.
 * @type {(sentence: Sentence, query: Spelt, filter: ((word: Word) => boolean) | null) => Match | null}
 */
function matchOf(sentence, query, filter) {
  /** @param {Match["kind"]} kind */
  const whole = (kind) => {
    const words = filter ? sentence.words.filter(filter) : [];
    return words.length || !filter ? { sentence, kind, words } : null;
  };
  if (!query.plain) return whole(null);
  const id = plain(sentence.id ?? "");
  if (id === query.plain) return whole("id");
  if (sentence.number === numberIn(query.plain)) return whole("number");
  const both = Object.values(unitsOf(sentence));
  const loose = both.flatMap((units) => runsSpelling(units, query.folded, "folded"));
  /** @type {[keyof KINDS, {words: Word[]}[]][]} */
  const found = [
    ["word", both.flatMap((units) => runsSpelling(units, query.plain, "plain")).flat()],
    ["loose", loose.filter((run) => !differInHamza(query.plain, run.map((unit) => unit.plain).join(""))).flat()],
    ["relation", [{ words: sentence.words.filter((word) => hasRelation(word, query.plain)) }]],
    ["part", both.flatMap((units) => unitsTouched(units, query.plain, "plain"))],
    ["loosePart", both.flatMap((units) => unitsTouched(units, query.folded, "folded"))],
  ];
  for (const [kind, units] of found) {
    const words = [...new Set(units.flatMap((unit) => unit.words))].filter((word) => filter?.(word) ?? true);
    if (words.length) return { sentence, kind, words };
  }
  return id.includes(query.plain) ? whole("part") : null;
}

/**
 * Returns the matches by kind, and within a kind the least certain first. With a `filter`, only
 * the words that pass it can match.
 * @type {(sentences: Sentence[], typed: string, filter?: ((word: Word) => boolean) | null) => Match[]}
 */
export function search(sentences, typed, filter = null) {
  const query = { plain: plain(typed), folded: fold(typed) || plain(typed) };
  /** @param {Match} match */
  const rank = ({ kind }) => Object.keys(KINDS).indexOf(kind ?? "");
  /** @param {Match} match */
  const sureness = ({ sentence, words }) => (words.length ? leastCertain(words) : sentence).confidence;
  const found = sentences.flatMap((sentence) => matchOf(sentence, query, filter) ?? []);
  return query.plain || filter ? found.sort((a, b) => rank(a) - rank(b) || sureness(a) - sureness(b)) : found;
}
