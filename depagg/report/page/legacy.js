// The answers that a page of release 0.2.0 left in the browser's storage.
// They name sentences by number alone, under a hash of that page's sentences. So they are taken
// unasked only by a page with the same hash, and offered by one whose arcs they fit.

/** @import { Answer, Answers } from "./answers.js" */
/** @import { Block } from "./conllu.js" */
/** @import { Store } from "./storage.js" */
import { readBlocks } from "./conllu.js";
import { join } from "./loading.js";
import { isWordRow, sameArc } from "./sentences.js";

const PREFIX = "depagg:";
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
    const words = blocks.get(number)?.words ?? rows.filter(isWordRow).map((cells) => ({ cells, line: 0, answer: {} }));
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
  const isSamePage = key === PREFIX + store.page.key;
  // Most answers take a proposed arc, and hardly any would in another text.
  const fits = proposed.length > 0 && 3 * proposed.length >= answered(onPage).length;
  if (!isSamePage && !(fits && (open.length || !isSaved))) return null;
  const missing = answered(all).length - answered(fitting).length;
  const dismiss = () => void store.write(TAKEN + key, log.length);
  const take = () => {
    const elsewhere = readBlocks(log.flatMap((step) => step.elsewhere ?? []).join("\n\n"));
    const wasEmpty = !answers.touched.length;
    join(answers, [...asBlocks(answers, fitting), ...elsewhere], "the page of depagg 0.2.0", isSamePage);
    if (wasEmpty && isSaved) answers.markSaved("");
    // Those for other sentences stay on offer, for a page that has them.
    if (store.isWorking) store.write(TAKEN + key, missing ? store.page.key : log.length);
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
      ([key, record]) => record?.log?.length && ![record.log.length, store.page.key].includes(taken.get(TAKEN + key)),
    )
    .flatMap(([key, record]) => offerOf(store, key, record) ?? []);
}
