// One sentence's card: which of its words are on show, which is selected, and the keys.

// A longer sentence is drawn a part at a time, so that its length costs nothing.
const WORDS_DRAWN = 80;
const TEXT_SHOWN = 700;

class Card {
  constructor(sentence, filter) {
    this.sentence = sentence;
    this.words = sentence.words;
    this.filter = filter;
    this.dir = direction(this.words);
    this.partSize = Math.ceil(this.words.length / Math.ceil(this.words.length / WORDS_DRAWN));
    this.text = html("p", { class: "text", dir: this.dir }, shorten(sentence.text, TEXT_SHOWN));
    this.pager = this.words.length > WORDS_DRAWN ? this.makePager() : null;
    this.viewport = html("div", { class: "viewport", dir: this.dir });
    this.viewport.addEventListener("keydown", (event) => this.onKey(event));
    this.candidates = html("div", { class: "candidates", "aria-live": "polite" });
    const parts = [this.header(), this.pager, this.text, this.viewport, this.candidates];
    this.node = html("article", { class: "card sentence" }, parts);
  }

  header() {
    const { number, id, confidence } = this.sentence;
    return html(
      "header",
      {},
      html("h3", {}, `Sentence ${grouped(number)}`),
      id === null ? null : html("bdi", { class: "note id", title: "sent_id" }, id),
      html("span", { class: "note" }, counted(this.words.length, "word")),
      html("span", { class: `expected ${tier(confidence)}` }, `${percent(confidence)} expected LAS`),
    );
  }

  makePager() {
    const button = (label, onclick) => Object.assign(html("button", { type: "button" }, label), { onclick });
    const turn = (parts) => this.go(this.words[this.start + parts * this.partSize], false);
    this.earlier = button("Earlier", () => turn(-1));
    this.later = button("Later", () => turn(1));
    this.range = html("span", { class: "note range" });
    const next = button("Next uncertain word", () => this.go(this.nextUncertain(), true));
    return html("div", { class: "pager" }, this.earlier, this.later, next, this.range);
  }

  // Starts at the least certain of the words that the toolbar asks for. The card must be on the page.
  open(selected) {
    const wanted = this.words.filter((word) => this.filter.picks(word));
    this.go(leastCertain(wanted.length ? wanted : this.words), selected);
  }

  drawPart(start) {
    this.start = start;
    const part = this.words.slice(start, start + this.partSize);
    this.diagram = new Diagram(part, this.dir, this.filter, (word) => {
      this.go(word, !(this.selected && word === this.current));
      this.button.focus({ preventScroll: true });
    });
    this.viewport.replaceChildren(this.diagram.node);
    if (this.pager) {
      const [first, last, all] = [start + 1, part.at(-1).id, this.words.length];
      this.range.textContent = `Words ${grouped(first)}–${grouped(last)} of ${grouped(all)}`;
      if (this.sentence.text.length > TEXT_SHOWN) {
        // The text's opening says nothing about this part, so its own words stand in.
        const forms = shorten(part.map((word) => word.form).join(" "), TEXT_SHOWN);
        this.text.textContent = `${first > 1 ? "… " : ""}${forms}${last < all ? " …" : ""}`;
      }
      this.earlier.setAttribute("aria-disabled", first === 1);
      this.later.setAttribute("aria-disabled", last === all);
    }
  }

  // Moves to `word`, if there is one, and shows or hides its candidates.
  go(word, selected) {
    if (!word) return;
    [this.current, this.selected] = [word, selected];
    const start = Math.floor((word.id - 1) / this.partSize) * this.partSize;
    if (start !== this.start) this.drawPart(start);
    this.button = this.diagram.mark(word, selected);
    this.candidates.replaceChildren(...(selected ? describeWord(this.sentence, word) : []));
    const [inner, outer] = [this.button, this.viewport].map((node) => node.getBoundingClientRect());
    if (inner.left < outer.left || inner.right > outer.right) {
      this.viewport.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
    }
  }

  nextUncertain() {
    const uncertain = this.words.filter((word) => tier(word.confidence) !== "sure");
    return uncertain.find((word) => word.id > this.current.id) ?? uncertain[0];
  }

  onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const right = this.dir === "rtl" ? -1 : 1;
    const { id, head } = this.current;
    const target = {
      arrowright: () => this.words[id - 1 + right],
      arrowleft: () => this.words[id - 1 - right],
      home: () => this.words[0],
      end: () => this.words.at(-1),
      h: () => this.words[head - 1],
      n: () => this.nextUncertain(),
      escape: () => this.current,
    }[event.key.toLowerCase()];
    if (!target) return;
    event.preventDefault();
    this.go(target(), event.key !== "Escape");
    this.button.focus({ preventScroll: true });
  }
}
