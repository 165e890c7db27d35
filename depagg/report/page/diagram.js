// The arc diagram of a run of words: the tree above, the selected word's other choices below.

/** @import { DrawnArc } from "./arcs.js" */
/** @import { Arc, TagName, Word } from "./sentences.js" */
import { assignLevels, assignPorts, drawArcs, leastHeight } from "./arcs.js";
import { answers, rulesBrokenByAnswers, tier, wordStyle } from "./data.js";
import { html, setChildren } from "./dom.js";
import { directionOf } from "./reasons.js";
import { hasGold, isChecked } from "./sentences.js";
import { percent, shorten } from "./text.js";

/** @typedef {Arc & {number?: number}} Rival */
/** @typedef {{text: string, style: string}} Gloss a small line under a word */

/**
 * @typedef {object} Setting how closely the words are set, in pixels
 * @property {number} formSize
 * @property {number} lineWidth of a line of features, unless the word is wider
 * @property {number} padding between words
 * @property {number} labelRoom beside the label of an arc between neighbours
 */

/** @type {Setting[]} The first that fits the window is used. The tags keep their size in all. */
const SETTINGS = [
  { formSize: 16, lineWidth: 110, padding: 14, labelRoom: 16 },
  { formSize: 16, lineWidth: 70, padding: 10, labelRoom: 10 },
  { formSize: 15, lineWidth: 60, padding: 7, labelRoom: 0 },
  { formSize: 15, lineWidth: 0, padding: 7, labelRoom: 0 },
  { formSize: 14, lineWidth: 0, padding: 5, labelRoom: -3 },
  { formSize: 13, lineWidth: 0, padding: 4, labelRoom: -5 },
];
const WHEN_NONE_FITS = SETTINGS[2];
const WIDEST_WORD = 220;
const MARGIN = 2;
const RIVALS_DRAWN = 3;
const RIVALS_HEIGHT = 54; // as in check.css
const WORD_HEIGHT = 56;
const GLOSS_HEIGHT = 14;
const TAG_SIZE = 12;

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
const typeface = getComputedStyle(document.body).fontFamily;

/** @type {Map<string, number>} kept, since each setting measures the same tags */
const knownWidths = new Map();

/** @type {(text: string, size: number, weight?: number) => number} */
function textWidth(text, size, weight = 400) {
  const key = `${size} ${weight} ${text}`;
  if (!knownWidths.has(key)) {
    ruler.font = `${weight} ${size}px ${typeface}`;
    knownWidths.set(key, Math.ceil(ruler.measureText(text).width));
  }
  return /** @type {number} */ (knownWidths.get(key));
}

/** @param {Word} word */
const wordFigure = (word) => (isChecked(word) ? "✓" : word.state === "moved" ? "moved" : percent(word.confidence));

/** @type {(word: Word, name: TagName) => string} */
const tagStyle = (word, name) => (answers.of(word)[name]?.isEdited ? "edited" : "");

/**
 * Returns a word's features by their values alone, in lines of this width.
 * @type {(word: Word, width: number) => string[]}
 */
function featureLines({ tags }, width) {
  /** @type {string[]} */
  const lines = [];
  for (const feature of tags.feats === "_" ? [] : tags.feats.split("|")) {
    const [name, value = name] = feature.split("=");
    const short = value === "Yes" ? name : value;
    const longer = `${lines.at(-1)} ${short}`;
    if (lines.length && textWidth(longer, TAG_SIZE) <= width) lines[lines.length - 1] = longer;
    else lines.push(short);
  }
  return lines;
}

/** @type {(word: Word) => Gloss} */
function goldGloss({ gold, isMiscut, lost }) {
  const tokens = `\u2068${shorten(lost.map(({ form }) => form).join(" | "), 24)}\u2069`;
  if (isMiscut) return { text: lost.length ? `✂ ${tokens}` : "✂", style: "gold wrong" };
  const arc = gold ? `${gold.isMerged ? "=" : "≠"} ${shorten(gold.deprel, 16)} ${gold.head ?? "?"}` : "no gold";
  const isWrong = lost.length > 0 || gold?.isMerged === false;
  return { text: lost.length ? `${arc} ✂ ${tokens}` : arc, style: isWrong ? "gold wrong" : "gold" };
}

/**
 * Returns the lines under each word, and its width. Confirming a sentence confirms its tags, so all are on show.
 * @type {(words: Word[], setting: Setting) => {glosses: Gloss[], width: number}[]}
 */
function wordBoxes(words, { formSize, lineWidth, padding }) {
  const [showsGold, showsLemmas] = [hasGold(words), words.some(({ tags }) => tags.lemma !== "_")];
  /** @param {string[]} lines */
  const widest = (lines) => Math.max(0, ...lines.map((text) => textWidth(text, TAG_SIZE)));
  return words.map((word) => {
    const above = [
      ...(showsGold ? [goldGloss(word)] : []),
      ...(showsLemmas ? [{ text: word.tags.lemma, style: `lemma ${tagStyle(word, "lemma")}` }] : []),
    ];
    // The figure is measured as it was given, so that answering a word does not narrow it.
    const figure = word.state === "moved" ? wordFigure(word) : percent(word.confidence);
    const least = Math.max(
      textWidth(word.form, formSize),
      textWidth(`${word.id}`, 11) + 5 + textWidth(figure, 11, tier(word.confidence) === "sure" ? 400 : 700),
      widest([word.tags.upos, ...above.map(({ text }) => text)]),
    );
    const lines = featureLines(word, Math.max(least, lineWidth));
    const glosses = [...above, ...lines.map((text) => ({ text, style: tagStyle(word, "feats") }))];
    return { glosses, width: Math.min(WIDEST_WORD, padding + Math.max(least, widest(lines))) };
  });
}

export class Diagram {
  /**
   * @param {Word[]} words
   * @param {Set<Word>} matches those that a search found
   * @param {(word: Word) => void} onPick
   * @param {number} room the width that it should fit
   * @param {(least: number) => number} heightFor is told the least height that it needs, and gives what it may have
   */
  constructor(words, matches, onPick, room, heightFor) {
    this.words = words;
    this.sentence = words[0].sentence;
    this.arcs = words.map((word) => this.arc(word, word, wordStyle(word)));
    const levels = assignLevels(this.arcs, words.length);
    assignPorts(this.arcs);
    const setting = SETTINGS.find((each) => this.placeWords(each).width <= room) ?? WHEN_NONE_FITS;
    const { boxes, centres, width } = this.placeWords(setting);
    this.boxes = boxes;
    this.centres = centres;
    this.width = width;
    const wordHeight = WORD_HEIGHT + GLOSS_HEIGHT * Math.max(...boxes.map(({ glosses }) => glosses.length));
    const below = wordHeight + RIVALS_HEIGHT + 4;
    const height = heightFor(below + leastHeight(levels)) - below;
    this.tree = drawArcs(this.arcs, { centres, width, levels, height });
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
    this.node.style.setProperty("--word-height", `${wordHeight}px`);
    this.node.style.setProperty("--form-size", `${setting.formSize}px`);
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

  /**
   * Sets the words as close as their text and the labels between them allow.
   * @param {Setting} setting
   */
  placeWords(setting) {
    const boxes = wordBoxes(this.words, setting);
    const room = this.arcs.map((arc, place) => Math.max(boxes[place].width, arc.from === null ? arc.labelWidth : 0));
    /** @type {(arc: DrawnArc, from: number) => number} */
    const needs = (arc, from) => (arc.from === from ? arc.labelWidth + arc.port + setting.labelRoom : 0);
    const centres = [MARGIN + room[0] / 2];
    for (let place = 1; place < room.length; place++) {
      const forms = (room[place - 1] + room[place]) / 2;
      const labels = Math.max(needs(this.arcs[place], place - 1), needs(this.arcs[place - 1], place));
      centres.push(centres[place - 1] + Math.max(forms, labels));
    }
    const last = room.length - 1;
    const width = Math.ceil(centres[last] + room[last] / 2 + MARGIN);
    return { boxes, width, centres: this.sentence.dir === "rtl" ? centres.map((centre) => width - centre) : centres };
  }

  /** @type {(word: Word, place: number, isMatch: boolean, breaksRule: boolean) => HTMLButtonElement} */
  button(word, place, isMatch, breaksRule) {
    const { glosses, width } = this.boxes[place];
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
      html("bdi", { class: "form", dir: directionOf(word) }, word.form),
      html(
        "bdi",
        { dir: "ltr" },
        html("b", {}, word.id),
        html("span", { class: "percent" }, wordFigure(word)),
        breaksRule && html("span", { class: "broken", title: "Breaks a rule of UD" }, " ⚠"),
      ),
      html("bdi", { class: `upos ${tagStyle(word, "upos")}` }, word.tags.upos),
      glosses.map(({ text, style }) =>
        html("bdi", { class: `gloss ${style}`, dir: style.startsWith("lemma") ? directionOf(word) : "ltr" }, text),
      ),
    );
    node.style.left = `${this.centres[place] - width / 2}px`;
    node.style.width = `${width}px`;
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
      height: RIVALS_HEIGHT,
      below: true,
    };
    // Lowest last, so that no line runs over a label.
    return drawArcs(arcs.reverse(), frame);
  }
}
