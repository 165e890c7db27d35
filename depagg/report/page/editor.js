// The form for an arc that nobody proposed: any head, and any relation.

/** @import { Arc, Word } from "./sentences.js" */
import { SCHEME, likeliestRelations } from "./data.js";
import { html, setChildren } from "./dom.js";
import { Form, field } from "./form.js";
import { completions, relationFault } from "./labels.js";
import { headName } from "./reasons.js";
import { best, fold } from "./text.js";

const HINT =
  "Click the head, or type its first letters. Or type its number and go straight on to the relation, as in 12obj. " +
  "0 is the root. ↑ and ↓ step from word to word.";

export class ArcEditor {
  #isRelationTyped = false;
  /** @type {Map<number | undefined, string[]>} the labels in their order, for each head */
  #ranked = new Map();

  /**
   * @param {Word} word
   * @param {"head" | "relation"} first the field that opens
   * @param {(arc: Arc) => void} onPreview gets the arc as it is typed
   * @param {(arc: Arc | null) => void} onDone gets null on Escape
   */
  constructor(word, first, onPreview, onDone) {
    this.word = word;
    this.onPreview = onPreview;
    this.onDone = onDone;
    this.head = field("head", word.head);
    this.relation = field("relation", word.deprel);
    this.first = first;
    this.headName = html("span", { class: "head-name" });
    const fields = [
      html("label", {}, "Head ", this.head),
      this.headName,
      html("label", {}, "Relation ", this.relation),
    ];
    this.form = new Form(fields, {
      submit: () => this.submit(),
      cancel: () => onDone(null),
      input: () => this.update(),
    });
    this.node = this.form.node;
    this.problem = this.form.problem;
    this.node.classList.add("arc-editor");
    this.form.suggestions.before(html("p", { class: "note hint" }, HINT));
    this.head.addEventListener("input", () => (this.passOnRelation(), this.followHead()));
    this.relation.addEventListener("input", () => (this.#isRelationTyped = true));
    this.node.addEventListener("keydown", (event) => this.onKey(event));
  }

  open(name = this.first) {
    this.update();
    this[name].focus({ preventScroll: true });
    this[name].select();
  }

  /** @type {(id: number, deprel?: string) => void} */
  pickHead(id, deprel) {
    this.head.value = `${id}`;
    this.followHead();
    if (deprel) this.relation.value = deprel;
    this.open("relation");
  }

  /** Moves letters that follow the head's number into the relation, unless a word starts so, as 2nd does. */
  passOnRelation() {
    const [, number, letters] = this.head.value.match(/^(\d+) ?([a-z]+)$/i) ?? [];
    if (!number || this.headId !== undefined) return;
    [this.head.value, this.relation.value, this.#isRelationTyped] = [number, letters, true];
    this.relation.focus({ preventScroll: true });
  }

  /** Shows the root's relation for head 0, and takes it away for another. What was typed stays. */
  followHead() {
    const [{ rootLabel }, { deprel }] = [SCHEME, this.word];
    if (!rootLabel || this.#isRelationTyped) return;
    this.relation.value = this.headId === 0 ? rootLabel : deprel === rootLabel ? "" : deprel;
  }

  /** The number typed; else the nearest word that is, or starts with, what was typed. */
  get headId() {
    const { id, sentence } = this.word;
    const typed = fold(this.head.value);
    if (/^\d+$/.test(typed)) return Number(typed) <= sentence.words.length ? Number(typed) : undefined;
    const alike = sentence.words.filter((word) => typed && word.id !== id && fold(word.form).startsWith(typed));
    if (!alike.length) return typed === "root" ? 0 : undefined;
    return best(alike, (word) => (fold(word.form) === typed ? 1e6 : 0) - Math.abs(word.id - id)).id;
  }

  /** The known labels that start with what was typed, the likeliest for this arc first. */
  get labels() {
    const [{ word }, head] = [this, this.headId];
    const known = SCHEME.relations.filter((label) => label !== SCHEME.rootLabel || head === 0);
    if (!this.#ranked.has(head)) this.#ranked.set(head, likeliestRelations(known, word, head ?? word.head));
    return completions(this.relation.value.trim(), this.#ranked.get(head) ?? known);
  }

  get deprel() {
    const typed = this.relation.value.trim();
    const isWhole = !typed || SCHEME.relations.includes(typed) || typed === this.word.deprel;
    return isWhole ? typed : (this.labels[0] ?? typed);
  }

  update() {
    const { headId: head, deprel, word } = this;
    setChildren(this.headName, head === undefined ? "no such word" : headName(word.sentence, head));
    this.form.suggest(this.labels, deprel, (label) => {
      this.relation.value = label;
      this.submit();
    });
    if (head !== undefined && head !== word.id) this.onPreview({ head, deprel });
  }

  submit() {
    const { headId: head, deprel, word, form } = this;
    if (head === undefined) {
      form.allows(
        `The head must be a word of this sentence, or a number from 0 to ${word.sentence.words.length}.`,
        null,
      );
      return;
    }
    const fault = head === word.id ? "A word cannot be its own head." : relationFault(SCHEME, { head, deprel });
    const isKnown = SCHEME.relations.includes(deprel) || deprel === word.deprel;
    if (form.allows(fault, isKnown ? null : `the relation ${deprel}`)) this.onDone({ head, deprel });
  }

  /** @type {(name: "head" | "relation", by: number) => void} */
  step(name, by) {
    const ids = [0, ...this.word.sentence.words.map((word) => word.id)].filter((id) => id !== this.word.id);
    const [all, now] = name === "head" ? [ids.map(String), `${this.headId}`] : [SCHEME.relations, this.deprel];
    this[name].value = all.at((all.indexOf(now) + by) % all.length) ?? "";
    this[name].dispatchEvent(new Event("input", { bubbles: true }));
    this.open(name);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { key, target } = event;
    const head = this.headId;
    const needsRelation = head !== undefined && head !== this.word.id && !(head === 0 && SCHEME.rootLabel);
    if (event.isComposing || event.defaultPrevented || !(target instanceof HTMLInputElement)) return;
    if (key === "Enter" && target === this.head && needsRelation) this.open("relation");
    else if (key === "ArrowUp" || key === "ArrowDown")
      this.step(target === this.head ? "head" : "relation", key === "ArrowUp" ? -1 : 1);
    else return;
    event.preventDefault();
  }
}
