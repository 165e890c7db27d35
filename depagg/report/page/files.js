// Saving the answers to a file, and loading one.

/** @import { Block } from "./conllu.js" */
/** @import { Child } from "./dom.js" */
import { hasArc } from "./answers.js";
import { clashList } from "./clashes.js";
import { FileError, looksParsed, readBlocks, refuseBadHeads, writeCorrections } from "./conllu.js";
import { DATA, SCHEME, answers, rulesBrokenByAnswers, sentences, store } from "./data.js";
import { button, html, tell } from "./dom.js";
import { featuresFault, relationFault, tagFault } from "./labels.js";
import { Finder, join, saysAnything, withoutUnread } from "./loading.js";
import { arcName, named, ruleName, sentenceName } from "./reasons.js";
import { XPOS, isWordRow } from "./sentences.js";
import { counted, grouped } from "./text.js";

const ITEMS_LISTED = 20;

/** Returns a new name for each save: a browser would rename a second download, and the command be wrong. */
export function newFileName() {
  const local = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset());
  const stem = `${DATA.fileStem}-${local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}`;
  return `${answers.lastFile.startsWith(stem) ? `${answers.lastFile.replace(/\.conllu$/, "")}b` : stem}.conllu`;
}

/** @type {(name: string, text: string) => void} */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} command */
function commandBox(command) {
  const box = html("pre", { id: "command" }, command);
  const copy = button("Copy the command", null, async () => {
    getSelection()?.selectAllChildren(box);
    const copied = await navigator.clipboard?.writeText(command).then(
      () => true,
      () => false,
    );
    copy.textContent = copied ? "Copied" : "Selected: copy it with your keys";
  });
  copy.className = "primary";
  return [box, copy];
}

/**
 * Returns a warning with its cases, if there are any.
 * @type {(title: string, items: Child[]) => Child}
 */
function warning(title, items) {
  const listed = [
    ...items.slice(0, ITEMS_LISTED),
    ...(items.length > ITEMS_LISTED ? [`and ${grouped(items.length - ITEMS_LISTED)} more`] : []),
  ];
  return (
    items.length > 0 &&
    html(
      "div",
      { class: "why moved" },
      title,
      html(
        "ul",
        {},
        listed.map((item) => html("li", {}, item)),
      ),
    )
  );
}

/**
 * Returns what a person should know about the file that was just saved.
 * @param {string} text
 */
function saveWarnings(text) {
  const moved = text.match(/[\t|]Answer=Moved/g)?.length ?? 0;
  const entries = answers.written.map((word) => answers.entry(word));
  const takenBack = entries.filter(({ names, replaces }) => replaces.length && !names.length).length;
  const displaced = answers.displaced.map((word) => [
    `In ${sentenceName(word.sentence)}, `,
    named(word),
    " as ",
    arcName(word, answers.of(word)),
  ]);
  const broken = [...new Set(answers.words.map((word) => word.sentence))].flatMap(rulesBrokenByAnswers);
  /** @param {string} words */
  const note = (words) => html("p", { class: "why moved" }, words);
  return [
    answers.clashes.size > 0 &&
      note(
        `${counted(answers.clashes.size, "clash", "clashes")} not decided: the file has this page's answers, and not the loaded ones.`,
      ),
    warning("Not in the file, since later answers ruled them out:", displaced),
    takenBack > 0 && note(`The file takes back what earlier files say of ${counted(takenBack, "word")}.`),
    moved > 0 &&
      note(`The file also holds ${counted(moved, "arc")} that the page moved to keep a tree, marked as not checked.`),
    warning(
      "These answers break rules of UD:",
      broken.map((rule) => [`In ${sentenceName(rule.word.sentence)}, `, ruleName(rule)]),
    ),
  ];
}

export function save() {
  const text = writeCorrections(answers, store.page);
  if (!text) return tell("Nothing to save yet", html("p", {}, "Answer for a word first."));
  const { before, after, isPython, folder, namesFile } = DATA.next;
  const name = newFileName();
  const skips = answers.touched.filter((word) => answers.of(word).isSkipped).length;
  download(name, text);
  answers.markDownloaded(name);
  return tell(
    `Saved ${counted(answers.words.length, "answer")}${skips ? ` and ${counted(skips, "skip")}` : ""}`,
    saveWarnings(text),
    html(
      "p",
      {},
      html("code", {}, name),
      " is among your downloads. Move it to ",
      folder ? ["your corrections folder, ", html("code", {}, folder)] : "the folder where you ran depagg",
      ", and ",
      isPython && (namesFile ? "add it to the same call:" : "make the same call again."),
      !isPython && (folder ? "run this where you ran depagg:" : "run this there:"),
    ),
    namesFile ? commandBox(before + name + after) : !isPython && commandBox(before),
  );
}

/**
 * Returns the page's sentence for each of a file's that has one. Throws a FileError at any answer
 * that could not have been given here.
 * @param {Block[]} blocks
 */
function vet(blocks) {
  const finder = new Finder(sentences);
  return blocks.flatMap((block) => {
    const sentence = finder.find(block);
    refuseBadHeads(block, sentence?.oneRoot ?? false);
    block.words.forEach(({ line, answer }, place) => {
      const [upos, feats] = [answer.upos?.value, answer.feats?.value];
      const given = sentence?.words[place].given;
      const fault =
        relationFault(SCHEME, answer) ||
        (given && upos && upos !== given.upos && tagFault(SCHEME, upos)) ||
        (given && feats && feats !== given.feats && featuresFault(SCHEME, feats));
      if (fault) throw new FileError(line, fault.replace(/\.$/, ""));
    });
    return sentence ? [{ block, sentence }] : [];
  });
}

/** @type {(name: string, blocks: Block[], found: ReturnType<typeof vet>) => void} */
function takeIn(name, blocks, found) {
  const wasEmpty = !answers.written.length;
  const { added, agreed, outdated, replaced, clashes, offPage } = join(answers, blocks, name);
  if (wasEmpty) answers.markSaved(name);
  const unknown = blocks
    .flatMap(({ words }) => words)
    .filter(({ answer: { deprel } }) => deprel && !SCHEME.relations.includes(deprel));
  const otherXpos = found.flatMap(({ block, sentence }) =>
    sentence.rows.filter(isWordRow).filter((row, place) => !["_", row[XPOS]].includes(block.words[place].cells[XPOS])),
  );
  tell(
    `Loaded ${counted(added, "answer")}`,
    agreed > 0 && html("p", {}, `This page already had ${grouped(agreed)} more.`),
    replaced > 0 && html("p", {}, `The file is the later word on ${counted(replaced, "answer")} that this page had.`),
    outdated > 0 && html("p", {}, `Not loaded, since changed or taken back later: ${counted(outdated, "answer")}.`),
    offPage > 0 && html("p", {}, `Not on this page, but kept for the next save: ${counted(offPage, "sentence")}.`),
    otherXpos.length > 0 &&
      html("p", {}, `Not loaded, since the page does not edit it: the XPOS of ${counted(otherXpos.length, "word")}.`),
    warning(
      "No word on this page has these relations:",
      unknown.map(({ line, answer }) => [`line ${line}: `, html("bdi", {}, answer.deprel)]),
    ),
    clashes > 0 && clashList(),
  );
}

/** @param {File} file */
export async function load(file) {
  const name = html("bdi", {}, file.name);
  let blocks, found;
  try {
    blocks = readBlocks(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()));
    blocks = withoutUnread(blocks);
    found = vet(blocks);
  } catch (error) {
    const [cause, advice] =
      error instanceof FileError
        ? [error.message, "mend that line"]
        : ["it cannot be read as UTF-8", "save this one as UTF-8"];
    return tell(
      "Nothing was loaded",
      html("p", {}, name, `, ${cause}.`),
      html("p", {}, `Choose a CoNLL-U file that this page saved, or ${advice}.`),
    );
  }
  if (!blocks.some(saysAnything))
    return tell("Nothing was loaded", html("p", {}, name, " has no answer, or no sentence that is marked as read."));
  // Another annotator's part has no sentence of this page, but it names the same text.
  const isOfThisText = blocks.some(({ comments }) => DATA.text.includes(comments.get("depagg_corpus") ?? ""));
  if (!isOfThisText && !found.some(({ block }) => saysAnything(block))) {
    return tell(
      "Nothing was loaded",
      html("p", {}, name, " has no answer for any sentence on this page, and may be for another text."),
      html("p", {}, "Load it only if it is for this text, as another annotator's part is."),
      button("Load it", null, () => takeInUnlessParsed(file.name, blocks, found)),
    );
  }
  return takeInUnlessParsed(file.name, blocks, found);
}

/** @type {typeof takeIn} */
function takeInUnlessParsed(fileName, blocks, found) {
  const name = html("bdi", {}, fileName);
  const parsed = blocks.filter(looksParsed).flatMap(({ words }) => words.filter(({ answer }) => hasArc(answer)));
  if (!parsed.length) return takeIn(fileName, blocks, found);
  return tell(
    "Nothing was loaded",
    html("p", {}, name, " looks like a parse, not like answers: it has whole trees, and no page saved it."),
    html("p", {}, "Load it only if a person checked every arc in it."),
    button(`Load ${counted(parsed.length, "arc")} as checked`, null, () => takeIn(fileName, blocks, found)),
  );
}
