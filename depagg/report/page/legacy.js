// The answers that pages of releases 0.2.0 and 0.3.0 left in the browser's storage.
// Those of 0.2.0 name sentences by number alone, under a hash of that page's sentences. So they are
// taken unasked only by a page with the same hash, and offered by one whose arcs they fit.

/** @import { Answer, Answers } from "./answers.js" */
/** @import { Block } from "./conllu.js" */
/** @import { Store, Stored } from "./storage.js" */
import { readBlocks, readRow } from "./conllu.js";
import { Finder, join } from "./loading.js";
import { isWordRow, sameArc } from "./sentences.js";

const PREFIX = "depagg:";
const PREFIX_030 = "depagg-2:";
const TAKEN = "depagg-taken:";

/**
 * @typedef {{arcs?: [number, number, number | null, string | null][], skips?: [number, number][], elsewhere?: string[]}} OldStep
 * @typedef {{log: OldStep[], saved: string}} OldRecord
 * @typedef {{isSamePage: boolean, size: number, missing: number, take: () => void, dismiss: () => void}} Offer
 */

/**
 * Returns each word's last answer or skip.
 * @param {OldStep[]} log
 */
function finalAnswers(log) {
  /** @type {Map<string, {number: number, id: number, answer: Answer}>} */
  const last = new Map();
  for (const { arcs = [], skips = [] } of log) {
    for (const [number, id, head, deprel] of arcs) {
      last.set(`${number}:${id}`, { number, id, answer: { head: head ?? undefined, deprel: deprel ?? undefined } });
    }
    for (const [number, id] of skips) {
      last.set(`${number}:${id}`, { number, id, answer: { ...last.get(`${number}:${id}`)?.answer, isSkipped: true } });
    }
  }
  return [...last.values()];
}

/** @type {(answers: Answers, found: ReturnType<typeof finalAnswers>) => Block[]} */
function asBlocks(answers, found) {
  /** @type {Map<number, Block>} */
  const blocks = new Map();
  for (const { number, id, answer } of found) {
    const { rows } = answers.wordAt(number, id).sentence;
    const words =
      blocks.get(number)?.words ?? rows.filter(isWordRow).map((cells) => ({ ...readRow(cells, 0), answer: {} }));
    words[id - 1].answer = answer;
    blocks.set(number, { comments: new Map([["sentence_number", `${number}`]]), rows, words });
  }
  return [...blocks.values()];
}

/** @type {(store: Store, key: string, record: OldRecord) => Offer | null} */
function offerOf(store, key, { log, saved }) {
  const { answers } = store;
  const all = finalAnswers(log);
  const onPage = all.filter(({ number }) => answers.sentences.has(number));
  const size = (/** @type {number} */ number) => answers.wordAt(number, 1).sentence.words.length;
  const fitting = onPage.filter(({ number, id, answer }) => Math.max(id, answer.head ?? 0) <= size(number));
  /** @type {(found: typeof all) => typeof all} */
  const answered = (found) => found.filter(({ answer }) => answer.head !== undefined || answer.deprel);
  const open = answered(fitting).filter(({ number, id }) => answers.wordAt(number, id).checked !== "both");
  const proposed = answered(fitting).filter(({ number, id, answer }) => {
    const { given, candidates } = answers.wordAt(number, id);
    return [given, ...candidates].some((arc) => sameArc(arc, answer));
  });
  const isSaved = answered(all).every(({ number, id, answer: { head = null, deprel = null } }) =>
    saved.includes(JSON.stringify([number, id, { head, deprel }])),
  );
  const isSamePage = key === PREFIX + store.page.oldKey;
  // Most answers take a proposed arc, and hardly any would in another text.
  const fits = proposed.length > 0 && 3 * proposed.length >= answered(onPage).length;
  if (!isSamePage && !(fits && (open.length || !isSaved))) return null;
  const missing = answered(all).length - answered(fitting).length;
  const dismiss = () => void store.write(TAKEN + key, log.length);
  const take = () => {
    const elsewhere = readBlocks(log.flatMap((step) => step.elsewhere ?? []).join("\n\n"));
    const wasEmpty = !answers.touched.length;
    join(answers, [...asBlocks(answers, fitting), ...elsewhere], "the page of depagg 0.2.0", { isLater: isSamePage });
    if (wasEmpty && isSaved) answers.markSaved("");
    // Those for other sentences stay on offer, for a page that has them.
    if (store.isWorking) store.write(TAKEN + key, missing ? store.page.oldKey : log.length);
  };
  return {
    isSamePage,
    size: answered(fitting).length,
    missing,
    take,
    dismiss,
  };
}

/**
 * Returns the stored answers of 0.2.0 that may be for this page's text. The old records stay.
 * @param {Store} store
 */
export function oldAnswers(store) {
  const taken = new Map(store.entries(TAKEN));
  return store
    .entries(PREFIX)
    .filter(
      ([key, record]) =>
        record?.log?.length && ![record.log.length, store.page.oldKey].includes(taken.get(TAKEN + key)),
    )
    .flatMap(([key, record]) => offerOf(store, key, record) ?? []);
}

/**
 * Returns the records of 0.3.0 in today's form. They name a path and no text, so one counts as this
 * text's if this page has a sentence that it answers. The very same page gets its steps back too.
 * @type {(store: Store) => [string, Stored][]}
 */
export function recordsOf030(store) {
  const { answers, page } = store;
  const isUnused = !store.entries(store.key).length;
  return store.entries(PREFIX_030).map(([key, record]) => {
    const isSamePage = key === PREFIX_030 + page.oldKey;
    if (isSamePage && isUnused && !record.isHandedOn) {
      const offPage = record.log.flatMap((/** @type {{sentences?: []}} */ step) => step.sentences ?? []);
      answers.restore({ ...answers.state, log: record.log, offPage });
      join(answers, readBlocks(record.handover?.saved ?? ""), record.lastFile, { isLater: true });
      answers.markSaved(record.lastFile, record.handover ? answers.written : []);
    }
    const finder = new Finder(answers.onPage);
    const blocks =
      record.path === page.path ? readBlocks(`${record.handover?.saved ?? ""}${record.handover?.unsaved ?? ""}`) : [];
    const isSameText = isSamePage || blocks.some((block) => finder.find(block));
    return [
      key,
      { ...record, isOld: true, page: isSameText ? page : { ...page, path: record.path, text: ["unknown"] } },
    ];
  });
}
