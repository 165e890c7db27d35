import assert from "node:assert/strict";
import { test } from "node:test";

import { oldAnswers } from "../../../depagg/report/page/legacy.js";
import { Store } from "../../../depagg/report/page/storage.js";
import { FakeStorage, anonymous, arcsIn, download, give, load, page, saved, sentence } from "./support.js";

const ONE = sentence(1, "a/0/root b/1/obj c/2/nmod");
const TWO = sentence(2, "e/2/nsubj f/0/root");
const THREE = sentence(3, "g/0/root h/1/obj");

function open(storage, key, sentences, more = {}) {
  const answers = page(...sentences);
  const usual = { key, oldKey: key, path: "/page.html", text: ["text"], part: "1/1", isTreebank: false };
  const store = new Store(() => storage, answers, { ...usual, ...more });
  return { answers, store, ...store.inherit() };
}

test("a rewritten page keeps what was answered after the save, on its sentences or not", () => {
  const storage = new FakeStorage();
  const { answers } = open(storage, "old", [ONE, TWO, THREE]);
  give(answers, 1, 2, 1, "obj");
  give(answers, 1, 3, 1, "obl");
  give(answers, 3, 2, 1);
  download(answers, "first.conllu");
  give(answers, 1, 3, 1, "advmod");
  give(answers, 2, 1, 2);
  const merged = [sentence(1, "a/0/root b/1/obj/! c/1/obl/!")];
  assert.deepEqual(open(storage, "part", merged, { path: "/part.html", part: "2/2" }).inherited, []);
  assert.deepEqual(open(storage, "new", merged, { path: "/other.html", text: ["more", "text"] }).inherited, [
    { unsaved: 2, unmerged: 0, contested: 0, withdrawn: 0, lastFile: "first.conllu" },
  ]);
  const reloaded = open(storage, "new", merged, { path: "/other.html", text: ["more", "text"] });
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
  assert.deepEqual(
    [anonymous(saved(answers)), answers.isUnsaved, inherited[0].unmerged],
    [anonymous(saved(old)), false, 1],
  );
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

test("unsaved answers stay out of another text at the same path, and wait for their own", () => {
  const storage = new FakeStorage();
  give(open(storage, "first", [ONE]).answers, 1, 2, 1);
  for (const key of ["b", "c", "d"]) {
    const { answers, strays } = open(storage, key, [sentence(1, "x/0/root y/1/obj z/2/nmod")], { text: ["other"] });
    assert.deepEqual([answers.words, strays.map(({ size }) => size)], [[], [1]]);
    answers.skip([answers.wordAt(1, 3)]);
    download(answers);
  }
  assert.deepEqual(arcsIn(saved(open(storage, "again", [TWO]).answers)), { "1:2": "1/dep" });
});

test("where the text was changed, its sentences keep their unsaved answers and the rest are offered once", () => {
  const storage = new FakeStorage();
  const old = open(storage, "old", [ONE, TWO]).answers;
  give(old, 1, 2, 1);
  give(old, 2, 1, 2);
  const { answers, strays } = open(storage, "new", [ONE], { text: ["mended"] });
  assert.deepEqual([arcsIn(saved(answers)), arcsIn(strays[0].file)], [{ "1:2": "1/dep" }, { "2:1": "2/dep" }]);
  strays[0].take();
  assert.deepEqual(arcsIn(saved(answers)), arcsIn(saved(old)));
  assert.deepEqual(open(storage, "new", [ONE], { text: ["mended"] }).strays, []);
});

test("a treebank's new page has the unsaved answers, and not those that were saved", () => {
  const storage = new FakeStorage();
  const old = open(storage, "old", [ONE, TWO], { isTreebank: true }).answers;
  give(old, 1, 2, 1, "iobj");
  download(old);
  give(old, 2, 1, 2);
  const { answers, inherited } = open(storage, "new", [ONE, TWO], { isTreebank: true });
  assert.deepEqual([arcsIn(saved(answers)), inherited[0].unmerged], [{ "2:1": "2/dep" }, 1]);
});

test("a treebank's new page leaves out what a file has, even beside an unsaved answer", () => {
  const [storage, colleague] = [new FakeStorage(), page(TWO)];
  give(open(storage, "first", [ONE], { isTreebank: true }).answers, 1, 2, 1, "iobj");
  const old = open(storage, "second", [ONE, TWO], { isTreebank: true }).answers;
  give(old, 1, 3, 1, "obl");
  download(old);
  for (const word of [old.wordAt(1, 2), old.wordAt(1, 3)]) old.editTags(word, { ...word.tags, lemma: "typed" });
  give(colleague, 2, 1, 2);
  load(old, saved(colleague));
  const file = saved(open(storage, "third", [ONE, TWO], { isTreebank: true }).answers);
  assert.deepEqual([arcsIn(file), file.match(/typed/g).length], [{}, 2]);
});

test("a saved answer whose file was left out of the merge does not displace one that was given to it", () => {
  const storage = new FakeStorage();
  const old = open(storage, "old", [ONE]).answers;
  give(old, 1, 2, 3);
  download(old);
  const { answers } = open(storage, "new", [sentence(1, "a/0/root b/1/obj c/2/nmod/!")]);
  assert.deepEqual([answers.clashes.size, saved(answers), answers.canUndo], [1, "", false]);
});

test("what was taken back, and a clash that waits, come along to the next page", () => {
  const [storage, colleague] = [new FakeStorage(), page(TWO)];
  const old = open(storage, "old", [ONE, TWO]).answers;
  give(old, 2, 1, 2, "obj");
  give(old, 1, 2, 1);
  const first = download(old);
  old.undo();
  give(colleague, 2, 1, 2, "obl");
  load(old, saved(colleague));
  const { answers } = open(storage, "new", [TWO]);
  assert.deepEqual([answers.isUnsaved, answers.clashes.size], [true, 1]);
  assert.equal(load(answers, first).outdated, 1);
});

test("going back to the earlier page shows its handed answers as unsaved again", () => {
  const storage = new FakeStorage();
  give(open(storage, "old", [ONE]).answers, 1, 2, 1);
  open(storage, "new", [TWO]);
  const { answers } = open(storage, "old", [ONE]);
  assert.deepEqual([arcsIn(saved(answers)), answers.isUnsaved], [{ "1:2": "1/dep" }, true]);
});

test("a record of 0.3.0 is taken by a page that has one of its sentences, and by no other text", () => {
  const file = (number, rows) => `# sentence_number = ${number}\n# depagg_answers = 2\n${rows.join("\n")}\n\n`;
  const handover = { unsaved: file(1, ONE.rows) + file(2, TWO.rows), saved: "", contested: 0, withdrawn: 0 };
  const log = [{ changes: [[1, 2, { head: 1, deprel: "obj" }]] }];
  const record = JSON.stringify({ log, saved: {}, lastFile: "", path: "/page.html", handover });
  for (const [key, sentences, arcs] of [
    ["other", [THREE], 0],
    ["new", [ONE], 5],
    ["then", [ONE, TWO], 5],
  ]) {
    const storage = new FakeStorage();
    storage.setItem("depagg-2:then", record);
    for (let times = 0; times < 2; times++) {
      const { answers, strays } = open(storage, key, sentences);
      const found = [Object.keys(arcsIn(saved(answers))).length, answers.isUnsaved, strays.length];
      assert.deepEqual(found, [arcs, arcs > 0, Number(arcs === 0)], key);
    }
  }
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
  assert.deepEqual(
    oldAnswers(open(storage, "other", [sentence(1, "x/2/det y/3/nsubj z/0/root")], { path: "/b" }).store),
    [],
  );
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
