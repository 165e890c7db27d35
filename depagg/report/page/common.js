// The helpers that every other script uses.

const DATA = JSON.parse(document.getElementById("data").textContent);

const byId = (id) => document.getElementById(id);

// Strings among the children become text nodes, so nothing from a file is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== null));
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setChildren(node, ...children) {
  node.replaceChildren();
  fill(node, {}, children);
}

// A button that shows its key, if it has one.
const button = (label, key, click, attributes = {}) =>
  html("button", { type: "button", click, ...attributes }, label, key ? html("kbd", { "aria-hidden": true }, key) : null);

const joined = (parts, separator) => parts.flatMap((part, place) => (place ? [separator, part] : [part]));

const grouped = (number) => number.toLocaleString("en");

const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

// Downwards, as the histogram's bins go: a word's figure, its colour and its bin always agree.
const wholePercent = (share) => Math.floor(100 * share + 1e-9);

const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${wholePercent(share)}%`);

function tier(confidence) {
  const shown = wholePercent(confidence);
  return shown >= DATA.tiers.sure ? "sure" : shown >= DATA.tiers.unsure ? "unsure" : "doubtful";
}

function shorten(text, limit) {
  const characters = [...text];
  return characters.length > limit ? `${characters.slice(0, limit).join("")}…` : text;
}

// The first of the items with the highest score; undefined if there are none.
const best = (items, score) => items.reduce((top, item) => (score(item) > score(top) ? item : top), items[0]);

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

// By the majority of the words: a Hebrew sentence may well open with a Latin name.
function direction(words) {
  const lettered = words.filter((word) => /\p{L}/u.test(word.form));
  const backwards = lettered.filter((word) => RIGHT_TO_LEFT.test(word.form));
  return 2 * backwards.length > lettered.length ? "rtl" : "ltr";
}
