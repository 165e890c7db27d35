// Reads a page's data, and prints the [word ID, rule] that each of its sentences breaks.

import { readFileSync } from "node:fs";

import { brokenRules } from "../../../depagg/report/page/rules.js";
import { readSentences } from "../../../depagg/report/page/sentences.js";

const { rules, sentences } = JSON.parse(readFileSync(0, "utf8"));
const broken = readSentences(sentences).map((sentence) => brokenRules(rules, sentence));
console.log(
  JSON.stringify(broken.map((own) => own.map(({ word, name, description }) => [word.id, name, description]))),
);
