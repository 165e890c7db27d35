// The list of clashes between a loaded file and the page, for the person to decide.

/** @import { Answer, Clash } from "./answers.js" */
/** @import { Child } from "./dom.js" */
/** @import { Word } from "./sentences.js" */
import { answers } from "./data.js";
import { button, html, joined, restCounter, setChildren } from "./dom.js";
import { decide, rivalsOf } from "./loading.js";
import { arcName, headName, sentenceName } from "./reasons.js";
import { TAGS } from "./sentences.js";
import { counted, grouped, shorten } from "./text.js";

const ROWS_AT_ONCE = 100;
const WORDS_AROUND = 25;
const TAG_TITLES = { upos: "UPOS", lemma: "lemma", feats: "features" };
const TOGETHER = { cycle: "Together they make a cycle.", roots: "Together they make two roots.", arc: "", tag: "" };

/** @type {(word: Word, answer: Answer) => Child} */
function answerName(word, answer) {
  const tag = TAGS.find(({ name }) => answer[name])?.name;
  const [name, value] = [headName(word.sentence, word.id), tag && answer[tag]?.value];
  if (!tag) return [name, " is ", arcName(word, answer)];
  return [
    name,
    value === "_" ? ` has no ${TAG_TITLES[tag]}` : [` has the ${TAG_TITLES[tag]} `, html("bdi", {}, value)],
  ];
}

/**
 * Returns what the page has against a clash, and why.
 * @type {(clash: Clash) => [Child, string]}
 */
function ownSide(clash) {
  const rivals = rivalsOf(answers, clash);
  if (!rivals) return ["leave the word as it is", "Nothing contradicts it any more."];
  const names = rivals.words.map((word, at) => answerName(word, rivals.answers[at]));
  return [joined(names, "; "), TOGETHER[rivals.kind]];
}

/** @type {(clash: Clash, choose: (forFile: boolean) => void) => Child} */
function clashItem(clash, choose) {
  const word = answers.wordAt(clash.key, clash.id);
  const [own, why] = ownSide(clash);
  const { sentence } = word;
  const near = sentence.words.slice(Math.max(0, word.id - 1 - WORDS_AROUND), word.id + WORDS_AROUND);
  const text = near.map((each) => html(each === word ? "mark" : "span", {}, shorten(each.form, 40)));
  /** @type {(forFile: boolean, source: Child, answer: Child) => Child} */
  const side = (forFile, source, answer) =>
    html(
      "button",
      { type: "button", class: forFile ? "theirs" : "mine", click: () => choose(forFile) },
      html("span", { class: "note" }, source),
      answer,
    );
  return html(
    "li",
    {},
    html(
      "p",
      { dir: sentence.dir },
      near[0].id > 1 && "… ",
      joined(text, " "),
      word.id + WORDS_AROUND < sentence.words.length && " …",
    ),
    html("p", { class: "note" }, `In ${sentenceName(sentence)}. ${why}`),
    side(false, "Keep this page's", own),
    side(true, ["Take from ", html("bdi", {}, clash.file)], answerName(word, clash.theirs)),
  );
}

/** Returns the waiting clashes, as an element that keeps itself up to date as they are decided. */
export function clashList() {
  const node = html("div", { id: "clashes", tabindex: -1 });
  /** @type {(numbers: number[], forFile: boolean) => void} */
  const choose = (numbers, forFile) => {
    decide(
      answers,
      numbers.filter((number) => answers.clashes.has(number)),
      forFile,
    );
    draw();
    node.focus({ preventScroll: true });
  };
  const draw = () => {
    const waiting = [...answers.clashes];
    const all = waiting.map(([number]) => number);
    if (!all.length) return setChildren(node, html("p", {}, "Every clash is decided."));
    const items = waiting
      .slice(0, ROWS_AT_ONCE)
      .map(([number, clash]) => clashItem(clash, (forFile) => choose([number], forFile)));
    const list = html("div", { class: "scroll" }, html("ol", {}, items));
    const unlisted = all.length - items.length;
    list.append(restCounter(list, "li", (count) => counted(count + unlisted, "more clash", "more clashes")).node);
    return setChildren(
      node,
      html(
        "p",
        {},
        html("strong", {}, counted(all.length, "clash", "clashes")),
        " to decide. Until you do, this page's answer stands.",
      ),
      list,
      all.length > ROWS_AT_ONCE &&
        html("p", { class: "note" }, `${grouped(all.length - ROWS_AT_ONCE)} more follow as you decide these.`),
      all.length > 1 && [
        button("Keep all of this page's", null, () => choose(all, false)),
        " ",
        button("Take all of the loaded", null, () => choose(all, true)),
      ],
    );
  };
  draw();
  return node;
}
