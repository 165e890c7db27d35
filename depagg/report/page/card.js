// One sentence's card: which of its words are on show, which is selected, and answering for it.

/** @import { Choice } from "./candidates.js" */
/** @import { Child } from "./dom.js" */
/** @import { Arc, Sentence, TagName, Word } from "./sentences.js" */
import { isReal } from "./answers.js";
import { choiceTable, choicesOf, silentParsers } from "./candidates.js";
import { SCHEME, answers, rulesBrokenIn, tier, wordStyle } from "./data.js";
import { Diagram } from "./diagram.js";
import { button, html, restCounter, setChildren } from "./dom.js";
import { onDrag } from "./drag.js";
import { ArcEditor } from "./editor.js";
import { typedField } from "./form.js";
import { relationFault } from "./labels.js";
import { textLine } from "./line.js";
import { directionOf, goldLines, named, ruleName, whyMoved, whyOutvoted } from "./reasons.js";
import { hasGold, sameArc } from "./sentences.js";
import { TagEditor } from "./tag-editor.js";
import { counted, grouped, percent } from "./text.js";

/** @typedef {Record<string, (() => unknown) | undefined>} Keys what each key does; keys.js names them */

/**
 * @typedef {object} CardOptions
 * @property {Set<Word>} [matches] the words that a search found
 * @property {boolean} [closes] Escape hides the choices
 * @property {(word: Word, what: "arc" | "tags" | "sentence") => void} onAnswer
 * @property {(card: Card) => Child} actions the buttons under the choices
 */

// A longer sentence is drawn a part at a time, so that its length costs nothing.
const WORDS_DRAWN = 80;

export class Card {
  /** @type {Word[]} those on show */
  part = [];
  /** @type {Set<Word>} */
  seen = new Set();
  /** @type {Choice[]} */
  choices = [];
  /** @type {ArcEditor | TagEditor | null} */
  editor = null;
  /** @type {Diagram | undefined} */
  diagram;
  selected = false;

  /**
   * @param {Sentence} sentence
   * @param {CardOptions} options
   */
  constructor(sentence, options) {
    this.sentence = sentence;
    this.words = sentence.words;
    this.current = this.words[0];
    this.options = options;
    this.text = html("p", { class: this.words.length > 30 ? "text long" : "text", dir: sentence.dir });
    this.pager = html("div", { class: "pager" });
    this.viewport = html("div", { class: "viewport", dir: sentence.dir });
    this.candidates = html("div", { class: "candidates" });
    this.rest = restCounter(this.candidates, ".choice", (count) => counted(count, "more arc"), ".nobody");
    this.buttons = html("div", { class: "actions" });
    this.node = html(
      "article",
      { class: "card sentence" },
      this.header(),
      this.text,
      this.viewport,
      this.candidates,
      this.buttons,
    );
  }

  header() {
    const { key, id, confidence } = this.sentence;
    return html(
      "header",
      {},
      html("h3", {}, `Sentence ${grouped(key)}`),
      id === null ? null : html("span", { class: "note" }, "sent_id ", html("bdi", { class: "id" }, id)),
      html("span", { class: "note" }, counted(this.words.length, "word")),
      this.pager,
      html("span", { class: `expected ${tier(confidence)}` }, `${percent(confidence)} expected LAS`),
    );
  }

  /**
   * Moves to `word`, if there is one, and shows or hides its choices. The card must be on the page.
   * @type {(word: Word | undefined, selected?: boolean) => void}
   */
  go(word, selected = true) {
    if (!word) return;
    [this.current, this.selected, this.editor] = [word, selected, null];
    if (!this.part.includes(word)) {
      const start = Math.max(0, Math.min(word.id - WORDS_DRAWN / 2, this.words.length - WORDS_DRAWN));
      this.part = this.words.slice(start, start + WORDS_DRAWN);
      for (const shown of this.part) this.seen.add(shown);
    }
    this.draw();
    const mark = this.text.querySelector("mark");
    if (mark) this.text.scrollTop = mark.offsetTop - (this.text.clientHeight - mark.offsetHeight) / 2;
    this.candidates.scrollTop = 0;
    this.rest.update();
    this.scrollTo(selected ? this.choices.map((choice) => choice.head) : []);
  }

  /**
   * Goes to a word at the reader's wish, so the focus and the window follow.
   * @type {(word: Word | undefined, selected?: boolean) => void}
   */
  visit(word, selected = true) {
    this.go(word, selected);
    this.focus();
    if (selected) this.reveal();
  }

  focus() {
    if (!this.editor) this.diagram?.buttonOf(this.current.id).focus({ preventScroll: true });
    // Opening selects the first field, so the next key would replace what is being typed.
    else if (!this.editor.node.contains(document.activeElement)) this.editor.open();
  }

  /** Brings the choices into view, but never at the price of the word itself. */
  reveal() {
    this.buttons.scrollIntoView({ block: "nearest" });
    this.candidates.scrollIntoView({ block: "nearest" });
    this.diagram?.buttonOf(this.current.id).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  draw() {
    // A save, or an answer in another tab, must not drop what is being typed.
    if (this.editor && typedField(this.node)) return;
    const { current: word, selected } = this;
    const hadFocus = this.node.contains(document.activeElement);
    const matches = this.options.matches ?? new Set();
    /** @param {Word} picked */
    const pick = (picked) => this.pick(picked);
    this.editor = null;
    this.choices = selected ? choicesOf(word) : [];
    setChildren(this.text, textLine(this.part, selected ? word : null, this.choices, matches, pick));
    setChildren(this.pager, this.part.length < this.words.length ? this.pagerParts() : null);
    setChildren(this.candidates, selected ? [this.describe(word), this.rest.node] : null);
    setChildren(this.buttons, selected ? this.options.actions(this) : null);
    // Last, since in the check view it has only the room that the rest leaves.
    this.diagram = new Diagram(this.part, matches, pick, this.viewport.clientWidth, (least) => this.heightFor(least));
    onDrag(this.diagram, this.viewport, (head, dependent) => this.attach(dependent, head));
    this.diagram.mark(word, selected ? this.choices.filter((choice) => !sameArc(choice, word)) : null);
    this.viewport.replaceChildren(this.diagram.node);
    this.viewport.scrollTop = this.viewport.scrollHeight;
    this.diagram.buttonOf(word.id).ariaDescription = this.candidates.querySelector(".why")?.textContent ?? null;
    this.rest.update();
    if (hadFocus) this.focus();
  }

  /**
   * Claims room for the tree, and returns its height. The choices get all that it does not need.
   * @param {number} least
   */
  heightFor(least) {
    this.viewport.style.setProperty("--needed", `${least}px`);
    const fillsWindow = Number(getComputedStyle(this.viewport).flexGrow) > 0;
    return fillsWindow ? this.viewport.clientHeight : Math.max(least, innerHeight - 400);
  }

  /** The words that a search found, in their order. */
  get hits() {
    return this.words.filter((word) => this.options.matches?.has(word));
  }

  pagerParts() {
    const [first, last] = [this.part[0].id, this.part[this.part.length - 1].id];
    /** @type {(label: string, word: Word | undefined) => Child} */
    const turn = (label, word) =>
      button(label, null, () => word && this.visit(word, this.selected), {
        "aria-disabled": !word,
        "data-repeats": "",
      });
    const range = `Words ${grouped(first)}–${grouped(last)} of ${grouped(this.words.length)}`;
    return [
      turn("Earlier", this.words[first - 2]),
      turn("Later", this.words[last]),
      html("span", { class: "note range" }, range),
    ];
  }

  /** @param {Word} word */
  describe(word) {
    const why = word.state === "moved" ? whyMoved(word) : whyOutvoted(word);
    const tags = [word.tags.upos, word.tags.lemma, word.tags.feats].filter((tag) => tag !== "_");
    const facts = html(
      "span",
      { class: "note" },
      ` word ${word.id}`,
      tags.map((tag) => [" · ", html("bdi", { dir: tag === word.form ? directionOf(word) : "auto" }, tag)]),
    );
    const broken = rulesBrokenIn(this.sentence).filter((rule) => rule.word === word || rule.other === word);
    return [
      html(
        "div",
        { class: "question" },
        html("h4", {}, named(word), facts),
        why && html("p", { class: `why ${word.state}` }, why),
        broken.map((rule) => html("p", { class: "rule" }, "⚠ Against UD's rules, at ", ruleName(rule))),
        hasGold(this.words) && goldLines(word).map((line) => html("p", { class: "note truth" }, line)),
      ),
      choiceTable(
        word,
        this.choices,
        (choice) => this.answer(choice),
        () => this.edit("head"),
      ),
      silentParsers(word),
    ];
  }

  /**
   * Centres the word with as many of `heads` as fit beside it.
   * @param {number[]} heads
   */
  scrollTo(heads) {
    if (!this.diagram) return;
    const frame = this.viewport.getBoundingClientRect();
    const own = this.diagram.buttonOf(this.current.id).getBoundingClientRect();
    let { left, right } = own;
    for (const head of heads) {
      const box = this.diagram.buttonOf(head)?.getBoundingClientRect() ?? own;
      const span = [Math.min(left, box.left), Math.max(right, box.right)];
      if (span[1] - span[0] < frame.width - 40) [left, right] = span;
    }
    if (left < frame.left + 20 || right > frame.right - 20)
      this.viewport.scrollLeft += (left + right - frame.left - frame.right) / 2;
    this.viewport.scrollTop = this.viewport.scrollHeight;
  }

  /** @param {Word} word */
  pick(word) {
    if (this.editor instanceof ArcEditor) this.editor.pickHead(word.id);
    else this.visit(word);
  }

  /**
   * Opens the editor on an arc that was dragged, with the likeliest relation that was proposed for it.
   * @type {(word: Word, head: Word) => void}
   */
  attach(word, head) {
    this.visit(word);
    this.edit("relation");
    const proposed = [word, ...word.candidates].find((arc) => arc.head === head.id);
    if (this.editor instanceof ArcEditor) this.editor.pickHead(head.id, proposed?.deprel);
  }

  /** @param {Arc} arc */
  answer(arc) {
    const word = this.current;
    if (this.refuses(word, arc)) return;
    this.editor = null;
    answers.give(word, arc);
    this.options.onAnswer(word, "arc");
  }

  /**
   * Opens the editor on an arc that cannot be an answer, such as a treebank's mislabelled root.
   * @type {(word: Word, arc: Arc) => boolean}
   */
  refuses(word, arc) {
    const fault = relationFault(SCHEME, arc);
    if (!fault) return false;
    this.visit(word);
    this.edit("relation");
    if (this.editor) this.editor.problem.textContent = fault;
    return true;
  }

  /** Confirms the whole sentence. In a long one, it first turns to any words that were never on show. */
  confirm() {
    const unseen = this.words.find((word) => !this.seen.has(word));
    if (unseen) return this.visit(unseen);
    if (this.words.some((word) => this.refuses(word, word))) return undefined;
    answers.confirm(this.sentence);
    return this.options.onAnswer(this.current, "sentence");
  }

  /** @param {"head" | "relation"} field */
  edit(field) {
    const word = this.current;
    /** @param {Arc} arc */
    const preview = (arc) => {
      this.diagram?.mark(word, [arc]);
      this.scrollTo([arc.head]);
    };
    this.openEditor(new ArcEditor(word, field, preview, (arc) => (arc ? this.answer(arc) : this.visit(word))));
  }

  /** @param {TagName} field */
  editTags(field) {
    const word = this.current;
    this.openEditor(
      new TagEditor(word, field, (tags) => {
        if (tags) answers.editTags(word, tags);
        this.visit(word);
        if (tags) this.options.onAnswer(word, "tags");
      }),
    );
  }

  /** @param {ArcEditor | TagEditor} editor */
  openEditor(editor) {
    this.editor = editor;
    setChildren(this.buttons, editor.node);
    editor.open();
    this.reveal();
  }

  /** Returns the buttons that a card has in every view. */
  editButtons() {
    return [
      button("Other arc", "O", () => this.edit("head")),
      button("Relation", "R", () => this.edit("relation")),
      button("Tags", "T", () => this.editTags("upos")),
      isReal(answers.of(this.current)) && button("Clear", "X", () => answers.withdraw(this.current)),
    ];
  }

  get uncertain() {
    return this.words.filter((word) => !["sure", "checked"].includes(wordStyle(word)));
  }

  /** @returns {Keys} */
  keys() {
    const right = this.sentence.dir === "rtl" ? -1 : 1;
    const { id, head } = this.current;
    const moves = {
      arrowright: () => this.visit(this.words[id - 1 + right]),
      arrowleft: () => this.visit(this.words[id - 1 - right]),
      home: () => this.visit(this.words[0]),
      end: () => this.visit(this.words.at(-1)),
      h: () => this.visit(this.words[head - 1]),
      n: () => this.visit(this.uncertain.find((word) => word.id > id) ?? this.uncertain[0]),
      ...(this.options.closes && { escape: () => this.visit(this.current, false) }),
    };
    if (!this.selected) return moves;
    const digits = this.choices.slice(0, 9).map((choice) => [choice.number, () => this.answer(choice)]);
    return {
      ...moves,
      ...Object.fromEntries(digits),
      o: () => this.edit("head"),
      0: () => this.edit("head"),
      r: () => this.edit("relation"),
      t: () => this.editTags("upos"),
      l: () => this.editTags("lemma"),
      f: () => this.editTags("feats"),
      c: () => this.confirm(),
      x: () => isReal(answers.of(this.current)) && answers.withdraw(this.current),
    };
  }
}
