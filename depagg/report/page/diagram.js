// The arc diagram of a run of words: the tree above, the selected word's other choices below.

/** @import { DrawnArc } from "./arcs.js" */
/** @import { Arc, TagName, Word } from "./sentences.js" */
import { assignLevels, assignPorts, drawArcs } from "./arcs.js";
import { answers, rulesBrokenByAnswers, tier } from "./data.js";
import { html, setChildren } from "./dom.js";
import { isChecked } from "./sentences.js";
import { percent, shorten } from "./text.js";

/** @typedef {Arc & {number?: number}} Rival */
/** @typedef {{text: string, style: string}} Gloss a small line under a word */

const WIDEST_WORD = 220;
const MARGIN = 10;
const RIVALS_DRAWN = 3;
// What the words and the rivals under them take of a diagram's height.
const BELOW_THE_TREE = 150;
const WORD_HEIGHT = 59;
const GLOSS_HEIGHT = 13;
const FEATURES_WIDTH = 72;

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
const typeface = getComputedStyle(document.body).fontFamily;

/** @type {(text: string, size: number) => number} */
function textWidth(text, size) {
  ruler.font = `${size}px ${typeface}`;
  return Math.ceil(ruler.measureText(text).width);
}

/** @param {Word} word */
export const wordStyle = (word) =>
  isChecked(word) ? "checked" : word.state === "moved" ? "moved" : tier(word.confidence);

/** @param {Word} word */
const wordFigure = (word) => (isChecked(word) ? "✓" : word.state === "moved" ? "moved" : percent(word.confidence));

/** @type {(word: Word, name: TagName) => string} */
const tagStyle = (word, name) => (answers.of(word)[name]?.isEdited ? "edited" : "");

/**
 * Returns a word's features by their values alone, in lines about as wide as the word.
 * @param {Word} word
 */
function featureLines({ form, tags }) {
  const width = Math.max(FEATURES_WIDTH, textWidth(form, 16));
  /** @type {string[]} */
  const lines = [];
  for (const feature of tags.feats === "_" ? [] : tags.feats.split("|")) {
    const [name, value = name] = feature.split("=");
    const short = value === "Yes" ? name : value;
    const longer = `${lines.at(-1)} ${short}`;
    if (lines.length && textWidth(longer, 10) <= width) lines[lines.length - 1] = longer;
    else lines.push(short);
  }
  return lines;
}

/** @type {(word: Word) => Gloss} */
function goldGloss({ gold }) {
  if (!gold) return { text: "no gold", style: "gold" };
  const arc = `${shorten(gold.deprel, 16)} ${gold.head ?? "?"}`;
  return { text: gold.isMerged ? `= ${arc}` : `≠ ${arc}`, style: gold.isMerged ? "gold" : "gold wrong" };
}

/**
 * Returns the lines under each word. Confirming a sentence confirms its tags, so they are all on show.
 * @type {(words: Word[]) => Gloss[][]}
 */
function glosses(words) {
  const hasGold = words.some(({ gold }) => gold);
  const hasLemmas = words.some(({ tags }) => tags.lemma !== "_");
  return words.map((word) => [
    ...(hasGold ? [goldGloss(word)] : []),
    ...(hasLemmas ? [{ text: word.tags.lemma, style: `lemma ${tagStyle(word, "lemma")}` }] : []),
    ...featureLines(word).map((text) => ({ text, style: `feats ${tagStyle(word, "feats")}` })),
  ]);
}

export class Diagram {
  /**
   * @param {Word[]} words
   * @param {Set<Word>} matches those that a search found
   * @param {(word: Word) => void} onPick
   * @param {number} height
   */
  constructor(words, matches, onPick, height) {
    this.words = words;
    this.sentence = words[0].sentence;
    this.glosses = glosses(words);
    const glossHeight = GLOSS_HEIGHT * Math.max(...this.glosses.map((lines) => lines.length));
    this.arcs = words.map((word) => this.arc(word, word, wordStyle(word)));
    const levels = assignLevels(this.arcs, words.length);
    assignPorts(this.arcs);
    const { widths, centres, width } = this.placeWords();
    this.widths = widths;
    this.centres = centres;
    this.width = width;
    this.tree = drawArcs(this.arcs, { centres, width, levels, tallest: height - BELOW_THE_TREE - glossHeight });
    const breaking = new Set(rulesBrokenByAnswers(this.sentence).map(({ word }) => word));
    this.buttons = words.map((word, place) => this.button(word, place, matches.has(word), breaking.has(word)));
    words.forEach((word, place) => {
      for (const target of [this.tree.children[place], this.buttons[place]])
        target.addEventListener("click", () => onPick(word));
    });
    this.rivals = html("div", { class: "rivals" });
    this.node = html(
      "div",
      { class: "diagram" },
      this.tree,
      html("div", { class: "words" }, this.buttons),
      this.rivals,
    );
    this.node.style.width = `${width}px`;
    this.node.style.setProperty("--word-height", `${WORD_HEIGHT + glossHeight}px`);
  }

  /** @param {number} id */
  place(id) {
    const place = id - this.words[0].id;
    return place >= 0 && place < this.words.length ? place : null;
  }

  /**
   * Returns an arc to draw. A head that is not on show is named in the label, between the marks
   * that isolate its direction.
   * @type {(word: Word, arc: Arc, style: string, prefix?: string) => DrawnArc}
   */
  arc(word, { head, deprel }, style, prefix = "") {
    const from = head === word.id ? null : this.place(head);
    const far = from === null ? this.sentence.words[head - 1] : null;
    const label = prefix + shorten(deprel, 24) + (far ? ` of \u2068${shorten(far.form, 16)}\u2069 ${far.id}` : "");
    return {
      from,
      to: word.id - this.words[0].id,
      label,
      labelWidth: textWidth(label, 12) + 6,
      style,
      level: 0,
      port: 0,
    };
  }

  /** Sets the words as close as their text and the labels between them allow. */
  placeWords() {
    const widths = this.words.map((word, place) => {
      const small = [`${word.id} ${word.tags.upos}`, ...this.glosses[place].map(({ text }) => text)].map((text) =>
        textWidth(text, 10),
      );
      return Math.min(WIDEST_WORD, 12 + Math.max(textWidth(word.form, 16), ...small, word.state === "moved" ? 44 : 32));
    });
    const room = this.arcs.map((arc, place) => Math.max(widths[place], arc.from === null ? arc.labelWidth : 0));
    /** @type {(arc: DrawnArc, from: number) => number} */
    const needs = (arc, from) => (arc.from === from ? arc.labelWidth + arc.port + 16 : 0);
    const centres = [MARGIN + room[0] / 2];
    for (let place = 1; place < room.length; place++) {
      const forms = (room[place - 1] + room[place]) / 2 + 2;
      const labels = Math.max(needs(this.arcs[place], place - 1), needs(this.arcs[place - 1], place));
      centres.push(centres[place - 1] + Math.max(forms, labels));
    }
    const last = room.length - 1;
    const width = Math.ceil(centres[last] + room[last] / 2 + MARGIN);
    return { widths, width, centres: this.sentence.dir === "rtl" ? centres.map((centre) => width - centre) : centres };
  }

  /** @type {(word: Word, place: number, isMatch: boolean, breaksRule: boolean) => HTMLButtonElement} */
  button(word, place, isMatch, breaksRule) {
    const head =
      word.head === 0 ? "the root" : `${word.deprel} of ${this.sentence.words[word.head - 1]?.form ?? "no word"}`;
    const node = html(
      "button",
      {
        type: "button",
        class: `word ${wordStyle(word)}${isMatch ? " match" : ""}`,
        tabindex: -1,
        "aria-expanded": false,
        "aria-label": `${word.form}, word ${word.id}, ${head}, ${isChecked(word) ? "checked" : wordFigure(word)}`,
      },
      html("bdi", { class: "form" }, word.form),
      html("bdi", { class: `upos ${tagStyle(word, "upos")}`, dir: "ltr" }, html("b", {}, word.id), " ", word.tags.upos),
      html(
        "bdi",
        { class: "percent" },
        wordFigure(word),
        breaksRule && html("span", { class: "broken", title: "Breaks a rule of UD" }, " ⚠"),
      ),
      this.glosses[place].map(({ text, style }) => html("bdi", { class: `gloss ${style}` }, text)),
    );
    node.style.left = `${this.centres[place] - this.widths[place] / 2}px`;
    node.style.width = `${this.widths[place]}px`;
    return node;
  }

  /** @param {number} id */
  buttonOf(id) {
    return this.buttons[id - this.words[0].id];
  }

  /**
   * Makes `word` the sentence's one stop for the Tab key. `rivals` are null unless it is selected.
   * @type {(word: Word, rivals: Rival[] | null) => void}
   */
  mark(word, rivals) {
    const current = this.place(word.id);
    this.buttons.forEach((node, place) => {
      const selected = rivals !== null && place === current;
      node.tabIndex = place === current ? 0 : -1;
      node.setAttribute("aria-expanded", `${selected}`);
      this.tree.children[place].classList.toggle("selected", selected);
    });
    setChildren(this.rivals, rivals?.length ? this.drawRivals(word, rivals.slice(0, RIVALS_DRAWN)) : null);
  }

  /** @type {(word: Word, rivals: Rival[]) => SVGElement} */
  drawRivals(word, rivals) {
    const arcs = rivals.map((rival) => this.arc(word, rival, "rival", rival.number ? `${rival.number} · ` : ""));
    // They all end at one word, so each needs a level of its own for its label.
    /** @param {DrawnArc} arc */
    const span = (arc) => (arc.from === null ? this.words.length : Math.abs(arc.from - arc.to));
    arcs.sort((a, b) => span(a) - span(b)).forEach((arc, place) => (arc.level = place + 1));
    assignPorts(arcs);
    const frame = {
      centres: this.centres,
      width: this.width,
      levels: arcs.length,
      tallest: 17 * arcs.length,
      below: true,
    };
    // Lowest last, so that no line runs over a label.
    return drawArcs(arcs.reverse(), frame);
  }
}
