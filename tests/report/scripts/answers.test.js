import assert from "node:assert/strict";
import { test } from "node:test";

import { looksParsed, readBlocks } from "../../../depagg/report/page/conllu.js";
import { decide, rivalsOf } from "../../../depagg/report/page/loading.js";
import { anonymous, arcsIn, download, give, heads, load, page, rowsIn, saved, sentence } from "./support.js";

const ONE = sentence(1, "a/0/root b/1/obj c/2/nmod d/1/obl");
const TWO = sentence(2, "e/2/nsubj f/0/root");

/** Returns the file of an annotator who gave these arcs, each as [sentence, ID, head, relation]. */
function fileOf(arcs, sentences = [ONE, TWO], isTreebank = false) {
  const answers = page(...sentences);
  for (const arc of arcs) give(answers, ...arc);
  return saved(answers, isTreebank);
}

test("clearing an answer restores the one that it displaced", () => {
  for (const [first, second] of [
    [
      [3, 2],
      [2, 3],
    ],
    [
      [1, 0],
      [4, 0],
    ],
  ]) {
    const answers = page(ONE);
    give(answers, 1, ...first);
    const before = saved(answers);
    give(answers, 1, ...second);
    assert.deepEqual(Object.keys(arcsIn(saved(answers))), [`1:${second[0]}`]);
    answers.withdraw(answers.wordAt(1, second[0]));
    assert.equal(saved(answers), before);
  }
});

test("only edited tags are marked, and an emptied one too", () => {
  const answers = page(ONE);
  const [a, b] = answers.onPage[0].words;
  answers.editTags(a, { upos: "VERB", lemma: "a", feats: "_" });
  answers.editTags(b, { upos: "X", lemma: "be", feats: "A=B" });
  answers.editTags(b, { upos: "X", lemma: "b", feats: "A=B" });
  assert.equal(rowsIn(saved(answers))["1:1"].join(" "), "1 a _ VERB _ _ _ _ _ Edited=Feats,Upos");
  assert.equal(rowsIn(saved(answers))["1:2"].join(" "), "2 b _ _ _ _ _ _ _ _");
  answers.confirm(a.sentence);
  assert.equal(rowsIn(saved(answers))["1:1"].join(" "), "1 a a VERB _ _ 0 root _ Edited=Feats,Upos");
  assert.equal(rowsIn(saved(answers))["1:2"].join(" "), "2 b b X _ A=B 1 obj _ _");
});

test("a file with edits, skips and moved arcs is saved again byte for byte, by any page", () => {
  const answers = page(ONE, TWO);
  give(answers, 1, 4, 0);
  answers.skip([answers.wordAt(1, 3)]);
  answers.editTags(answers.wordAt(2, 1), { upos: "PRON", lemma: "_", feats: "A=B" });
  answers.confirm(answers.onPage[1]);
  const text = saved(answers, true);
  assert.deepEqual([rowsIn(text)["1:1"][9], rowsIn(text)["1:3"][9]], ["Answer=Moved", "Answer=Skipped"]);
  for (const other of [page(ONE, TWO), page(ONE), page(TWO)]) {
    load(other, text);
    assert.equal(anonymous(saved(other, true)), anonymous(text));
  }
});

test("an arc that a page moved yields to a real answer, without a clash", () => {
  const answers = page(ONE);
  give(answers, 1, 3, 4, "amod");
  load(answers, fileOf([[1, 2, 3]], [ONE], true));
  assert.equal(answers.clashes.size, 0);
  assert.deepEqual(arcsIn(saved(answers)), { "1:2": "3/dep", "1:3": "4/amod" });
});

test("an arc checked before the page is not saved again, where it would overrule a colleague", () => {
  assert.deepEqual(arcsIn(fileOf([[1, 1, 2]], [sentence(1, "a/2/obj b/0/root c/2/obl/!")])), { "1:1": "2/dep" });
});

for (const [kind, mine, theirs] of [
  ["arc", [3, 2, "nmod"], [3, 2, "amod"]],
  ["cycle", [3, 2, "nmod"], [2, 3, "amod"]],
  ["roots", [1, 0, "root"], [4, 0, "root"]],
]) {
  for (const where of ["on", "off"]) {
    test(`a clash of kind ${kind}, ${where} the page, waits for a choice and can go either way`, () => {
      const answers = where === "on" ? page(ONE, TWO) : page(TWO);
      const expected = ([id, head, deprel]) => ({ [`1:${id}`]: `${head}/${deprel}`, "2:1": "2/dep" });
      load(answers, fileOf([[1, ...mine]]));
      for (let times = 0; times < 2; times++)
        load(
          answers,
          fileOf([
            [1, ...theirs],
            [2, 1, 2],
          ]),
        );
      assert.deepEqual(
        [...answers.clashes.values()].map((clash) => rivalsOf(answers, clash).kind),
        [kind],
      );
      assert.deepEqual(arcsIn(saved(answers)), expected(mine));
      decide(answers, [...answers.clashes.keys()], true);
      assert.deepEqual(arcsIn(saved(answers)), expected(theirs));
      answers.undo();
      decide(answers, [...answers.clashes.keys()], false);
      assert.deepEqual([arcsIn(saved(answers)), answers.clashes.size], [expected(mine), 0]);
    });
  }
}

test("tags clash one by one, and the rest of the word is loaded", () => {
  const [mine, theirs] = [page(TWO), page(TWO)];
  mine.editTags(mine.wordAt(2, 1), { upos: "NOUN", lemma: "e", feats: "A=B" });
  theirs.editTags(theirs.wordAt(2, 1), { upos: "PRON", lemma: "E", feats: "A=B" });
  const { added, clashes } = load(mine, saved(theirs));
  assert.deepEqual([added, clashes], [1, 1]);
  assert.deepEqual(mine.wordAt(2, 1).tags, { upos: "NOUN", lemma: "E", feats: "A=B" });
});

test("a loaded answer clashes with an arc checked earlier, and with its own file's other copy", () => {
  const checked = page(sentence(2, "e/2/nsubj/! f/0/root"));
  assert.equal(load(checked, fileOf([[2, 1, 2, "obj"]])).clashes, 1);
  assert.deepEqual(heads(checked, 2), [2, 0]);
  assert.equal(load(page(TWO), fileOf([[2, 1, 2, "obj"]]) + fileOf([[2, 1, 2, "obl"]])).clashes, 1);
});

test("an answer for one copy of a sentence does not land on another", () => {
  const answers = page(TWO);
  const text = fileOf([[9, 1, 2]], [sentence(9, "e/2/nsubj f/0/root")]);
  for (const each of [text, text.replace(/# sentence_number.*\n/, "")]) load(answers, each);
  assert.deepEqual(arcsIn(saved(answers)), { "9:1": "2/dep" });
});

test("whole trees are taken for answers only if a page saved them", () => {
  const parse = `${TWO.rows.join("\n")}\n`;
  const answers = page(TWO);
  answers.confirm(answers.onPage[0]);
  const oldPage = `# sentence_number = 2\n1\te\t_\t_\t_\t_\t2\tobj\t_\t_\n2\tf\t_\t_\t_\t_\t0\troot\t_\t_\n`;
  const texts = [parse, `# sentence_number = 2\n${parse}`, saved(answers), oldPage, parse.replace("0\troot", "_\t_")];
  assert.deepEqual(
    texts.map((text) => looksParsed(readBlocks(text)[0])),
    [true, true, false, false, false],
  );
});

test("an answer that is taken back after a save makes another save due, and no Load brings it back", () => {
  const answers = page(ONE);
  give(answers, 1, 2, 1);
  const first = download(answers);
  answers.undo();
  assert.deepEqual([answers.isUnsaved, load(answers, first).outdated], [true, 1]);
  const second = download(answers);
  assert.equal(answers.isUnsaved, false);
  for (const files of [
    [first, second],
    [second, first],
  ]) {
    const other = page(ONE);
    for (const file of files) load(other, file);
    assert.deepEqual(arcsIn(saved(other)), {});
  }
});

test("confirmed empty features clash with a colleague's, unless the page has no features at all", () => {
  const bare = { ...TWO, rows: TWO.rows.map((row) => row.replace("A=B", "_")) };
  for (const [sentences, clashes] of [
    [[ONE, bare], 1],
    [[bare], 0],
  ]) {
    const [mine, theirs] = [page(...sentences), page(...sentences)];
    mine.confirm(mine.sentences.get(2));
    theirs.editTags(theirs.wordAt(2, 1), { upos: "X", lemma: "e", feats: "C=D" });
    assert.equal(load(theirs, saved(mine)).clashes, clashes);
  }
});

test("a confirmed tag that is edited and typed back is confirmed still", () => {
  const answers = page(TWO);
  const word = answers.wordAt(2, 1);
  answers.confirm(word.sentence);
  for (const feats of ["C=D", "A=B"]) answers.editTags(word, { ...word.tags, feats });
  assert.equal(rowsIn(saved(answers))["2:1"].join(" "), "1 e e X _ A=B 2 nsubj _ _");
});
