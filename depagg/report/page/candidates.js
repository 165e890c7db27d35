// The table of a word's numbered choices, with who proposed each.

/** @import { Child } from "./dom.js" */
/** @import { Arc, Word } from "./sentences.js" */
import { DATA, IS_TREEBANK, SCHEME } from "./data.js";
import { button, html, joined } from "./dom.js";
import { ABSENCES, CHANGES, conflictOf, headName } from "./reasons.js";
import { sameArc } from "./sentences.js";
import { counted, percent, wholePercent } from "./text.js";

/** @typedef {Arc & {number: number, probability: number | null, supporters: number[]}} Choice */

const CHIPS_SHOWN = 5;
// The learner gives a little chance to many arcs, which would crowd out the tree.
const LEAST_LEARNT_CHANCE = 0.02;

/**
 * Returns a word's choices. The given arc is the first, so the numbers stay put when an answer changes.
 * @type {(word: Word) => Choice[]}
 */
export function choicesOf(word) {
  const given = word.candidates.find((arc) => sameArc(arc, word.given)) ?? {
    ...word.given,
    probability: word.confidence,
    supporters: [],
  };
  const listed = word.candidates.filter((arc) => arc.supporters.length || arc.probability >= LEAST_LEARNT_CHANCE);
  /** @type {Omit<Choice, "number">[]} */
  const arcs = [given, ...listed.filter((arc) => arc !== given)];
  if (!arcs.some((arc) => sameArc(arc, word)))
    arcs.push({ head: word.head, deprel: word.deprel, probability: null, supporters: [] });
  return arcs.map((arc, place) => ({ ...arc, number: place + 1 }));
}

/** @param {number[]} places */
function chips(places) {
  const all = places.map((place) => html("bdi", { class: "chip" }, DATA.parsers[place]));
  if (all.length <= CHIPS_SHOWN + 1) return joined(all, " ");
  const rest = html("span", { hidden: "" }, joined(all.slice(CHIPS_SHOWN), " "));
  /** @param {Event} event */
  const reveal = (event) => {
    event.stopPropagation();
    [rest.hidden, more.hidden] = [false, true];
  };
  const more = button(`+${all.length - CHIPS_SHOWN} more`, null, reveal, { class: "chip" });
  return [joined(all.slice(0, CHIPS_SHOWN), " "), " ", rest, more];
}

/**
 * Says where an arc that no parser proposed came from.
 * @type {(word: Word, choice: Choice) => string}
 */
function origin(word, choice) {
  const isTheirs = choice.number === 1 && (IS_TREEBANK || word.checked !== "");
  if (isTheirs || !word.candidates.some((arc) => sameArc(arc, choice))) return "no parser";
  const learnt = `learnt from your ${DATA.teacher}`;
  if (!DATA.builtin) return learnt;
  return `a runner-up of ${DATA.builtin.name}${DATA.builtin.isAlone ? "" : `, or ${learnt}`}`;
}

/**
 * Names those who wrote just this arc, then each group that wrote something else.
 * @type {(word: Word, choice: Choice) => Child}
 */
function proposers(word, choice) {
  const { supporters } = choice;
  const groups = word.remarks
    .map((remark) => ({ ...remark, parsers: remark.parsers.filter((place) => supporters.includes(place)) }))
    .filter(({ kind, parsers }) => parsers.length && kind in CHANGES);
  const exact = supporters.filter((place) => !groups.some(({ parsers }) => parsers.includes(place)));
  const changed = groups.map(({ kind, detail, parsers }) =>
    html("span", { class: "changed" }, chips(parsers), " ", html("span", { class: "note" }, CHANGES[kind](detail))),
  );
  return supporters.length
    ? [chips(exact), " ", joined(changed, " ")]
    : html("span", { class: "note" }, origin(word, choice));
}

/**
 * Returns whole percents that add up to 100, by largest remainders. The first is the word's own figure.
 * @param {number[]} shares
 */
function wholePercents(shares) {
  const figures = shares.map(wholePercent);
  /** @param {number} place */
  const remainder = (place) => 100 * shares[place] - figures[place];
  const missing = figures.reduce((left, figure) => left - figure, 100);
  const raised = [...shares.keys()]
    .slice(1)
    .filter((place) => shares[place] > 0)
    .sort((a, b) => remainder(b) - remainder(a));
  for (const place of raised.slice(0, Math.max(0, missing))) figures[place]++;
  return figures;
}

/** @type {(share: number | null, figure: number) => Child} */
function chanceCell(share, figure) {
  if (share === null) return html("td", {});
  const bar = html("span", { class: "bar" });
  bar.style.setProperty("--share", `${share}`);
  return html("td", { class: "measure" }, bar, figure === 0 && share > 0 ? "<1%" : `${figure}%`);
}

/** @type {(word: Word, choice: Choice, chance: Child, onChoose: (arc: Arc) => void) => Child} */
function choiceRow(word, choice, chance, onChoose) {
  const isCurrent = sameArc(choice, word);
  const conflict = conflictOf(word, choice);
  const tags = [
    choice.number === 1 ? (word.checked === "both" ? "checked earlier" : IS_TREEBANK ? "treebank" : "merged") : null,
    isCurrent && word.state ? { answered: "✓ your answer", moved: "moved here" }[word.state] : null,
    conflict ? `makes a ${conflict}` : null,
  ];
  const arc =
    choice.head === 0 && choice.deprel === SCHEME.rootLabel ? [] : [" of ", headName(word.sentence, choice.head)];
  return html(
    "tr",
    { class: isCurrent ? "choice chosen" : "choice", click: () => onChoose(choice) },
    html(
      "td",
      { class: "pick" },
      html("button", { type: "button", "aria-label": `Choose arc ${choice.number}` }, choice.number),
    ),
    html(
      "th",
      { scope: "row" },
      html("bdi", { class: "relation" }, choice.deprel),
      arc,
      tags.map((tag) => tag && [" ", html("span", { class: "tag" }, tag)]),
    ),
    chance,
    html("td", { class: "supporters" }, proposers(word, choice)),
  );
}

/** @type {(chance: Child, unlisted: number, onOther: () => void) => Child} */
function nobodyRow(chance, unlisted, onOther) {
  const note = `with ${counted(unlisted, DATA.builtin ? "more arc" : "more learnt arc")} under ${percent(LEAST_LEARNT_CHANCE)}`;
  return html(
    "tr",
    { class: "nobody", click: onOther },
    html("td", { class: "pick" }, html("button", { type: "button", "aria-label": "Give another arc" }, "O")),
    html("th", { scope: "row" }, "another arc is right"),
    chance,
    html("td", { class: "supporters note" }, unlisted > 0 && note),
  );
}

/** @param {Word} word */
export function silentParsers(word) {
  const voters = new Set(word.candidates.flatMap((candidate) => candidate.supporters));
  const groups = word.remarks.filter(({ kind }) => kind in ABSENCES);
  const unexplained = [...DATA.parsers.keys()].filter(
    (place) => !voters.has(place) && !groups.some(({ parsers }) => parsers.includes(place)),
  );
  return [...groups, { kind: "", detail: "", parsers: unexplained }]
    .filter(({ parsers }) => parsers.length)
    .map(({ kind, detail, parsers }) =>
      html(
        "p",
        { class: "note silent" },
        "No vote from ",
        chips(parsers),
        kind ? [": ", ABSENCES[kind](detail), "."] : null,
      ),
    );
}

/** @type {(word: Word, choices: Choice[], onChoose: (arc: Arc) => void, onOther: () => void) => Child} */
export function choiceTable(word, choices, onChoose, onOther) {
  const shares = choices.map((choice) => choice.probability);
  shares.push(
    Math.max(
      0,
      choices.reduce((left, choice) => left - (choice.probability ?? 0), 1),
    ),
  );
  const chances = wholePercents(shares.map((share) => share ?? 0)).map((figure, place) =>
    chanceCell(shares[place], figure),
  );
  const rows = choices.map((choice, place) => choiceRow(word, choice, chances[place], onChoose));
  const unlisted = word.candidates.filter((arc) => !choices.some((choice) => sameArc(choice, arc)));
  const titles = ["Key", "Relation and head", "Chance", "Proposed by"];
  return html(
    "table",
    { class: "rows" },
    html(
      "thead",
      { class: "unseen" },
      html(
        "tr",
        {},
        titles.map((title) => html("th", { scope: "col" }, title)),
      ),
    ),
    html("tbody", {}, rows, nobodyRow(chances.at(-1), unlisted.length, onOther)),
  );
}
