// People at their pages, each with a browser of their own. Reads one JSON order a line, and answers
// each with what that person's page then shows. test_last_word.py gives the orders.

import { createInterface } from "node:readline";

import { Answers } from "../../../depagg/report/page/answers.js";
import { readBlocks, writeCorrections } from "../../../depagg/report/page/conllu.js";
import { decide, join, withoutUnread } from "../../../depagg/report/page/loading.js";
import { readSentences } from "../../../depagg/report/page/sentences.js";
import { Store } from "../../../depagg/report/page/storage.js";
import { FakeStorage } from "./support.js";

const cellOf = (word, field) => `${word.sentence.number} ${word.id} ${field}`;

function cellsIn(word, { deprel, lemma }) {
  const values = Object.entries({ deprel, lemma: lemma?.value });
  return values.flatMap(([field, value]) => (value ? [[cellOf(word, field), value]] : []));
}

class Annotator {
  storage = new FakeStorage();

  open(data = this.data) {
    this.data = data;
    this.answers = new Answers(readSentences(data.sentences));
    this.page = { ...data, path: "/page.html", isTreebank: data.subject === "treebank" };
    new Store(() => this.storage, this.answers, this.page).inherit();
  }

  answer(cell, value) {
    const [number, id, field] = cell.split(" ");
    const word = this.answers.wordAt(+number, +id);
    if (field !== "deprel") this.answers.editTags(word, { ...word.tags, [field]: value });
    else this.answers.give(word, { head: word.head, deprel: value });
  }

  attach(number, id, head) {
    this.answers.give(this.answers.wordAt(number, id), { head, deprel: head ? "dep" : "root" });
  }

  clear(number, id) {
    this.answers.withdraw(this.answers.wordAt(number, id));
  }

  undo() {
    this.answers.undo();
  }

  /** Saves by a clock that shows this time. */
  save(time) {
    const text = writeCorrections(this.answers, this.page, undefined, new Date(time));
    this.answers.markDownloaded("saved.conllu");
    return text;
  }

  load(text) {
    join(this.answers, withoutUnread(readBlocks(text)), "loaded.conllu");
  }

  decide(cell, forFile) {
    const numbers = this.waiting.filter(([, each]) => each === cell).map(([number]) => number);
    decide(this.answers, numbers, forFile);
  }

  get waiting() {
    const { answers } = this;
    return [...answers.clashes].map(([number, { key, id, theirs }]) => [
      number,
      ...cellsIn(answers.wordAt(key, id), theirs)[0],
    ]);
  }

  get view() {
    const { answers } = this;
    const words = [...answers.sentences.values()].flatMap((sentence) => sentence.words);
    const shown = words.flatMap((word) => cellsIn(word, { ...answers.ledger.earlier(word), ...answers.of(word) }));
    return {
      shown: Object.fromEntries(shown),
      waiting: this.waiting,
      heads: answers.onPage.map((sentence) => [sentence.number, sentence.words.map((word) => word.head)]),
      steps: answers.log.length,
      canUndo: answers.canUndo,
    };
  }
}

const people = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const [name, order, ...values] = JSON.parse(line);
  if (!people.has(name)) people.set(name, new Annotator());
  const text = people.get(name)[order](...values);
  process.stdout.write(`${JSON.stringify({ text, ...people.get(name).view })}\n`);
}
