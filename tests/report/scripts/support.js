// Pages without a browser, and an independent reader of their files.

import { Answers } from "../../../depagg/report/page/answers.js";
import { readBlocks, writeCorrections } from "../../../depagg/report/page/conllu.js";
import { join } from "../../../depagg/report/page/loading.js";
import { readSentences } from "../../../depagg/report/page/sentences.js";

/** Returns a sentence's data from "She/2/nsubj saw/0/root". A last "/!" marks an arc checked earlier. */
export function sentence(number, written, more = {}) {
  const cells = written.split(" ").map((word) => word.split("/"));
  return {
    number,
    id: `s${number}`,
    text: cells.map(([form]) => form).join(" "),
    confidence: 0.5,
    oneRoot: true,
    rows: cells.map(([form, head, deprel], at) =>
      [at + 1, form, form, "X", "_", "A=B", head, deprel, "_", "_"].join("\t"),
    ),
    words: cells.map(([form, head, deprel, mark]) => [
      form,
      "X",
      +head,
      deprel,
      0.5,
      [[+head, deprel, 0.5, [0]]],
      mark ? "both" : "",
      [],
      [],
    ]),
    ...more,
  };
}

export const page = (...sentences) => new Answers(readSentences(sentences));

export const give = (answers, key, id, head, deprel = head ? "dep" : "root") =>
  answers.give(answers.wordAt(key, id), { head, deprel });

export const saved = (answers, isTreebank = false) =>
  writeCorrections(answers, { isTreebank, text: ["text"] }, undefined, new Date(0));

/** Saves as the button does. */
export function download(answers, file = "saved.conllu") {
  const text = saved(answers);
  answers.markDownloaded(file);
  return text;
}

/** Returns a file without the comments that differ from one page to the next. */
export const anonymous = (text) => text.replace(/# depagg_page.*\n/g, "");

export const load = (answers, text) => join(answers, readBlocks(text), "theirs.conllu");

export const heads = (answers, key) => answers.sentences.get(key).words.map((word) => word.head);

/** Returns a file's rows, as {"sentence number:word ID": cells}. */
export function rowsIn(text) {
  const rows = text.split("\n\n").flatMap((block) => {
    const number = block.match(/sentence_number = (\d+)/)?.[1];
    return block
      .split("\n")
      .flatMap((line) => (/^\d/.test(line) ? [[`${number}:${line.split("\t")[0]}`, line.split("\t")]] : []));
  });
  return Object.fromEntries(rows);
}

/** Returns a file's real arcs, as {"sentence number:word ID": "head/deprel"}. */
export function arcsIn(text) {
  const real = Object.entries(rowsIn(text)).filter(
    ([, cells]) => cells[6] !== "_" && !cells[9].includes("Answer=Moved"),
  );
  return Object.fromEntries(real.map(([place, cells]) => [place, `${cells[6]}/${cells[7]}`]));
}

export function isTree(all) {
  const reachesRoot = (id) => all.reduce((at) => at && all[at - 1], id) === 0;
  return all.filter((head) => head === 0).length === 1 && all.every((_, at) => reachesRoot(at + 1));
}

/** Returns a seeded function that gives whole numbers below its argument. */
export function random(seed) {
  let state = (seed * 7919 + 1) % 2147483647;
  return (below) => (state = (state * 48271) % 2147483647) % below;
}

export class FakeStorage {
  items = new Map();
  quota = Infinity;

  get length() {
    return this.items.size;
  }

  key = (place) => [...this.items.keys()][place];
  getItem = (key) => this.items.get(key) ?? null;
  removeItem = (key) => this.items.delete(key);

  setItem(key, value) {
    if (value.length > this.quota) throw new Error("the quota is exceeded");
    this.items.set(key, value);
  }
}
