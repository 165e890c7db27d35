// The list of sentences: its toolbar, and drawing a few cards at a time.

/** @import { Keys } from "./card.js" */
/** @import { Match } from "./search.js" */
/** @import { Gold, Word } from "./sentences.js" */
import { address, setAddress } from "./address.js";
import { Card } from "./card.js";
import { answers, movedWord, sentences } from "./data.js";
import { button, byId, html, inputById } from "./dom.js";
import { KINDS, hasRelation, numberIn, search } from "./search.js";
import { errorsAt, hasGold, leastCertain } from "./sentences.js";
import { counted, grouped, shorten } from "./text.js";

const CARDS_AT_ONCE = 15;

/** @type {Record<string, ((word: Word) => Gold[]) | undefined>} the errors that each choice of the menu counts */
const BY_GOLD = {
  errors: errorsAt,
  missed: (word) => errorsAt(word).filter(({ parsers }) => parsers.length),
};

/**
 * Says why a search found nothing.
 * @type {(typed: string, isFiltered: boolean) => string}
 */
function absenceOf(typed, isFiltered) {
  const kinds = numberIn(typed) ? "word, number or sent_id" : "word or sent_id";
  if (!isFiltered && /\d/.test(typed)) return `No sentence on this page has the ${kinds} ${shorten(typed, 80)}.`;
  return "No sentence on this page matches.";
}

export class ListView {
  search = inputById("search");
  relation = inputById("relation");
  gold = inputById("gold");
  list = byId("sentences");
  more = byId("more");
  /** @type {Match[]} */
  found = [];
  /** @type {Card[]} */
  cards = [];
  /** @type {Card | undefined} the one that takes the keys */
  card;

  constructor() {
    const labels = sentences.flatMap(({ words }) =>
      words.flatMap(({ deprel }) => [deprel, deprel.split(":")[0] || deprel]),
    );
    for (const label of [...new Set(labels)].sort()) this.relation.append(html("option", { value: label }, label));
    this.gold.hidden = !sentences.some(({ words }) => hasGold(words));
    this.search.addEventListener("input", () => this.refresh());
    for (const menu of [this.relation, this.gold]) {
      // After a choice with the mouse, the keys are for the hits. Arrow keys must stay in the menu.
      let isByKey = false;
      menu.addEventListener("keydown", () => (isByKey = true));
      menu.addEventListener("pointerdown", () => (isByKey = false));
      menu.addEventListener("change", () => (this.refresh(), isByKey || this.focus()));
    }
    this.search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      this.card?.visit(this.card.current);
    });
    byId("parts").addEventListener("click", () => this.refresh(true));
    this.more.addEventListener("click", () => this.showMore()[0].focus());
  }

  open() {
    this.search.value = address().get("q") ?? "";
    this.relation.value = address().get("relation") ?? "";
    this.gold.value = this.gold.hidden ? "" : (address().get("gold") ?? "");
    this.refresh(address().has("parts"));
    this.focus();
  }

  /** What a word must pass to match, by the two menus; null if neither is set. */
  get filter() {
    const [relation, byGold] = [this.relation.value, BY_GOLD[this.gold.value]];
    /** @param {Word} word */
    const passes = (word) => (!relation || hasRelation(word, relation)) && (!byGold || byGold(word).length > 0);
    return relation || byGold ? passes : null;
  }

  /** Searches again. Matches inside words wait behind a button while there are better ones. */
  refresh(withParts = false) {
    const [typed, filter] = [this.search.value, this.filter];
    const all = search(sentences, typed, filter);
    const whole = all.filter(({ kind }) => kind !== "part" && kind !== "loosePart");
    this.found = withParts || !whole.length ? all : whole;
    const waiting = all.length - this.found.length;
    Object.assign(byId("parts"), {
      hidden: !waiting,
      textContent: `Show ${grouped(waiting)} more with it inside a word`,
    });
    byId("status").textContent = this.found.length
      ? this.outcome(typed.trim())
      : absenceOf(typed.trim(), filter !== null);
    this.list.replaceChildren();
    this.cards = [];
    [this.card] = this.showMore();
    // The first card starts open, to show what selecting a word does.
    this.card?.go(this.card.current);
    // From far down the old list, go back to the top of the new one.
    if (this.list.getBoundingClientRect().top < 0) this.list.scrollIntoView();
    setAddress({
      view: "sentences",
      q: typed,
      relation: this.relation.value,
      gold: this.gold.value,
      parts: withParts ? "1" : "",
    });
  }

  /** @param {string} typed */
  outcome(typed) {
    const [hits, byGold] = [this.found.flatMap((match) => match.words), BY_GOLD[this.gold.value]];
    const size = byGold ? counted(hits.flatMap(byGold).length, "error") : counted(hits.length, "word");
    const loose = this.found.filter(({ kind }) => kind === "loose" || kind === "loosePart").length;
    const sentences = loose
      ? `${counted(this.found.length - loose, "sentence")} as typed and ${grouped(loose)} with other accents`
      : counted(this.found.length, "sentence");
    const order = typed || this.filter ? "the least certain match first" : "the least certain first";
    // A number that is a word of the text was probably meant as one.
    const number = this.found.some(({ kind }) => kind === "id" || kind === "word") ? NaN : numberIn(typed);
    return [
      `${this.filter ? `${size} in ` : ""}${sentences}, ${order}.`,
      number && !answers.sentences.has(number) ? ` Sentence ${grouped(number)} is not on this page.` : "",
      hits.length > 1 ? " N goes to the next hit." : "",
    ].join("");
  }

  showMore() {
    const shown = this.cards.length;
    const cards = this.found.slice(shown, shown + CARDS_AT_ONCE).map((match, place) => {
      const { kind } = match;
      if (kind && kind !== this.found[shown + place - 1]?.kind) {
        const size = this.found.filter((other) => other.kind === kind).length;
        this.list.append(html("h3", { class: "group" }, `${KINDS[kind]}: ${counted(size, "sentence")}`));
      }
      return this.addCard(match);
    });
    this.cards.push(...cards);
    const left = this.found.length - this.cards.length;
    Object.assign(this.more, { hidden: left === 0, textContent: `Show more (${grouped(left)} left)` });
    return cards;
  }

  /** @type {(match: Match) => Card} */
  addCard({ sentence, words }) {
    /** @type {Card} */
    const card = new Card(sentence, {
      matches: new Set(words),
      closes: true,
      onAnswer: (word) => card.visit(movedWord(sentence) ?? word),
      actions: () => [
        card.editButtons(),
        button("Confirm sentence", "C", () => card.confirm()),
        button("Close", "Esc", () => card.visit(card.current, false)),
      ],
    });
    for (const type of ["focusin", "pointerdown"]) card.node.addEventListener(type, () => (this.card = card));
    this.list.append(card.node);
    card.go(card.hits[0] ?? leastCertain(sentence.words), false);
    return card;
  }

  /**
   * Goes to the next card or the previous one, and there to the word that `choose` gives.
   * @type {(from: Card, by: number, choose?: (card: Card) => Word | undefined) => void}
   */
  turn(from, by, choose) {
    const place = this.cards.indexOf(from) + by;
    if (place === this.cards.length) this.showMore();
    const card = this.cards[place];
    if (!card) return;
    from.go(from.current, false);
    card.node.scrollIntoView({ block: "nearest" });
    card.visit(choose?.(card) ?? card.current);
  }

  /** @type {(card: Card, by: number) => void} */
  goToHit(card, by) {
    /** @param {Word[]} words */
    const nearest = (words) => words.at(by > 0 ? 0 : -1);
    const hit = nearest(card.hits.filter(({ id }) => by * (id - card.current.id) > 0));
    if (hit) card.visit(hit);
    else this.turn(card, by, ({ hits }) => nearest(hits));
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

  /** @returns {Keys} */
  keys() {
    const { card } = this;
    const always = { "/": () => this.search.select(), u: () => this.undo() };
    if (!card) return always;
    const turns = { j: () => this.turn(card, 1), k: () => this.turn(card, -1) };
    const hasHits = this.found.some(({ words }) => words.length);
    const hits = hasHits && { n: () => this.goToHit(card, 1), p: () => this.goToHit(card, -1) };
    return { ...card.keys(), ...always, ...turns, ...hits };
  }
}
