// The arc diagram of a run of words: the tree above, the selected word's other choices below.

const WIDEST_WORD = 220;
const MARGIN = 10;
const RIVALS_DRAWN = 3;
// What the words and the rivals under them take of a diagram's height.
const BELOW_THE_TREE = 150;

const ruler = document.createElement("canvas").getContext("2d");
const typeface = getComputedStyle(document.body).fontFamily;

function textWidth(text, size) {
  ruler.font = `${size}px ${typeface}`;
  return Math.ceil(ruler.measureText(text).width);
}

const wordStyle = (word) => (isChecked(word) ? "checked" : word.state === "moved" ? "moved" : tier(word.confidence));
const wordFigure = (word) => (isChecked(word) ? "✓" : word.state === "moved" ? "moved" : percent(word.confidence));

class Diagram {
  // `matches` are the words that a search found; `onPick` is called with a word that was clicked.
  constructor(words, matches, onPick, height) {
    this.words = words;
    this.sentence = words[0].sentence;
    this.arcs = words.map((word) => this.arc(word, word, wordStyle(word)));
    const levels = assignLevels(this.arcs, words.length);
    assignPorts(this.arcs);
    this.placeWords();
    const tree = drawArcs(this.arcs, { centres: this.centres, width: this.width, levels, tallest: height - BELOW_THE_TREE });
    this.buttons = words.map((word, place) => this.button(word, place, matches.has(word)));
    words.forEach((word, place) => {
      for (const target of [this.arcs[place].node, this.buttons[place]]) target.addEventListener("click", () => onPick(word));
    });
    this.rivals = html("div", { class: "rivals" });
    this.node = html("div", { class: "diagram" }, tree, html("div", { class: "words" }, this.buttons), this.rivals);
    this.node.style.width = `${this.width}px`;
  }

  place(id) {
    const place = id - this.words[0].id;
    return place >= 0 && place < this.words.length ? place : null;
  }

  // A head that is not on show is named in the label; \u2068 and \u2069 isolate its direction.
  arc(word, { head, deprel }, style, prefix = "") {
    const from = head === word.id ? null : this.place(head);
    const far = from === null ? this.sentence.words[head - 1] : null;
    const label = prefix + shorten(deprel, 24) + (far ? ` of \u2068${shorten(far.form, 16)}\u2069 ${far.id}` : "");
    return { from, to: this.place(word.id), label, labelWidth: textWidth(label, 12) + 6, style };
  }

  // Words stand as close as their forms and the labels between them allow.
  placeWords() {
    this.widths = this.words.map((word) =>
      Math.min(WIDEST_WORD, 12 + Math.max(textWidth(word.form, 16), textWidth(`${word.id} ${word.upos}`, 10), word.state === "moved" ? 44 : 32)),
    );
    const room = this.arcs.map((arc, place) => Math.max(this.widths[place], arc.from === null ? arc.labelWidth : 0));
    const needs = (arc, from) => (arc.from === from ? arc.labelWidth + arc.port + 16 : 0);
    const centres = [MARGIN + room[0] / 2];
    for (let place = 1; place < room.length; place++) {
      const forms = (room[place - 1] + room[place]) / 2 + 2;
      const labels = Math.max(needs(this.arcs[place], place - 1), needs(this.arcs[place - 1], place));
      centres.push(centres.at(-1) + Math.max(forms, labels));
    }
    this.width = Math.ceil(centres.at(-1) + room.at(-1) / 2 + MARGIN);
    this.centres = this.sentence.dir === "rtl" ? centres.map((centre) => this.width - centre) : centres;
  }

  button(word, place, isMatch) {
    const head = word.head === 0 ? "the root" : `${word.deprel} of ${this.sentence.words[word.head - 1]?.form ?? "no word"}`;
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
      html("bdi", { class: "upos", dir: "ltr" }, html("b", {}, word.id), " ", word.upos),
      html("bdi", { class: "percent" }, wordFigure(word)),
    );
    node.style.left = `${this.centres[place] - this.widths[place] / 2}px`;
    node.style.width = `${this.widths[place]}px`;
    return node;
  }

  buttonOf(id) {
    return this.buttons[this.place(id)];
  }

  // Makes `word` the sentence's one stop for the Tab key. `rivals` are null unless it is selected.
  mark(word, rivals) {
    const current = this.place(word.id);
    this.buttons.forEach((node, place) => {
      const selected = rivals !== null && place === current;
      node.tabIndex = place === current ? 0 : -1;
      node.setAttribute("aria-expanded", selected);
      this.arcs[place].node.classList.toggle("selected", selected);
    });
    setChildren(this.rivals, rivals?.length ? this.drawRivals(word, rivals.slice(0, RIVALS_DRAWN)) : null);
  }

  drawRivals(word, rivals) {
    const arcs = rivals.map((rival) => this.arc(word, rival, "rival", rival.number ? `${rival.number} · ` : ""));
    // They all end at one word, so each needs a level of its own for its label.
    const span = (arc) => (arc.from === null ? this.words.length : Math.abs(arc.from - arc.to));
    arcs.sort((a, b) => span(a) - span(b)).forEach((arc, place) => (arc.level = place + 1));
    assignPorts(arcs);
    const frame = { centres: this.centres, width: this.width, levels: arcs.length, tallest: 17 * arcs.length, below: true };
    // Lowest last, so that no line runs over a label.
    return drawArcs(arcs.reverse(), frame);
  }
}
