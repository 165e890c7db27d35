// Numbers and text as the page writes and compares them.

/** @param {number} number */
export const grouped = (number) => number.toLocaleString("en");

/** @type {(number: number, noun: string, plural?: string) => string} */
export const counted = (number, noun, plural = `${noun}s`) => `${grouped(number)} ${number === 1 ? noun : plural}`;

/**
 * Rounds down, as the histogram's bins do, so that a word's figure, colour and bin agree.
 * @param {number} share
 */
export const wholePercent = (share) => Math.floor(100 * share + 1e-9);

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${wholePercent(share)}%`);

/** @type {(text: string, limit: number) => string} */
export function shorten(text, limit) {
  const characters = [...text];
  return characters.length > limit ? `${characters.slice(0, limit).join("")}…` : text;
}

/**
 * Returns the first item with the highest score. There must be one.
 * @type {<T>(items: T[], score: (item: T) => number) => T}
 */
export const best = (items, score) => items.reduce((top, item) => (score(item) > score(top) ? item : top), items[0]);

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/**
 * Returns the direction of most words: a Hebrew sentence may well open with a Latin name.
 * @param {string[]} forms
 */
export function direction(forms) {
  const lettered = forms.filter((form) => /\p{L}/u.test(form));
  return 2 * lettered.filter((form) => RIGHT_TO_LEFT.test(form)).length > lettered.length ? "rtl" : "ltr";
}

/**
 * Evens out case, spacing, and the shapes of quotes and dashes.
 * @param {string} text
 */
export const plain = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/ς/g, "σ")
    .replace(/[‘’‛ʼ`]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim();

const VOWEL_POINTS = /[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652\u0670]|\u0640/g;
// Each group's first letter is commonly typed for the others.
const TYPED_FOR = ["еёѐ", "иѝ", "اأإآٱ", "وؤ", "يئىی", "كک", "هةۀ", "oø", "lł", "dđ", "hħ", "iı"];
const STAND_INS = new Map(TYPED_FOR.flatMap(([typed, ...others]) => others.map((other) => [other, typed])));

/**
 * Returns `plain` text without the marks that writers leave out: accents, stress, vowel points and
 * hamza. Marks that make another letter stay, as in й, が and the vowel signs of India and Thailand.
 * @param {string} text
 */
export const fold = (text) =>
  plain(text)
    .normalize("NFD")
    .replace(/([\p{sc=Latin}\p{sc=Greek}])\p{Mn}+/gu, "$1")
    .replace(VOWEL_POINTS, "")
    .normalize("NFC")
    .replace(/(\p{sc=Cyrillic})[\u0300\u0301]/gu, "$1")
    .replace(/ß/g, "ss")
    .replace(/[^ -~]/gu, (letter) => STAND_INS.get(letter) ?? letter);
