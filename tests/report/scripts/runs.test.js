// Any run of answers, undos, saves, loads and reloads keeps each answer or reports it, and invents none.

import assert from "node:assert/strict";
import { test } from "node:test";

import { readBlocks, refuseBadHeads } from "../../../depagg/report/page/conllu.js";
import { decide, join } from "../../../depagg/report/page/loading.js";
import { Store } from "../../../depagg/report/page/storage.js";
import { FakeStorage, arcsIn, give, heads, isTree, page, random, saved, sentence } from "./support.js";

const SENTENCES = [1, 2, 3].map((number) => sentence(number, "a/2/det b/0/root c/2/obj d/3/nmod"));

const listed = (file) => Object.entries(arcsIn(file)).map((entry) => entry.join(" "));

/** A person at a page, with a plain list of the arcs that they are owed, each as "1:2 3/dep". */
class Annotator {
  storage = new FakeStorage();
  owed = [];
  history = [];

  constructor(sentences, isTreebank) {
    Object.assign(this, { sentences, isTreebank });
    this.reload();
  }

  reload(key = this.key ?? "first") {
    this.key = key;
    this.answers = page(...this.sentences);
    return new Store(() => this.storage, this.answers, {
      key,
      path: "/",
      text: ["text"],
      isTreebank: this.isTreebank,
    }).inherit().inherited;
  }

  placeOf = (word) => `${word.sentence.number}:${word.id}`;
  clashing = (clash) =>
    `${this.placeOf(this.answers.wordAt(clash.key, clash.id))} ${clash.theirs.head}/${clash.theirs.deprel}`;

  get file() {
    return saved(this.answers, this.isTreebank);
  }

  get kept() {
    return listed(this.file);
  }

  get waiting() {
    return [...this.answers.clashes.values()].map(this.clashing);
  }

  get displaced() {
    const { answers } = this;
    return answers.displaced.map((word) => `${this.placeOf(word)} ${answers.of(word).head}/${answers.of(word).deprel}`);
  }

  /** Takes a step, by which the person gives up the arcs `lost` and is owed those `gained`. */
  act(step, lost, gained) {
    const [steps, before] = [this.answers.log.length, this.owed];
    step();
    this.owed = [...before.filter((arc) => !lost.includes(arc)), ...gained];
    if (this.answers.log.length > steps) this.history.push(before);
  }

  /** Returns the word's own arc, unless a waiting clash has it too. */
  own(place, waiting = this.waiting) {
    return [...this.kept, ...this.displaced].filter((arc) => arc.startsWith(`${place} `) && !waiting.includes(arc));
  }
}

/** Returns a file's sentences as if each answer were new. test_last_word.py tests what replaces what. */
function withoutHistory(file) {
  const blocks = readBlocks(file);
  for (const row of blocks.flatMap(({ words }) => words)) Object.assign(row, { names: [], replaces: [] });
  return blocks;
}

const ACTIONS = {
  answer(person, word, next) {
    const head = (word.id + 1 + next(4)) % 5;
    const deprel = head ? ["obj", "obl"][next(2)] : "root";
    const place = person.placeOf(word);
    person.act(() => give(person.answers, word.sentence.key, word.id, head, deprel), person.own(place), [
      `${place} ${head}/${deprel}`,
    ]);
  },
  clear: (person, word) => person.act(() => person.answers.withdraw(word), person.own(person.placeOf(word)), []),
  skip: (person, word) => person.act(() => person.answers.skip([word]), [], []),
  undo(person) {
    if (person.answers.canUndo) person.owed = person.history.pop();
    person.answers.undo();
  },
  save(person, word, next, files) {
    files.push(person.file);
    person.answers.markSaved("saved.conllu");
  },
  load(person, word, next, files) {
    const file = files[next(files.length)];
    person.act(() => join(person.answers, withoutHistory(file), "theirs.conllu"), [], listed(file));
  },
  decide(person, word, next) {
    const clashes = [...person.answers.clashes];
    if (!clashes.length) return;
    const [[number, clash], forFile] = [clashes[next(clashes.length)], next(2) === 1];
    const theirs = person.clashing(clash);
    const others = clashes.filter(([other]) => other !== number).map(([, other]) => person.clashing(other));
    const staying = [...person.kept, ...person.displaced, ...others];
    const lost = forFile ? person.own(theirs.split(" ")[0], others) : staying.includes(theirs) ? [] : [theirs];
    person.act(() => decide(person.answers, [number], forFile), lost, forFile ? [theirs] : []);
  },
  reload: (person) => person.reload(),
};

function run(seed, steps, check) {
  const next = random(seed);
  const people = [
    new Annotator(SENTENCES.slice(0, 2), seed % 2 === 0),
    new Annotator(SENTENCES.slice(1), seed % 2 === 0),
  ];
  const [files, names] = [[""], ["answer", "answer", "answer", "load", ...Object.keys(ACTIONS)]];
  for (let step = 0; step < steps; step++) {
    const [person, name] = [people[next(2)], names[next(names.length)]];
    ACTIONS[name](person, person.answers.onPage[next(2)].words[next(4)], next, files);
    check(person, `seed ${seed}, step ${step}: ${name}`);
  }
  return people;
}

const distinct = (arcs) => [...new Set(arcs)].sort();

/** Checks that a page rewritten with other sentences has every answer that the last saved file lacks. */
function checkRewriting(person, where) {
  const { kept, displaced, waiting, answers } = person;
  const unsaved = kept.filter((arc) =>
    answers.words.some((word) => arc.startsWith(`${person.placeOf(word)} `) && !answers.isSaved(word)),
  );
  person.sentences = SENTENCES.slice(1);
  const [inherited] = person.reload("second");
  const after = person.kept;
  for (const arc of unsaved) assert.ok(after.includes(arc), where);
  for (const arc of after) assert.ok([...kept, ...waiting].includes(arc), where);
  for (const arc of waiting) assert.ok([...person.waiting, ...after].includes(arc), where);
  assert.equal(inherited.contested, displaced.length, where);
}

test("every answer is in the file, displaced or waiting in a clash, and nothing else is", () => {
  const seen = { waiting: 0, displaced: 0 };
  for (let seed = 0; seed < 60; seed++) {
    const [first] = run(seed, 60, (person, where) => {
      const { file, displaced, waiting } = person;
      assert.deepEqual(distinct([...listed(file), ...displaced, ...waiting]), distinct(person.owed), where);
      for (const { key } of person.answers.onPage) assert.ok(isTree(heads(person.answers, key)), where);
      for (const block of readBlocks(file)) refuseBadHeads(block, true);
      seen.waiting += waiting.length;
      seen.displaced += displaced.length;
    });
    checkRewriting(first, `seed ${seed}`);
  }
  assert.ok(seen.waiting > 100 && seen.displaced > 100, JSON.stringify(seen));
});
