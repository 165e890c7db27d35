// Sentences that say why: a word was moved, a likelier arc lost, or a parser has no vote.

/** @import { Child } from "./dom.js" */
/** @import { BrokenRule } from "./rules.js" */
/** @import { Arc, Candidate, Gold, Sentence, Word } from "./sentences.js" */
import { hasArc } from "./answers.js";
import { DATA, IS_TREEBANK, answers } from "./data.js";
import { html, joined } from "./dom.js";
import { sameArc } from "./sentences.js";
import { best, counted, grouped, shorten } from "./text.js";
import { dominates, rootsOf } from "./tree.js";

/** @param {Sentence} sentence */
export const sentenceName = ({ number, id }) =>
  number ? `sentence ${grouped(number)}` : `sentence ${id ?? "without a number"}`;

/**
 * Returns the direction to set a word in. A bracket has none of its own, and is mirrored by its sentence's.
 * @param {Word} word
 */
export const directionOf = ({ form, sentence }) => (/\p{L}/u.test(form) ? "auto" : sentence.dir);

/** @param {Word} word */
export const named = (word) => html("bdi", { class: "named", dir: directionOf(word) }, shorten(word.form, 40));

/** @type {(sentence: Sentence, head: number) => Child} */
export function headName(sentence, head) {
  if (head === 0) return [html("em", {}, "root")];
  const word = sentence.words[head - 1];
  return word ? [named(word), " ", html("span", { class: "note" }, head)] : [html("em", {}, "no word")];
}

/**
 * Names an arc of `word`, or half of one.
 * @type {(word: Word, arc: Partial<Arc>) => Child}
 */
export function arcName(word, { head, deprel }) {
  if (head === 0) return "the root";
  return [
    deprel ? html("bdi", {}, deprel) : "a dependent",
    head !== undefined && [" of ", headName(word.sentence, head)],
  ];
}

/** @param {BrokenRule} rule */
export const ruleName = ({ word, description }) => [headName(word.sentence, word.id), `: ${description}.`];

/** @type {(word: Word, gold: Gold) => Child} */
function goldArcName(word, { head, deprel, headForm }) {
  if (head !== null) return arcName(word, { head, deprel });
  return [html("bdi", {}, deprel), " of ", html("bdi", { class: "named" }, headForm), ", which is no word here"];
}

/** @type {(places: number[], what: string) => Child} */
const whoHad = (places, what) => [places.length ? parserNames(places) : "No parser", ` had ${what}.`];

/**
 * Returns the run of miscut words that a word is in, or the word alone.
 * @param {Word} word
 */
function miscutRun(word) {
  const { words } = word.sentence;
  let [start, stop] = [word.id - 1, word.id];
  while (word.isMiscut && words[start - 1]?.isMiscut) start--;
  while (word.isMiscut && words[stop]?.isMiscut) stop++;
  return words.slice(start, stop);
}

/**
 * Returns lines on what the gold has at a word: its arc, or the words that stand in its place.
 * @type {(word: Word) => Child[]}
 */
export function goldLines(word) {
  const run = miscutRun(word);
  const lost = run.flatMap((each) => each.lost);
  /** @param {{form: string}[]} words */
  const cut = (words) =>
    html("bdi", { class: "named", dir: word.sentence.dir }, shorten(words.map(({ form }) => form).join(" | "), 120));
  const lines = lost.map((each) => [
    ["Gold word ", cut([each]), ": ", goldArcName(word, each.arc), ". ", whoHad(each.parsers, "the word")],
    each.parsers.length > 0 && [" ", whoHad(each.arc.parsers, "its arc")],
  ]);
  if (word.gold) return [["Gold: ", goldArcName(word, word.gold), ". ", whoHad(word.gold.parsers, "it")], ...lines];
  if (!word.isMiscut) return ["The gold does not score this word.", ...lines];
  return [lost.length ? ["The gold has ", cut(lost), " for ", cut(run), "."] : "The gold has no such word.", ...lines];
}

/** @param {number[]} places */
const parserNames = (places) =>
  places.length > 3
    ? html("abbr", { title: places.map((place) => DATA.parsers[place]).join(", ") }, counted(places.length, "parser"))
    : joined(
        places.map((place) => html("bdi", {}, DATA.parsers[place])),
        ", ",
      );

/** @type {(words: Word[], first: Word) => Child} */
function cycleName(words, first) {
  const at = words.indexOf(first);
  const path = [...words.slice(at), ...words.slice(0, at), first].map(({ sentence, id }) => headName(sentence, id));
  // The marks keep right-to-left words in the order of the path.
  return joined(path.length > 7 ? [...path.slice(0, 3), "…", ...path.slice(-3)] : path, "\u200e → \u200e");
}

/** @param {Word} word */
export function whyMoved(word) {
  if (!word.fault) return null;
  const { kind, words, cause } = word.fault;
  const fault =
    kind === "cycle"
      ? ["The arc of ", named(cause), " made a cycle: ", cycleName(words, cause), ". "]
      : ["With ", named(cause), " as the root, ", named(word), " was a second root. "];
  const own = answers.of(word);
  const displaced = hasArc(own) && [
    "You had answered ",
    arcName(word, own),
    "; clearing ",
    named(cause),
    " brings that back. ",
  ];
  return [
    fault,
    "To keep a tree, ",
    named(word),
    " is now ",
    arcName(word, word),
    ". ",
    displaced,
    "Accept this arc, choose another, or undo.",
  ];
}

/**
 * Returns what taking an arc would do to the tree.
 * @type {(word: Word, arc: Arc) => "second root" | "cycle" | null}
 */
export function conflictOf(word, { head }) {
  if (head === word.head) return null;
  if (head === 0) return word.sentence.oneRoot && rootsOf(word.sentence).length ? "second root" : null;
  return dominates(word, head) ? "cycle" : null;
}

/**
 * Names the parsers that root the word because they cut the sentence in two, and where most cut.
 * @type {(word: Word, arc: Candidate) => Child}
 */
function whyRooted(word, arc) {
  /** @param {Word} at */
  const cutters = (at) => at.breaksBefore.filter((place) => arc.supporters.includes(place));
  const cut = best(word.sentence.words, (at) => cutters(at).length);
  if (!cutters(cut).length) return null;
  const verb = cutters(cut).length === 1 ? " starts" : " start";
  return [
    parserNames(cutters(cut)),
    verb,
    " a new sentence at ",
    headName(word.sentence, cut.id),
    `, and the ${DATA.subject} does not. `,
  ];
}

/** @param {Word} word */
export function whyOutvoted(word) {
  const likeliest = word.candidates[0];
  if (IS_TREEBANK || word.state || word.checked || !likeliest) return null;
  const needed = word.candidates.some((arc) => sameArc(arc, word))
    ? null
    : "No parser proposed the merged arc: the tree needed it. ";
  if (sameArc(likeliest, word) || likeliest.probability <= word.confidence) return needed;
  const reason = {
    "second root": () => [
      whyRooted(word, likeliest),
      "The likelier arc would be a second root, beside ",
      named(rootsOf(word.sentence)[0]),
      ".",
    ],
    cycle: () => [
      "The likelier arc would make a cycle, since ",
      headName(word.sentence, likeliest.head),
      " hangs from this word.",
    ],
  };
  const conflict = conflictOf(word, likeliest);
  return conflict ? [needed, reason[conflict]()] : needed;
}

/**
 * How a parser's own arc differs from the row that it is listed in.
 * @type {Record<string, (detail: string) => Child>}
 */
export const CHANGES = {
  label: (detail) => (detail === "_" ? ["wrote no relation"] : ["wrote ", html("bdi", {}, detail)]),
  tokens: (detail) => ["on other tokens, wrote ", html("bdi", { dir: "ltr" }, detail)],
  converted: (detail) => ["converted from ", html("bdi", { dir: "ltr" }, detail)],
};

/** @type {Record<string, (detail: string) => Child>} */
export const ABSENCES = {
  outside: (detail) => ["its head, ", html("bdi", { class: "named" }, detail), ", is no word of this sentence"],
  foreign: (detail) => ["it uses another scheme, and wrote ", html("bdi", { dir: "ltr" }, detail)],
  no_word: () => ["it splits this text into other words"],
  no_text: () => ["its file lacks this text"],
  no_head: () => ["it gives this word no usable head"],
};
