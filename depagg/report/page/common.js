// The page's data, and the helpers that every other script uses.

const DATA = JSON.parse(document.getElementById("data").textContent);

// Strings among the children become text nodes, so nothing from a file is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const grouped = (number) => number.toLocaleString("en");

const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

// By the rounded figure, so that a word's style never contradicts the number under it.
function tier(confidence) {
  const shown = Math.round(100 * confidence);
  return shown >= DATA.tiers.sure ? "sure" : shown >= DATA.tiers.unsure ? "unsure" : "doubtful";
}

function shorten(text, limit) {
  const characters = [...text];
  return characters.length > limit ? `${characters.slice(0, limit).join("")}…` : text;
}

// Search ignores case, accents and vowel points.
const fold = (text) => text.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase();

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

// By the majority of the words: a Hebrew sentence may well open with a Latin name.
function direction(words) {
  const lettered = words.filter((word) => /\p{L}/u.test(word.form));
  const backwards = lettered.filter((word) => RIGHT_TO_LEFT.test(word.form));
  return 2 * backwards.length > lettered.length ? "rtl" : "ltr";
}

const leastCertain = (words) =>
  words.reduce((worst, word) => (word.confidence < worst.confidence ? word : worst));

const isMerged = (word, candidate) => candidate.head === word.head && candidate.deprel === word.deprel;
