// A sentence as running text, with the selected word and the heads that it could take marked.

/** @import { Choice } from "./candidates.js" */
/** @import { Attributes, Child } from "./dom.js" */
/** @import { Sentence, Word } from "./sentences.js" */
import { html } from "./dom.js";
import { ID, MISC } from "./sentences.js";
import { shorten } from "./text.js";

const HEADS_MARKED = 6;

/**
 * Returns the IDs of the words that no space follows. Those within a multiword token are set apart.
 * @param {Sentence} sentence
 */
function unspacedWords(sentence) {
  const unspaced = sentence.rows.filter((row) => row[MISC].split("|").includes("SpaceAfter=No"));
  return new Set(unspaced.map((row) => Number(row[ID].split("-").at(-1))));
}

/**
 * `matches` are the words that a search found.
 * @type {(words: Word[], selected: Word | null, choices: Choice[], matches: Set<Word>, onPick: (word: Word) => void) => Child}
 */
export function textLine(words, selected, choices, matches, onPick) {
  const { sentence } = words[0];
  const unspaced = unspacedWords(sentence);
  const parts = words.map((word) => {
    const numbers = choices
      .slice(0, HEADS_MARKED)
      .filter((choice) => choice.head === word.id)
      .map((choice) => choice.number);
    /** @type {Attributes} */
    const marks = {
      class: `${numbers.length ? "head" : ""} ${matches.has(word) ? "hit" : ""}`,
      "data-choices": numbers.join(","),
    };
    const node = html(
      word === selected ? "mark" : "span",
      { ...marks, click: () => onPick(word) },
      shorten(word.form, 100),
    );
    return unspaced.has(word.id) || word === words.at(-1) ? node : [node, " "];
  });
  return [words[0].id > 1 ? "… " : null, parts, words[words.length - 1].id < sentence.words.length ? " …" : null];
}
