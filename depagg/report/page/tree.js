// Keeps a sentence a tree round its answers, moving as few other words as it can.

// The words on a cycle, each followed by its head; or none.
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

const rootsOf = (sentence) => sentence.words.filter((word) => word.head === 0);

// Whether `word` is the word numbered `id`, or one of its ancestors.
function dominates(word, id) {
  const { words } = word.sentence;
  for (let steps = 0; id > 0 && steps <= words.length; steps++) {
    if (id === word.id) return true;
    id = words[id - 1].head;
  }
  return false;
}

function reachesRoot({ words }, id) {
  for (let steps = 0; id > 0 && steps <= words.length; steps++) id = words[id - 1].head;
  return id === 0;
}

// The likeliest arc that takes `word` off a cycle or off the root, and leaves no new fault.
function escapeArc(word, fallbackHead) {
  const { sentence } = word;
  const mayBeRoot = !sentence.oneRoot || rootsOf(sentence).length === 0;
  const fits = (head) => (head === 0 ? mayBeRoot : !dominates(word, head) && reachesRoot(sentence, head));
  const proposed = word.candidates.find((arc) => arc.head !== word.head && fits(arc.head));
  if (proposed) return proposed;
  const others = rootsOf(sentence).filter((root) => root !== word);
  const head = [fallbackHead, others[0]?.id].find((id) => id !== undefined && fits(id)) ?? 0;
  const likeliest = [word.given, ...word.candidates].find((arc) => (arc.head === 0) === (head === 0));
  const deprel = head === 0 ? (ROOT_LABEL ?? likeliest?.deprel ?? word.deprel) : (likeliest?.deprel ?? "dep");
  return { head, deprel, probability: 0 };
}

// A cycle or the roots, if they keep the sentence from being a tree.
function findFault(sentence) {
  const cycle = findCycle(sentence.words);
  if (cycle.length) return { kind: "cycle", words: cycle };
  const roots = rootsOf(sentence);
  return sentence.oneRoot && roots.length > 1 ? { kind: "roots", words: roots } : null;
}

// Sets every word's arc from `answers`, a map from word IDs to arcs with the newest last.
// Unchecked words give way first, then those checked before this page, then the oldest answers.
function settle(sentence, answers) {
  const age = new Map([...answers.keys()].map((id, place) => [id, place]));
  for (const word of sentence.words) {
    const answer = answers.get(word.id);
    word.head = answer?.head ?? word.given.head;
    word.deprel = answer?.deprel ?? word.given.deprel;
    [word.state, word.fault] = [answer && answer.head !== null && answer.deprel !== null ? "answered" : "", null];
  }
  const firmness = (word) => {
    if (word.state === "moved") return 0;
    if ((answers.get(word.id)?.head ?? null) !== null) return 2 + age.get(word.id);
    return ["head", "both"].includes(word.checked) ? 1 : 0;
  };
  let fault;
  // Each move joins a word to a rooted part, so the faults run out before the words do.
  for (let moves = 0; answers.size && moves < sentence.words.length && (fault = findFault(sentence)); moves++) {
    const cause = best(fault.words, firmness);
    const weakest = Math.min(...fault.words.map(firmness));
    const fallbackHead = fault.kind === "cycle" ? cause.given.head : cause.id;
    const ways = fault.words
      .filter((word) => word !== cause && firmness(word) === weakest)
      .map((word) => ({ word, arc: escapeArc(word, fallbackHead) }));
    if (!ways.length) ways.push({ word: cause, arc: escapeArc(cause, fallbackHead) });
    // With no proposal to go by, the word that hung from the cause takes its place.
    const { word, arc } = best(ways, (way) => way.arc.probability + (way.word.head === cause.id ? 1e-6 : 0));
    Object.assign(word, { head: arc.head, deprel: arc.deprel, state: "moved", fault: { ...fault, cause } });
  }
}
