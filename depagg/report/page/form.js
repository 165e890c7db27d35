// What the two editors share: the form, its suggestions, and asking twice before a new label is used.

/** @import { Child } from "./dom.js" */
import { button, html, joined, setChildren } from "./dom.js";

const SUGGESTIONS = 10;

/** @type {(name: string, value: string | number) => HTMLInputElement} */
export const field = (name, value) =>
  html("input", { name, value, dir: "auto", autocomplete: "off", autocapitalize: "off", spellcheck: false });

/** Returns the field of an open editor that holds typed text, if there is one. */
export const typedField = (/** @type {ParentNode} */ within = document) =>
  [.../** @type {NodeListOf<HTMLInputElement>} */ (within.querySelectorAll(".editor input"))].find(
    (input) => input.value !== input.defaultValue && input.offsetParent,
  );

export class Form {
  // Pressing a suggestion must not take the focus from its field, which would hide it.
  suggestions = html("div", { class: "suggestions", mousedown: (event) => event.preventDefault() });
  problem = html("p", { class: "problem", role: "alert" });
  #doubted = "";

  /**
   * @param {Child} fields
   * @param {{submit: () => void, cancel: () => void, input: () => void}} handlers
   */
  constructor(fields, { submit, cancel, input }) {
    this.node = html("form", { class: "editor" }, fields);
    const set = html("button", { class: "primary" }, "Set", html("kbd", { "aria-hidden": true }, "Enter"));
    this.node.append(set, button("Cancel", "Esc", cancel), this.suggestions, this.problem);
    this.node.addEventListener("submit", (event) => {
      event.preventDefault();
      submit();
    });
    this.node.addEventListener("input", () => {
      this.problem.textContent = this.#doubted = "";
      input();
    });
    this.node.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") cancel();
      // A held Enter must not pass from field to field, or overrule a warning that nobody read.
      if (event.key === "Escape" || (event.key === "Enter" && event.repeat)) event.preventDefault();
    });
  }

  /** @type {(labels: string[], taken: string, onTake: (label: string) => void) => void} */
  suggest(labels, taken, onTake) {
    /** @param {string} label */
    const chip = (label) =>
      button(label, null, () => onTake(label), { class: label === taken ? "chip taken" : "chip", tabindex: -1 });
    const more = labels.length > SUGGESTIONS && html("span", { class: "note" }, ` ${labels.length - SUGGESTIONS} more`);
    setChildren(this.suggestions, joined(labels.slice(0, SUGGESTIONS).map(chip), " "), more);
  }

  /**
   * Returns whether what was typed may be used. A `fault` forbids it; `novelty` needs a second Enter.
   * @type {(fault: string | null, novelty: string | null) => boolean}
   */
  allows(fault, novelty) {
    if (!fault && (!novelty || novelty === this.#doubted)) return true;
    this.#doubted = fault ? "" : (novelty ?? "");
    this.problem.textContent = fault ?? `No word on this page has ${novelty}. Press Enter again to use it.`;
    return false;
  }
}
