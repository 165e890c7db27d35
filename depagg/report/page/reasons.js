// Sentences that say why: a word was moved, a likelier arc lost, or a parser has no vote.

const named = (word) => html("bdi", { class: "named" }, shorten(word.form, 40));

function headName(sentence, head) {
  if (head === 0) return [html("em", {}, "root")];
  const word = sentence.words[head - 1];
  return word ? [named(word), " ", html("span", { class: "note" }, head)] : [html("em", {}, "no word")];
}

const arcName = (word, { head, deprel }) =>
  head === 0 ? ["the root"] : [html("bdi", {}, deprel), " of ", headName(word.sentence, head)];

const parserNames = (places) => (places.length > 3 ? counted(places.length, "parser") : joined(places.map((place) => html("bdi", {}, DATA.parsers[place])), ", "));

function cycleName(words, first) {
  const at = words.indexOf(first);
  const path = [...words.slice(at), ...words.slice(0, at), first].map(named);
  // The marks keep right-to-left words in the order of the path.
  return joined(path.length > 7 ? [...path.slice(0, 3), "…", ...path.slice(-3)] : path, "\u200e → \u200e");
}

function whyMoved(word) {
  const { kind, words, cause } = word.fault;
  const fault =
    kind === "cycle"
      ? ["The arc of ", named(cause), " made a cycle: ", cycleName(words, cause), ". "]
      : ["With ", named(cause), " as the root, ", named(word), " was a second root. "];
  return [fault, "To keep a tree, ", named(word), " is now ", arcName(word, word), ". Accept that, choose another arc, or undo."];
}

// What taking `arc` would do to the tree: "second root", "cycle" or null.
function conflictOf(word, { head }) {
  if (head === word.head) return null;
  if (head === 0) return word.sentence.oneRoot && rootsOf(word.sentence).length ? "second root" : null;
  return dominates(word, head) ? "cycle" : null;
}

// Parsers that root the word because they cut the sentence in two, and where most of them cut.
function whyRooted(word, arc) {
  const cutters = (at) => at.breaksBefore.filter((place) => arc.supporters.includes(place));
  const cut = best(word.sentence.words, (at) => cutters(at).length);
  if (!cutters(cut).length) return null;
  const verb = cutters(cut).length === 1 ? " starts" : " start";
  return [parserNames(cutters(cut)), verb, " a new sentence at ", headName(word.sentence, cut.id), `, and the ${DATA.subject} does not. `];
}

function whyOutvoted(word) {
  const likeliest = word.candidates[0];
  if (IS_TREEBANK || word.state || word.checked || !likeliest) return null;
  const needed = word.candidates.some((arc) => sameArc(arc, word)) ? null : "No parser proposed the merged arc: the tree needed it. ";
  if (sameArc(likeliest, word) || likeliest.probability <= word.confidence) return needed;
  const reason = {
    "second root": () => [whyRooted(word, likeliest), "The likelier arc would be a second root, beside ", named(rootsOf(word.sentence)[0]), "."],
    cycle: () => ["The likelier arc would make a cycle, since ", named(word.sentence.words[likeliest.head - 1]), " hangs from this word."],
  }[conflictOf(word, likeliest)];
  return reason ? [needed, reason()] : needed;
}

// How a parser's own arc differs from the row that it is listed in.
const CHANGES = {
  label: (detail) => (detail === "_" ? ["wrote no relation"] : ["wrote ", html("bdi", {}, detail)]),
  tokens: (detail) => ["on other tokens, wrote ", html("bdi", { dir: "ltr" }, detail)],
  converted: (detail) => ["converted from ", html("bdi", { dir: "ltr" }, detail)],
};

const ABSENCES = {
  outside: (detail) => ["its head, ", html("bdi", { class: "named" }, detail), ", is no word of this sentence"],
  foreign: (detail) => ["it uses another scheme, and wrote ", html("bdi", { dir: "ltr" }, detail)],
  no_word: () => ["it splits this text into other words"],
  no_text: () => ["its file lacks this text"],
  no_head: () => ["it gives this word no usable head"],
};
