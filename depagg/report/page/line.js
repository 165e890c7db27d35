// A sentence as running text, with the selected word and the heads that it could take marked.

/** @import { Choice } from "./candidates.js" */
/** @import { Attributes, Child } from "./dom.js" */
/** @import { Word } from "./sentences.js" */
import { html } from "./dom.js";
import { FORM, MISC, tokensOf } from "./sentences.js";
import { shorten } from "./text.js";

const HEADS_MARKED = 6;

/**
 * `matches` are the words that a search found. Clicks on a multiword token pick its words in turn.
 * @type {(words: Word[], selected: Word | null, choices: Choice[], matches: Set<Word>, onPick: (word: Word) => void) => Child}
 */
export function textLine(words, selected, choices, matches, onPick) {
  const { sentence } = words[0];
  const tokens = tokensOf(sentence).filter((token) => token.words.some((word) => words.includes(word)));
  const parts = tokens.map(({ row, words: own }, place) => {
    const numbers = choices
      .slice(0, HEADS_MARKED)
      .filter((choice) => own.some((word) => word.id === choice.head))
      .map((choice) => choice.number);
    /** @type {Attributes} */
    const marks = {
      class: `${numbers.length ? "head" : ""} ${own.some((word) => matches.has(word)) ? "hit" : ""}`,
      "data-choices": numbers.join(","),
    };
    const at = own.findIndex((word) => word === selected);
    const node = html(
      at < 0 ? "span" : "mark",
      { ...marks, click: () => onPick(own[(at + 1) % own.length]) },
      shorten(row[FORM], 100),
    );
    return row[MISC].split("|").includes("SpaceAfter=No") || place === tokens.length - 1 ? node : [node, " "];
  });
  return [words[0].id > 1 ? "… " : null, parts, words[words.length - 1].id < sentence.words.length ? " …" : null];
}
