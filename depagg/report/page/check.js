// The check view: the words or sentences most worth checking, one at a time.

/** @import { CardOptions, Keys } from "./card.js" */
/** @import { Child } from "./dom.js" */
/** @import { Word } from "./sentences.js" */
import { Card } from "./card.js";
import { DATA, answers, movedWord, rulesBrokenByAnswers, sentences, wordStyle } from "./data.js";
import { button, byId, html, inputById, setChildren } from "./dom.js";
import { save } from "./files.js";
import { arcName, named, ruleName, sentenceName } from "./reasons.js";
import { TAGS, isChecked, isOnPage, sameArc } from "./sentences.js";
import { grouped } from "./text.js";

/** @typedef {{first: Word, words: Word[]}} Question it opens at `first`, and is answered when all `words` are done */

const UNIT = DATA.bySentence ? "sentence" : "word";

/** @param {Word} word */
const isOpen = (word) => !isChecked(word) && !answers.of(word).isSkipped;

/**
 * A word of a whole sentence needs its tag confirmed too, or a release would lack it.
 * @param {Word} word
 */
const isDone = (word) =>
  isChecked(word) && (!DATA.bySentence || word.given.upos === "_" || word.isTagChecked || !!answers.of(word).upos);

/** @param {Word} word */
const isSkipped = (word) => !!answers.of(word).isSkipped && !isDone(word);

/** @param {Question} question */
const isWaiting = ({ words }) => words.some(isOpen) || !(words.every(isDone) || words.some(isSkipped));

/** @param {Word} word */
const isDoubtful = (word) => isOpen(word) && wordStyle(word) !== "sure";

/**
 * A whole sentence is worked through from its start.
 * @param {Question} question
 */
const openingWord = ({ first, words }) => words.find(isDoubtful) ?? [first, ...words].find(isOpen) ?? first;

export class CheckView {
  /** @type {Question[]} */
  questions = DATA.queue.map(([number, id]) => {
    const first = answers.wordAt(number, id);
    return { first, words: DATA.bySentence ? first.sentence.words : [first] };
  });
  placeOf = new Map(this.questions.flatMap(({ words }, place) => words.map((word) => [word, place])));
  /** The question that was last on show. */
  place = 0;
  /** @type {Card | null} */
  card = null;
  /** @type {{moved: Word, from: Word} | null} a moved word that the cursor was sent to, and where it had got to */
  detour = null;
  /** The person has begun the whole sentence on show, which now stays until it is confirmed or skipped. */
  isBegun = false;
  stage = byId("stage");
  jump = inputById("question");

  constructor() {
    // Not while typing: on a phone, the keyboard itself resizes the window.
    addEventListener("resize", () => this.stage.offsetParent && !this.card?.editor && this.card?.go(this.card.current));
    byId("jump").hidden = !this.questions.length;
    byId("jump").addEventListener("submit", (event) => {
      event.preventDefault();
      this.goTo(this.jump.valueAsNumber - 1);
    });
    this.jump.max = `${this.questions.length}`;
    byId("previous").addEventListener("click", () => this.goTo(this.place - 1));
    byId("following").addEventListener("click", () => this.goTo(this.place + 1));
  }

  /**
   * Returns the next word to ask about. A moved word comes first, while its cause is fresh in the mind.
   * @param {Word} [after]
   */
  next(after) {
    if (this.card && this.isBegun) {
      const { current, sentence, words } = this.card;
      return after ? this.onward(after) : (movedWord(sentence) ?? openingWord({ first: current, words }));
    }
    const moved = (after ? [after.sentence] : sentences).map(movedWord).find(Boolean);
    const waiting = [...this.questions.slice(this.place), ...this.questions.slice(0, this.place)].filter(isWaiting);
    const question = waiting.find(({ first }) => first.sentence === after?.sentence) ?? waiting[0];
    return moved ?? (question && openingWord(question)) ?? sentences.map(movedWord).find(Boolean);
  }

  /**
   * Returns the next doubtful word of a whole sentence; past the last, the next open one. It never
   * goes back, except for a moved word, and after that it goes on from where it was.
   * @type {(after: Word) => Word}
   */
  onward(after) {
    const moved = movedWord(after.sentence);
    const from = this.detour?.moved === after ? this.detour.from : after;
    this.detour = moved ? { moved, from } : null;
    const later = from.sentence.words.slice(from.id);
    return moved ?? later.find(isDoubtful) ?? later.find(isOpen) ?? from;
  }

  open() {
    this.show(this.card && isOpen(this.card.current) ? this.card.current : this.next());
  }

  /** @param {number} place */
  goTo(place) {
    if (this.questions[place]) this.show(openingWord(this.questions[place]));
  }

  /** @param {Word | undefined} word */
  show(word) {
    if (!word) return this.showEnd();
    if (this.card?.sentence !== word.sentence) {
      this.isBegun = false;
      this.card = new Card(word.sentence, {
        onAnswer: (...answer) => this.onAnswer(...answer),
        actions: (card) => this.actions(card),
      });
      this.stage.replaceChildren(this.card.node);
    }
    this.place = this.placeOf.get(word) ?? this.place;
    this.showProgress();
    this.card.go(word);
    return this.focus();
  }

  /** @type {CardOptions["onAnswer"]} */
  onAnswer(word, what) {
    const news = {
      arc: [named(word), " is ", arcName(word, word)],
      tags: ["The tags of ", named(word), " are set"],
      sentence: `Confirmed ${sentenceName(word.sentence)}`,
    };
    const broken = rulesBrokenByAnswers(word.sentence).filter(
      (rule) => what === "sentence" || rule.word === word || rule.other === word,
    );
    const warning = broken.length > 0 && [
      "⚠ That answer breaks a rule of UD, at ",
      ruleName(broken[0]),
      broken.length > 1 && ` It breaks ${broken.length - 1} more.`,
      " ",
      button("Show", null, () => this.advance(broken[0].word, news[what])),
    ];
    this.isBegun = DATA.bySentence && what !== "sentence";
    const to = what === "tags" ? word : this.next(word);
    const isLast = this.isBegun && what === "arc" && to && !isDoubtful(to);
    this.advance(to, [news[what], isLast && ". C confirms the rest"], warning);
  }

  /** @type {(to: Word | undefined, news: Child, warning?: Child) => void} */
  advance(to, news, warning = null) {
    setChildren(byId("latest"), news);
    setChildren(byId("broken"), warning);
    this.show(to);
  }

  /** @param {Card} card */
  skip({ current }) {
    answers.skip(isChecked(current) ? [] : [current]);
    this.isBegun = DATA.bySentence;
    this.advance(this.next(current), [named(current), " was skipped"]);
  }

  /**
   * Skips a sentence that is not worth the time, such as a table or a wrongly split one.
   * @param {Card} card
   */
  skipSentence({ current, sentence }) {
    const waiting = [current, ...sentence.words.filter((word) => word.state === "moved" || this.placeOf.has(word))];
    const open = [...new Set(waiting)].filter(isOpen);
    // Where only tags are left, one word bears the skip.
    answers.skip(open.length || !DATA.bySentence ? open : waiting.filter((word) => !isDone(word)).slice(0, 1));
    this.isBegun = false;
    this.advance(this.next(current), `Skipped ${sentenceName(sentence)}`);
  }

  undo() {
    if (answers.canUndo) this.advance(answers.undo() ?? this.next(), "Undone");
  }

  undoButton() {
    return button("Undo", "U", () => this.undo(), { "aria-disabled": !answers.canUndo });
  }

  /** @param {Card} card */
  actions(card) {
    const [first, second] = DATA.bySentence ? ["", "primary"] : ["primary", ""];
    const awaitsC = card.words.every(isChecked) && (this.isBegun || !card.words.every(isDone));
    return [
      button("Accept", "Enter", () => card.answer(card.current), { class: first }),
      card.editButtons(),
      button("Confirm sentence", "C", () => card.confirm(), { class: second }),
      button("Skip", "S", () => this.skip(card)),
      button("Skip sentence", "J", () => this.skipSentence(card)),
      this.undoButton(),
      awaitsC && html("span", { class: "note awaits" }, "Every arc is checked. C confirms the sentence and its tags."),
    ];
  }

  showProgress() {
    const done = this.questions.filter(({ words }) => words.every(isDone)).length;
    const words = answers.words.filter((word) => isOnPage(word.sentence));
    /** @param {Word} word */
    const isChanged = (word) =>
      (word.state === "answered" && !sameArc(word, word.given)) ||
      TAGS.some(({ name }) => word.tags[name] !== word.given[name]);
    const unasked = words.filter((word) => !this.placeOf.has(word)).length;
    const counts = {
      [`other ${unasked === 1 ? "word" : "words"} answered`]: unasked,
      changed: words.filter(isChanged).length,
      skipped: this.skippedCount,
    };
    const facts = Object.entries(counts).flatMap(([what, count]) => (count ? [`${grouped(count)} ${what}`] : []));
    const total = `${grouped(this.questions.length)}${DATA.bySentence ? " sentences" : ""}`;
    byId("count").textContent = [`${grouped(done)} of ${total} checked`, ...facts].join(" · ");
    Object.assign(byId("progress"), { max: this.questions.length || 1, value: done });
    this.jump.value = `${this.place + 1}`;
  }

  get skipped() {
    return answers.touched.filter((word) => isOnPage(word.sentence) && isSkipped(word));
  }

  get skippedCount() {
    return new Set(this.skipped.map((word) => (DATA.bySentence ? word.sentence : word))).size;
  }

  reopenSkipped() {
    answers.skip(this.skipped, false);
    this.show(this.next());
  }

  showEnd() {
    this.card = null;
    const title = this.questions.length ? `That was the last ${UNIT}` : `No ${UNIT} here needs checking`;
    const hasAnswers = answers.words.length > 0 || answers.isUnsaved;
    const advice = hasAnswers
      ? "Save your answers, and run the command that is then shown."
      : "You can still correct any word under Sentences.";
    const buttons = [
      hasAnswers && button("Save", null, save, { class: "primary" }),
      this.skippedCount > 0 &&
        button(`Go through the ${grouped(this.skippedCount)} skipped`, null, () => this.reopenSkipped()),
      answers.canUndo && this.undoButton(),
    ];
    const parts = [html("h3", {}, title), html("p", {}, advice), html("div", { class: "actions" }, buttons)];
    setChildren(this.stage, html("div", { class: "card end", tabindex: -1 }, parts));
    this.focus();
    this.showProgress();
  }

  focus() {
    if (this.card) this.card.focus();
    else this.stage.querySelector("div")?.focus({ preventScroll: true });
  }

  redraw() {
    setChildren(byId("broken"));
    if (this.card) this.card.draw();
    else this.show(this.next());
    this.showProgress();
  }

  /** @returns {Keys} */
  keys() {
    const { card } = this;
    const always = {
      u: () => this.undo(),
      g: () => (this.jump.focus(), this.jump.select()),
      pageup: () => this.goTo(this.place - 1),
      pagedown: () => this.goTo(this.place + 1),
    };
    if (!card) return always;
    const skips = { s: () => this.skip(card), j: () => this.skipSentence(card) };
    return {
      ...card.keys(),
      ...always,
      ...skips,
      enter: () => card.answer(card.current),
      escape: () => this.show(this.next()),
    };
  }
}
