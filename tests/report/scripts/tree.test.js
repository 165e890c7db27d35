import assert from "node:assert/strict";
import { test } from "node:test";

import { give, heads, isTree, page, random, sentence } from "./support.js";

const CHAIN = "a/0/root b/1/obj c/2/nmod d/3/nmod";
const states = (answers) => answers.onPage[0].words.map((word) => word.state);

test("a second root moves the first under it", () => {
  const answers = page(sentence(1, CHAIN));
  give(answers, 1, 3, 0);
  assert.deepEqual(heads(answers, 1), [3, 1, 0, 3]);
  assert.deepEqual(states(answers), ["moved", "", "answered", ""]);
});

test("a cycle is broken by the likeliest arc that a parser proposed", () => {
  const data = sentence(1, CHAIN);
  data.words[2][5].push([1, "obl", 0.1, [1]]);
  data.words[3][5].push([1, "advcl", 0.3, [2]]);
  const answers = page(data);
  give(answers, 1, 2, 4);
  assert.deepEqual(heads(answers, 1), [0, 4, 2, 1]);
  assert.equal(answers.wordAt(1, 4).deprel, "advcl");
});

test("an unchecked word gives way before one that was checked earlier", () => {
  const answers = page(sentence(1, "a/0/root b/1/obj c/2/nmod/! d/3/nmod"));
  give(answers, 1, 2, 4);
  assert.deepEqual(states(answers), ["", "answered", "", "moved"]);
});

test("an answer stands again when the one that displaced it is displaced in turn", () => {
  const answers = page(sentence(1, CHAIN));
  give(answers, 1, 3, 2);
  give(answers, 1, 2, 3);
  assert.deepEqual(answers.displaced, [answers.wordAt(1, 3)]);
  give(answers, 1, 2, 1);
  assert.deepEqual(answers.displaced, []);
  assert.deepEqual(heads(answers, 1), [0, 1, 2, 3]);
});

test("any answers leave a tree, in which only those that newer ones rule out have moved", () => {
  for (let seed = 0; seed < 200; seed++) {
    const next = random(seed);
    const words = Array.from(
      { length: 6 },
      (_, at) => `w/${at && 1 + next(at)}/${at ? "dep" : "root"}${next(4) ? "" : "/!"}`,
    );
    const answers = page(sentence(1, words.join(" ")));
    let given = [];
    for (let step = 0; step < 12; step++) {
      const [id, head] = [1 + next(6), next(7)];
      if (id === head) continue;
      give(answers, 1, id, head);
      given = [[id, head], ...given.filter(([other]) => other !== id)];
      // Arcs fit together if hanging all other words from one root can make a tree of them.
      const fit = (arcs) =>
        [1, 2, 3, 4, 5, 6].some((root) =>
          isTree(words.map((_, at) => new Map(arcs).get(at + 1) ?? (at + 1 === root ? 0 : root))),
        );
      const standing = given.reduce((kept, arc) => (fit([...kept, arc]) ? [...kept, arc] : kept), []);
      const answered = answers.onPage[0].words.filter((word) => word.state === "answered");
      assert.ok(isTree(heads(answers, 1)), `seed ${seed}`);
      assert.deepEqual(
        answered.map((word) => [word.id, word.head]),
        standing.sort(),
        `seed ${seed}`,
      );
    }
  }
});
