// The form for a word's UPOS, lemma and features.

/** @import { TagName, Tags, Word } from "./sentences.js" */
import { SCHEME, schemeFor } from "./data.js";
import { html } from "./dom.js";
import { Form, field } from "./form.js";
import { completedFeature, completions, featureCompletions, featuresFault, tagFault, tidyFeatures } from "./labels.js";

const FEATURES = [...SCHEME.features, ...SCHEME.unusedFeatures];

export class TagEditor {
  /**
   * @param {Word} word
   * @param {TagName} first the field that opens
   * @param {(tags: Tags | null) => void} onDone gets null on Escape
   */
  constructor(word, first, onDone) {
    this.word = word;
    this.first = first;
    this.onDone = onDone;
    this.scheme = schemeFor(word.tags.upos);
    /** @type {(name: TagName, ending?: string) => HTMLInputElement} */
    const input = (name, ending = "") => field(name, word.tags[name] === "_" ? "" : word.tags[name] + ending);
    // The bar lets a feature be typed at once.
    this.inputs = { upos: input("upos"), lemma: input("lemma"), feats: input("feats", "|") };
    const { upos, lemma, feats } = this.inputs;
    const fields = [
      html("label", {}, "UPOS ", upos),
      html("label", {}, "Lemma ", lemma),
      html("label", { class: "wide" }, "Features ", feats),
    ];
    this.form = new Form(fields, {
      submit: () => this.submit(),
      cancel: () => onDone(null),
      input: () => this.suggest(),
    });
    this.node = this.form.node;
    this.problem = this.form.problem;
    this.node.addEventListener("focusin", () => this.suggest());
  }

  open() {
    const input = this.inputs[this.first];
    input.focus({ preventScroll: true });
    // Features are mostly mended, and not typed anew.
    input.setSelectionRange(this.first === "feats" ? input.value.length : 0, input.value.length);
  }

  /**
   * The tags as typed. One whose field was left alone stays as it is, however it is spelt.
   * @returns {Tags}
   */
  get tags() {
    /** @type {(name: TagName, tidy: (typed: string) => string) => string} */
    const read = (name, tidy) => {
      const { value, defaultValue } = this.inputs[name];
      return value === defaultValue ? this.word.tags[name] : tidy(value.replace(/\s+/g, " ").trim()) || "_";
    };
    return {
      upos: read("upos", (typed) => typed && (completions(typed, SCHEME.tags)[0] ?? typed)),
      lemma: read("lemma", (typed) => typed),
      feats: read("feats", (typed) => tidyFeatures(this.scheme, typed, this.word.tags.feats.split("|"))),
    };
  }

  suggest() {
    const { upos, feats } = this.inputs;
    if (document.activeElement === upos) {
      this.form.suggest(completions(upos.value.trim(), SCHEME.tags), this.tags.upos, (tag) => {
        upos.value = tag;
        this.submit();
      });
      return;
    }
    const [last] = feats.value.match(/[^|\s]*$/) ?? [""];
    // After a whole feature, offer its other values.
    const start = FEATURES.includes(last) ? `${last.split("=")[0]}=` : last;
    const offered = document.activeElement === feats ? featureCompletions(this.scheme, start) : [];
    this.form.suggest(offered, completedFeature(this.scheme, last), (feature) => {
      const typed = feats.value.slice(0, feats.value.length - last.length) + feature;
      feats.value = `${tidyFeatures(
        this.scheme,
        typed,
        typed.split(/[|\s]/).filter((each) => each !== feature),
      )}|`;
      this.suggest();
    });
  }

  submit() {
    const [{ upos, feats }, old] = [this.tags, this.word.tags];
    const fault =
      (upos !== old.upos && tagFault(SCHEME, upos)) || (feats !== old.feats && featuresFault(SCHEME, feats)) || null;
    const known = new Set(["_", ...SCHEME.tags, ...FEATURES, old.upos, ...old.feats.split("|")]);
    const novel = [upos, ...feats.split("|")].filter((label) => !known.has(label));
    if (this.form.allows(fault, novel.join(" or ") || null)) this.onDone(this.tags);
  }
}
