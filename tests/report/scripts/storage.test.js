import assert from "node:assert/strict";
import { test } from "node:test";

import { oldAnswers } from "../../../depagg/report/page/legacy.js";
import { Store } from "../../../depagg/report/page/storage.js";
import { FakeStorage, arcsIn, give, page, saved, sentence } from "./support.js";

const ONE = sentence(1, "a/0/root b/1/obj c/2/nmod");
const TWO = sentence(2, "e/2/nsubj f/0/root");
const THREE = sentence(3, "g/0/root h/1/obj");

function open(storage, key, sentences, path = "/page.html") {
  const answers = page(...sentences);
  const store = new Store(() => storage, answers, { key, path, isTreebank: false });
  return { answers, store, inherited: store.inherit() };
}

test("a rewritten page keeps what was answered after the save, on its sentences or not", () => {
  const storage = new FakeStorage();
  const { answers } = open(storage, "old", [ONE, TWO, THREE]);
  give(answers, 1, 2, 1, "obj");
  give(answers, 1, 3, 1, "obl");
  give(answers, 3, 2, 1);
  answers.markSaved("first.conllu");
  give(answers, 1, 3, 1, "advmod");
  give(answers, 2, 1, 2);
  const merged = [sentence(1, "a/0/root b/1/obj/! c/1/obl/!")];
  assert.deepEqual(open(storage, "new", merged, "/other.html").inherited, []);
  assert.deepEqual(open(storage, "new", merged).inherited, [
    { unsaved: 2, unmerged: 0, contested: 0, withdrawn: 0, lastFile: "first.conllu" },
  ]);
  const reloaded = open(storage, "new", merged);
  assert.deepEqual(arcsIn(saved(reloaded.answers)), { "1:3": "1/advmod", "2:1": "2/dep" });
  assert.deepEqual([reloaded.inherited, reloaded.answers.isUnsaved, reloaded.answers.canUndo], [[], true, false]);
});

test("saved answers and skips that the new merge lacks are still there, and count as saved", () => {
  const storage = new FakeStorage();
  const old = open(storage, "old", [ONE, TWO]).answers;
  give(old, 1, 2, 1);
  old.skip([old.wordAt(1, 3)]);
  old.markSaved("first.conllu");
  const { answers, inherited } = open(storage, "new", [ONE]);
  assert.deepEqual([saved(answers), answers.isUnsaved, inherited[0].unmerged], [saved(old), false, 1]);
});

test("answers given in a tab that still shows the old page are handed on too", () => {
  const storage = new FakeStorage();
  const old = open(storage, "old", [ONE, TWO]).answers;
  give(old, 1, 2, 1);
  open(storage, "new", [ONE]);
  give(old, 2, 1, 2);
  assert.deepEqual(arcsIn(saved(open(storage, "new", [ONE]).answers)), arcsIn(saved(old)));
});

test("the old page's answers wait while the storage refuses the new page's", () => {
  const storage = new FakeStorage();
  give(open(storage, "old", [ONE]).answers, 1, 2, 1);
  storage.quota = 0;
  assert.equal(open(storage, "new", [TWO]).store.isWorking, false);
  storage.quota = Infinity;
  assert.equal(open(storage, "new", [TWO]).inherited[0].unsaved, 1);
});

test("round after round, the storage holds two pages at most", () => {
  const storage = new FakeStorage();
  for (let round = 0; round < 6; round++) give(open(storage, `round${round}`, [ONE]).answers, 1, 2, 1, `r${round}`);
  assert.equal(storage.length, 2);
});

test("0.2.0's answers are offered once, and only to a page that they fit", () => {
  const storage = new FakeStorage();
  const log = [
    { arcs: [[1, 2, 1, "obj"]] },
    { arcs: [[1, 3, 1, "obl"]] },
    { skips: [[1, 1]] },
    { arcs: [[7, 1, 0, "root"]] },
  ];
  storage.setItem("depagg:then", JSON.stringify({ log, saved: "" }));
  assert.deepEqual(oldAnswers(open(storage, "other", [sentence(1, "x/2/det y/3/nsubj z/0/root")], "/b").store), []);
  const { answers, store } = open(storage, "now", [ONE]);
  const [offer] = oldAnswers(store);
  assert.deepEqual([offer.isSamePage, offer.size, offer.missing, saved(answers)], [false, 2, 1, ""]);
  offer.take();
  assert.deepEqual(arcsIn(saved(answers)), { "1:2": "1/obj", "1:3": "1/obl" });
  assert.deepEqual([oldAnswers(store), answers.isUnsaved], [[], true]);
  const larger = open(storage, "larger", [ONE, sentence(7, "x/0/root")]);
  oldAnswers(larger.store)[0].take();
  assert.deepEqual(arcsIn(saved(larger.answers)), { "1:2": "1/obj", "1:3": "1/obl", "7:1": "0/root" });
  assert.deepEqual(oldAnswers(open(storage, "next", [ONE]).store), []);
});
