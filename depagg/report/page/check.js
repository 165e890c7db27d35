// The check view: the words most worth checking, one at a time.

class CheckView {
  constructor() {
    this.queue = new Set(DATA.queue.map(([number, id]) => wordAt(number, id)));
    this.stage = byId("stage");
    this.card = null;
    // Not while typing: on a phone, the keyboard itself resizes the window.
    addEventListener("resize", () => view === this && !this.card?.editor && this.card?.go(this.card.current));
  }

  isOpen(word) {
    return !isChecked(word) && !answers.skipped.has(word);
  }

  // A moved word comes before the next of the queue, while its cause is fresh in the mind.
  next(after) {
    const moved = (after ? [after.sentence] : sentences).map(movedWord).find(Boolean);
    const open = [...this.queue].filter((word) => this.isOpen(word));
    return moved ?? open.find((word) => word.sentence === after?.sentence) ?? open[0];
  }

  open() {
    this.show(this.card && this.isOpen(this.card.current) ? this.card.current : this.next());
  }

  show(word) {
    if (!word) return this.showEnd();
    if (this.card?.sentence !== word.sentence) {
      this.card = new Card(word.sentence, { onAnswer: (answered) => this.advance(answered), actions: (card) => this.actions(card) });
      this.stage.replaceChildren(this.card.node);
    }
    this.card.go(word);
    this.focus();
    this.showProgress();
  }

  advance(word, news = [named(word), " is ", arcName(word, word)]) {
    setChildren(byId("latest"), news);
    this.show(this.next(word));
  }

  accept() {
    const { current } = this.card;
    this.card.answer(current);
  }

  skip() {
    const { current } = this.card;
    answers.skip(isChecked(current) ? [] : [current]);
    this.advance(current, [named(current), " was skipped"]);
  }

  // For a sentence that is not worth the time, such as a table or a wrongly split one.
  skipSentence() {
    const { current, sentence } = this.card;
    const waiting = [current, ...sentence.words.filter((word) => word.state === "moved" || this.queue.has(word))];
    answers.skip([...new Set(waiting)].filter((word) => this.isOpen(word)));
    this.advance(current, `Sentence ${grouped(sentence.number)} was skipped`);
  }

  undo() {
    if (!answers.log.length) return;
    const word = answers.undo();
    setChildren(byId("latest"), "Undone");
    this.show(word ?? this.next());
  }

  undoButton() {
    return button("Undo", "U", () => this.undo(), { "aria-disabled": !answers.log.length });
  }

  actions(card) {
    const accept = button("Accept", "Enter", () => this.accept(), { class: "primary" });
    const skipAll = button("Skip sentence", "J", () => this.skipSentence());
    return [accept, editButtons(card), button("Skip", "S", () => this.skip()), skipAll, this.undoButton()];
  }

  showProgress() {
    const done = [...this.queue].filter(isChecked).length;
    const changed = answers.words.filter((word) => word.state === "answered" && !sameArc(word, word.given)).length;
    const others = answers.words.filter((word) => !this.queue.has(word)).length;
    const skipped = this.skipped.length;
    const facts = [others && `${grouped(others)} more besides`, changed && `${grouped(changed)} changed`, skipped && `${grouped(skipped)} skipped`];
    byId("count").textContent = [`${grouped(done)} of ${grouped(this.queue.size)} checked`, ...facts.filter(Boolean)].join(" · ");
    Object.assign(byId("progress"), { max: this.queue.size || 1, value: done });
  }

  get skipped() {
    return [...answers.skipped].filter((word) => !isChecked(word));
  }

  reopenSkipped() {
    answers.reopen(this.skipped);
    this.show(this.next());
  }

  showEnd() {
    this.card = null;
    const title = this.queue.size ? "That was the last word" : "No word here needs checking";
    const advice = answers.words.length ? "Save your answers, and run the command that is then shown." : "You can still correct any word under Sentences.";
    const buttons = [
      answers.words.length ? button("Save", null, save, { class: "primary" }) : null,
      this.skipped.length ? button(`Go through the ${grouped(this.skipped.length)} skipped`, null, () => this.reopenSkipped()) : null,
      answers.log.length ? this.undoButton() : null,
    ];
    setChildren(this.stage, html("div", { class: "card end", tabindex: -1 }, html("h3", {}, title), html("p", {}, advice), html("div", { class: "actions" }, buttons)));
    this.focus();
    this.showProgress();
  }

  focus() {
    (this.card ?? this.stage.firstChild).focus({ preventScroll: true });
  }

  redraw() {
    if (this.card) this.card.draw();
    else this.showEnd();
    this.showProgress();
  }

  keys() {
    const undo = { u: () => this.undo() };
    if (!this.card) return undo;
    const skips = { s: () => this.skip(), j: () => this.skipSentence() };
    return { ...this.card.keys(), ...undo, enter: () => this.accept(), ...skips, escape: () => this.show(this.next()) };
  }
}
