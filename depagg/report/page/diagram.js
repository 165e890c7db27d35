// The arc diagram of a run of words: merged arcs above, the selected word's other candidates below.

const WIDEST_WORD = 220;
const MARGIN = 10;
const RIVALS_DRAWN = 4;

const ruler = document.createElement("canvas").getContext("2d");
const typeface = getComputedStyle(document.body).fontFamily;

function textWidth(text, size) {
  ruler.font = `${size}px ${typeface}`;
  return Math.ceil(ruler.measureText(text).width);
}

class Diagram {
  // `filter` is the toolbar's; `onPick` is called with a word that was clicked.
  constructor(words, dir, filter, onPick) {
    this.words = words;
    this.arcs = words.map((word) => this.arc(word, word, tier(word.confidence)));
    const levels = assignLevels(this.arcs, words.length);
    assignPorts(this.arcs);
    this.placeWords(dir);
    const merged = drawArcs(this.arcs, { centres: this.centres, width: this.width, levels });
    this.buttons = words.map((word, place) => this.button(word, place, filter));
    words.forEach((word, place) => {
      const { node } = this.arcs[place];
      node.classList.toggle("faded", filter.relation !== null && word.deprel !== filter.relation);
      for (const target of [node, this.buttons[place]]) target.addEventListener("click", () => onPick(word));
    });
    this.rivals = html("div", { class: "rivals" });
    this.node = html("div", { class: "diagram" }, merged, html("div", { class: "words" }, this.buttons), this.rivals);
    this.node.style.width = `${this.width}px`;
  }

  place(id) {
    const place = id - this.words[0].id;
    return place >= 0 && place < this.words.length ? place : null;
  }

  arc(word, { head, deprel }, style, suffix = "") {
    const from = head === word.id ? null : this.place(head);
    const elsewhere = from === null && head !== 0 ? ` of ${grouped(head)}` : "";
    const label = shorten(deprel, 24) + elsewhere + suffix;
    return { from, to: this.place(word.id), label, labelWidth: textWidth(label, 12) + 6, style };
  }

  // Words stand as close as their forms and the labels between them allow.
  placeWords(dir) {
    this.widths = this.words.map((word) =>
      Math.min(WIDEST_WORD, 12 + Math.max(textWidth(word.form, 16), textWidth(word.upos, 10), 32)),
    );
    const room = this.arcs.map((arc, place) => Math.max(this.widths[place], arc.from === null ? arc.labelWidth : 0));
    const needs = (arc, from) => (arc.from === from ? arc.labelWidth + arc.port + 22 : 0);
    const centres = [MARGIN + room[0] / 2];
    for (let place = 1; place < room.length; place++) {
      const forms = (room[place - 1] + room[place]) / 2 + 4;
      const labels = Math.max(needs(this.arcs[place], place - 1), needs(this.arcs[place - 1], place));
      centres.push(centres.at(-1) + Math.max(forms, labels));
    }
    this.width = Math.ceil(centres.at(-1) + room.at(-1) / 2 + MARGIN);
    this.centres = dir === "rtl" ? centres.map((centre) => this.width - centre) : centres;
  }

  button(word, place, filter) {
    const button = html(
      "button",
      {
        type: "button",
        class: `word ${tier(word.confidence)}${filter.picks(word) ? " match" : ""}`,
        tabindex: -1,
        "aria-expanded": false,
        "aria-label": `${word.form}, word ${word.id}, ${word.deprel}, head ${word.head}, ${percent(word.confidence)}`,
      },
      html("bdi", { class: "form" }, word.form),
      html("bdi", { class: "upos" }, word.upos),
      html("bdi", { class: "percent" }, percent(word.confidence)),
    );
    button.style.left = `${this.centres[place] - this.widths[place] / 2}px`;
    button.style.width = `${this.widths[place]}px`;
    return button;
  }

  // Makes `word` the sentence's one stop for the Tab key, and returns its button.
  mark(word, selected) {
    const current = this.place(word.id);
    this.buttons.forEach((button, place) => {
      button.tabIndex = place === current ? 0 : -1;
      button.setAttribute("aria-expanded", selected && place === current);
      this.arcs[place].node.classList.toggle("selected", selected && place === current);
    });
    this.rivals.replaceChildren(...(selected ? this.drawRivals(word) : []));
    return this.buttons[current];
  }

  drawRivals(word) {
    const arcs = word.candidates
      .filter((candidate) => !isMerged(word, candidate))
      .slice(0, RIVALS_DRAWN)
      .map((candidate) => this.arc(word, candidate, "rival", ` ${percent(candidate.probability)}`));
    // They all end at one word, so each needs a level of its own for its label.
    const span = (arc) => (arc.from === null ? this.words.length : Math.abs(arc.from - arc.to));
    arcs.sort((a, b) => span(a) - span(b)).forEach((arc, place) => (arc.level = place + 1));
    assignPorts(arcs);
    const frame = { centres: this.centres, width: this.width, levels: arcs.length, below: true };
    // Lowest last, so that no line runs over a label.
    return arcs.length ? [drawArcs(arcs.reverse(), frame)] : [];
  }
}
