// Keeps a sentence a tree round its answers, moving as few other words as it can.

/** @import { Arc, Fault, Sentence, Word } from "./sentences.js" */
import { checkedEarlier, isOnPage } from "./sentences.js";
import { best } from "./text.js";

/** @param {Sentence} sentence */
export const rootsOf = (sentence) => sentence.words.filter((word) => word.head === 0);

/**
 * Returns whether `word` is the word numbered `id`, or one of its ancestors.
 * @type {(word: Word, id: number) => boolean}
 */
export function dominates(word, id) {
  const { words } = word.sentence;
  for (let steps = 0; id > 0 && steps <= words.length; steps++) {
    if (id === word.id) return true;
    id = words[id - 1].head;
  }
  return false;
}

/**
 * Returns the IDs of the other words with which an arc from `id` to `head` would make a cycle or a
 * second root, or null if it fits. `heads` maps some words' IDs to their heads, and has no cycle.
 * @type {(heads: Map<number, number>, id: number, head: number, oneRoot: boolean) =>
 *   {kind: Fault["kind"], ids: number[]} | null}
 */
export function conflictWith(heads, id, head, oneRoot) {
  if (head === 0) {
    const ids = [...heads.keys()].filter((other) => oneRoot && other !== id && heads.get(other) === 0);
    return ids.length ? { kind: "roots", ids } : null;
  }
  const ids = [];
  for (let at = head; at; at = heads.get(at) ?? 0) {
    if (at === id) return { kind: "cycle", ids };
    ids.push(at);
  }
  return null;
}

/**
 * Sets every word's arc and state from `arcs`, which maps IDs to answers with the newest last.
 * Unchecked words give way first, then those checked before this page, then the oldest answers.
 * No answer is changed, so one that gave way stands again once the later one is withdrawn.
 * @type {(sentence: Sentence, arcs: Map<number, Partial<Arc>>) => void}
 */
export function settle(sentence, arcs) {
  const standing = standingHeads(arcs, sentence.oneRoot);
  for (const word of sentence.words) {
    const { head, deprel } = arcs.get(word.id) ?? {};
    word.head = head ?? word.given.head;
    word.deprel = deprel ?? word.given.deprel;
    word.state = head !== undefined && deprel !== undefined ? "answered" : "";
    word.fault = null;
    if (!isOnPage(sentence) && head !== undefined && !standing.has(word.id)) word.state = "moved";
  }
  if (!isOnPage(sentence) || !arcs.size) return;
  const age = new Map([...arcs.keys()].map((id, place) => [id, place]));
  /** @param {Word} word */
  const firmness = (word) => {
    if (standing.has(word.id)) return 2 + (age.get(word.id) ?? 0);
    return word.state === "" && checkedEarlier(word).head !== undefined ? 1 : 0;
  };
  let fault;
  // Each move joins a word to a rooted part, so the faults run out before the words do.
  for (let moves = 0; moves < sentence.words.length && (fault = findFault(sentence)); moves++) mend(fault, firmness);
}

/**
 * Returns the answered heads that no later answer rules out.
 * @type {(arcs: Map<number, Partial<Arc>>, oneRoot: boolean) => Map<number, number>}
 */
function standingHeads(arcs, oneRoot) {
  const heads = new Map();
  for (const [id, { head }] of [...arcs].reverse()) {
    if (head !== undefined && !conflictWith(heads, id, head, oneRoot)) heads.set(id, head);
  }
  return heads;
}

/**
 * Moves one of the least firm words of a fault.
 * @type {(fault: Fault, firmness: (word: Word) => number) => void}
 */
function mend(fault, firmness) {
  const cause = best(fault.words, firmness);
  const weakest = Math.min(...fault.words.map(firmness));
  const fallbackHead = fault.kind === "cycle" ? cause.given.head : cause.id;
  const others = fault.words.filter((word) => word !== cause && firmness(word) === weakest);
  const ways = (others.length ? others : [cause]).map((word) => ({ word, arc: escapeArc(word, fallbackHead) }));
  // With no proposal to go by, the word that hung from the cause takes its place.
  const { word, arc } = best(ways, (way) => way.arc.probability + (way.word.head === cause.id ? 1e-6 : 0));
  Object.assign(word, { head: arc.head, deprel: arc.deprel, state: "moved", fault: { ...fault, cause } });
}

/**
 * Returns a cycle, or the roots if there are too many.
 * @type {(sentence: Sentence) => Fault | null}
 */
function findFault(sentence) {
  const cycle = findCycle(sentence.words);
  if (cycle.length) return { kind: "cycle", words: cycle };
  const roots = rootsOf(sentence);
  return sentence.oneRoot && roots.length > 1 ? { kind: "roots", words: roots } : null;
}

/**
 * Returns the words on a cycle, each followed by its head; or none.
 * @param {Word[]} words
 */
function findCycle(words) {
  const walkOf = new Map();
  for (const start of words) {
    const path = [];
    let word = start;
    for (; word && !walkOf.has(word); word = words[word.head - 1]) {
      walkOf.set(word, start);
      path.push(word);
    }
    if (word && walkOf.get(word) === start) return path.slice(path.indexOf(word));
  }
  return [];
}

/** @type {(sentence: Sentence, id: number) => boolean} */
function reachesRoot({ words }, id) {
  for (let steps = 0; id > 0 && steps <= words.length; steps++) id = words[id - 1].head;
  return id === 0;
}

/**
 * Returns the likeliest arc that takes `word` off a cycle or off the root, and makes no new fault.
 * @type {(word: Word, fallbackHead: number) => Arc & {probability: number}}
 */
function escapeArc(word, fallbackHead) {
  const { sentence } = word;
  const mayBeRoot = !sentence.oneRoot || rootsOf(sentence).length === 0;
  /** @param {number} head */
  const fits = (head) => (head === 0 ? mayBeRoot : !dominates(word, head) && reachesRoot(sentence, head));
  const proposed = word.candidates.find((arc) => arc.head !== word.head && fits(arc.head));
  if (proposed) return proposed;
  const others = rootsOf(sentence).filter((root) => root !== word);
  const head = [fallbackHead, others[0]?.id].find((id) => id !== undefined && fits(id)) ?? 0;
  const likeliest = [word.given, ...word.candidates].find((arc) => (arc.head === 0) === (head === 0));
  const deprel = head === 0 ? (sentence.rootLabel ?? likeliest?.deprel ?? word.deprel) : (likeliest?.deprel ?? "dep");
  return { head, deprel, probability: 0 };
}
