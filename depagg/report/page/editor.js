// The form for an arc that nobody proposed: any head, and any relation.

const SUGGESTIONS = 10;

class Editor {
  // `onPreview` gets the arc as it is typed; `onDone` gets it at the end, or null on Escape.
  constructor(word, onPreview, onDone) {
    Object.assign(this, { word, onPreview, onDone });
    const input = (name, value) =>
      html("input", { name, value, dir: "auto", autocomplete: "off", autocapitalize: "off", spellcheck: false, input: () => this.update() });
    this.head = input("head", word.head);
    this.relation = input("relation", word.deprel);
    this.headName = html("span", { class: "head-name" });
    // Pressing a suggestion must not take the focus from the relation, which would hide it.
    this.suggestions = html("div", { class: "suggestions", mousedown: (event) => event.preventDefault() });
    this.problem = html("p", { class: "problem", role: "alert" });
    this.node = html(
      "form",
      { class: "editor", submit: (event) => this.submit(event), keydown: (event) => this.onKey(event) },
      html("label", {}, "Head ", this.head),
      this.headName,
      html("label", {}, "Relation ", this.relation),
      html("button", { class: "primary" }, "Set", html("kbd", { "aria-hidden": true }, "Enter")),
      button("Cancel", "Esc", () => onDone(null)),
      html("p", { class: "note hint" }, "Click the head, or type its number or its first letters; 0 is the root. ↑ and ↓ step from word to word."),
      this.suggestions,
      this.problem,
    );
  }

  open(field) {
    this.update();
    this[field].focus({ preventScroll: true });
    this[field].select();
  }

  pickHead(id) {
    this.head.value = id;
    this.open("relation");
  }

  // A number; else the nearest word that is, or starts with, what was typed.
  get headId() {
    const { id, sentence } = this.word;
    const typed = fold(this.head.value);
    if (/^\d+$/.test(typed)) return Number(typed) <= sentence.words.length ? Number(typed) : undefined;
    const alike = sentence.words.filter((word) => typed && word.id !== id && fold(word.form).startsWith(typed));
    const nearest = best(alike, (word) => (fold(word.form) === typed ? 1e6 : 0) - Math.abs(word.id - id));
    return nearest?.id ?? (typed === "root" ? 0 : undefined);
  }

  // The known labels that start with what was typed, the very one first.
  get labels() {
    const typed = this.relation.value.trim().toLowerCase();
    const known = DATA.relations.filter((label) => label !== ROOT_LABEL && label.toLowerCase().startsWith(typed));
    return known.sort((a, b) => (b.toLowerCase() === typed) - (a.toLowerCase() === typed));
  }

  get arc() {
    const [head, typed] = [this.headId, this.relation.value.trim()];
    if (head === 0 && ROOT_LABEL) return { head, deprel: ROOT_LABEL };
    return { head, deprel: typed && !DATA.relations.includes(typed) ? (this.labels[0] ?? typed) : typed };
  }

  update() {
    const { arc, word } = this;
    [this.problem.textContent, this.queried] = ["", null];
    setChildren(this.headName, arc.head === undefined ? "no such word" : headName(word.sentence, arc.head));
    const take = (label) => () => {
      this.relation.value = label;
      this.node.requestSubmit();
    };
    const offer = (label) => button(label, null, take(label), { class: label === arc.deprel ? "chip taken" : "chip", tabindex: -1 });
    setChildren(this.suggestions, joined(this.labels.slice(0, SUGGESTIONS).map(offer), " "));
    if (arc.head !== undefined && arc.head !== word.id) this.onPreview(arc);
  }

  refusal({ head, deprel }) {
    const size = this.word.sentence.words.length;
    if (head === undefined) return `The head must be a word of this sentence, or a number from 0 to ${size}.`;
    if (head === this.word.id) return "A word cannot be its own head.";
    if (!/^\S+$/.test(deprel) || deprel === "_") return "Give a relation, without spaces.";
    if (head !== 0 && deprel === ROOT_LABEL) return `Only a word whose head is 0 can be ${ROOT_LABEL}.`;
    if (DATA.relations.includes(deprel) || this.queried === deprel) return null;
    this.queried = deprel;
    return `No word on this page has the relation ${deprel}. Press Enter again to use it.`;
  }

  submit(event) {
    event.preventDefault();
    const refusal = this.refusal(this.arc);
    if (refusal) this.problem.textContent = refusal;
    else this.onDone(this.arc);
  }

  step(input, by) {
    const ids = [0, ...this.word.sentence.words.map((word) => word.id)].filter((id) => id !== this.word.id);
    const [all, now] = input === this.head ? [ids, this.headId] : [DATA.relations, this.arc.deprel];
    input.value = all.at((all.indexOf(now) + by) % all.length);
    this.open(input.name);
  }

  onKey(event) {
    const { key, target } = event;
    const { head } = this.arc;
    const needsRelation = head !== undefined && head !== this.word.id && !(head === 0 && ROOT_LABEL);
    if (event.isComposing) return;
    if (key === "Escape") this.onDone(null);
    else if (key === "Enter" && target === this.head && needsRelation) this.open("relation");
    else if (["ArrowUp", "ArrowDown"].includes(key) && target.matches("input")) this.step(target, key === "ArrowUp" ? -1 : 1);
    else return;
    event.preventDefault();
  }
}
