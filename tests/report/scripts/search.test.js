import assert from "node:assert/strict";
import { test } from "node:test";

import { search } from "../../../depagg/report/page/search.js";
import { readSentences } from "../../../depagg/report/page/sentences.js";
import { sentence } from "./support.js";

/** Returns "kind: marked words" for each match. In a line, "+" joins words that no space parts. */
function found(query, ...lines) {
  const data = lines.map((line, at) => {
    const words = line.split(/[ +]/).map((word) => (word.includes("/") ? word : `${word}/0/dep`));
    return sentence(at + 1, words.join(" "), { text: line.replace(/\+|\/\S+/g, "") });
  });
  return search(readSentences(data), query).map(
    ({ kind, words }) => `${kind}: ${words.map((word) => word.form).join(" ")}`,
  );
}

test("a phrase needs its spaces, and a word has none", () => {
  const lines = ["walk along it", "a long walk", "a longer one"];
  assert.deepEqual(found("a long", ...lines), ["word: a long", "part: a longer"]);
  assert.deepEqual(found("along", ...lines, "a long way along"), ["word: along", "word: along"]);
  assert.deepEqual(found("za to", "zato", "za to", "z a to"), ["word: za to"]);
});

test("words that are written together are found with or without a space", () => {
  for (const query of ["don't go", "do n't go"]) assert.deepEqual(found(query, "I do+n't go"), ["word: do n't go"]);
});

test("a multiword token is found in a phrase, as are its words", () => {
  const data = sentence(1, "zu/3/case dem/3/det Haus/0/root", { text: "zum Haus" });
  data.rows.unshift("1-2\tzum\t_\t_\t_\t_\t_\t_\t_\t_");
  for (const query of ["zum Haus", "zu dem haus"]) {
    assert.deepEqual(
      search(readSentences([data]), query).map(({ kind, words }) => [kind, words.length]),
      [["word", 3]],
    );
  }
});

test("a typed relation finds its words and its subtypes, after any word that is so spelt", () => {
  assert.deepEqual(found("Case", "in/0/case it", "that case", "of/0/case:gen", "cases/0/obj"), [
    "word: case",
    "relation: in",
    "relation: of",
    "part: cases",
  ]);
  assert.deepEqual(found("nsubj:pass", "a/0/nsubj", "b/0/nsubj:pass"), ["relation: b"]);
});

test("letters that are commonly typed without their marks match loosely, both ways", () => {
  for (const [bare, marked] of [
    ["еще", "ещё"],
    ["الى", "إلى"],
    ["امن", "آمن"],
    ["علي", "على"],
    ["lodz", "Łódź"],
    ["strasse", "Straße"],
  ]) {
    assert.deepEqual(found(bare, marked, bare), [`word: ${bare}`, `loose: ${marked}`]);
    assert.deepEqual(found(marked, bare), [`loose: ${bare}`]);
  }
});
