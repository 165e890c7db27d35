// The list of sentences: its toolbar, and drawing a few cards at a time.

const CARDS_AT_ONCE = 15;

class ListView {
  constructor() {
    [this.search, this.relation, this.list, this.more] = ["search", "relation", "sentences", "more"].map(byId);
    const labels = sentences.flatMap(({ words }) => words.flatMap(({ deprel }) => [deprel, deprel.split(":")[0] || deprel]));
    for (const label of [...new Set(labels)].sort()) this.relation.append(html("option", { value: label }, label));
    this.search.addEventListener("input", () => this.refresh());
    this.relation.addEventListener("change", () => this.refresh());
    this.search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      this.card?.visit(this.card.current);
    });
    byId("parts").addEventListener("click", () => this.refresh(true));
    this.more.addEventListener("click", () => this.activate(this.showMore()[0]).focus());
    this.cards = [];
  }

  // The search lives in the address, so a reload keeps it.
  open() {
    this.search.value = address().get("q") ?? "";
    this.relation.value = address().get("relation") ?? "";
    this.refresh(address().has("parts"));
    this.focus();
  }

  // Matches inside words wait behind a button while there are better ones.
  refresh(withParts = false) {
    const [typed, relation] = [this.search.value, this.relation.value];
    const all = search(typed, relation);
    const whole = all.filter(({ kind }) => kind !== "part");
    this.found = withParts || !whole.length ? all : whole;
    const waiting = all.length - this.found.length;
    Object.assign(byId("parts"), { hidden: !waiting, textContent: `Show ${grouped(waiting)} more with it inside a word` });
    const order = typed.trim() || relation ? "the least certain match first" : "the least certain first";
    const outcome = this.found.length ? `${counted(this.found.length, "sentence")}, ${order}.` : "No sentence on this page matches.";
    const absence = absenceOf(typed);
    byId("status").textContent = absence && !this.found.length ? absence : `${absence ?? ""} ${outcome}`.trim();
    this.list.replaceChildren();
    this.cards = [];
    [this.card] = this.showMore();
    // The first card starts open, to show what selecting a word does.
    this.card?.go(this.card.current);
    // From far down the old list, go back to the top of the new one.
    if (this.list.getBoundingClientRect().top < 0) this.list.scrollIntoView();
    setAddress({ view: "sentences", q: typed, relation, parts: withParts ? "1" : "" });
  }

  showMore() {
    const shown = this.cards.length;
    const cards = this.found.slice(shown, shown + CARDS_AT_ONCE).map(({ sentence, kind, words }, place) => {
      if (kind && kind !== this.found[shown + place - 1]?.kind) {
        const size = this.found.filter((match) => match.kind === kind).length;
        this.list.append(html("h3", { class: "group" }, `${KINDS[kind]}: ${counted(size, "sentence")}`));
      }
      const card = new Card(sentence, {
        matches: new Set(words),
        closes: true,
        onAnswer: (word) => card.visit(movedWord(sentence) ?? word),
        actions: () => [editButtons(card), button("Close", "Esc", () => card.visit(card.current, false))],
      });
      for (const type of ["focusin", "pointerdown"]) card.node.addEventListener(type, () => this.activate(card));
      this.list.append(card.node);
      card.go(leastCertain(words.length ? words : sentence.words), false);
      return card;
    });
    this.cards.push(...cards);
    const left = this.found.length - this.cards.length;
    Object.assign(this.more, { hidden: left === 0, textContent: `Show more (${grouped(left)} left)` });
    return cards;
  }

  activate(card) {
    return (this.card = card);
  }

  turn(by) {
    const place = this.cards.indexOf(this.card) + by;
    if (place === this.cards.length) this.showMore();
    const card = this.cards[place];
    if (!card) return;
    this.card.go(this.card.current, false);
    card.node.scrollIntoView({ block: "nearest" });
    card.visit(card.current);
  }

  undo() {
    const word = answers.undo();
    this.cards.find((card) => card.sentence === word?.sentence)?.visit(word);
  }

  focus() {
    this.card?.focus();
  }

  redraw() {
    for (const card of this.cards) card.draw();
  }

  keys() {
    const always = { "/": () => this.search.select(), u: () => this.undo() };
    return this.card ? { ...this.card.keys(), ...always, j: () => this.turn(1), k: () => this.turn(-1) } : always;
  }
}
