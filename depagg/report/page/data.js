// The sentences and their words. A word's `head` and `deprel` are its arc as it now stands, and
// `given` is the arc that the merge or the treebank gave it. tree.js keeps `state` up to date:
// "answered" on this page, "moved" to keep a tree, or "" if untouched.

const ID = 0, FORM = 1, HEAD = 6, DEPREL = 7, MISC = 9;

const IS_TREEBANK = DATA.subject === "treebank";

function readWord(sentence, [form, upos, head, deprel, confidence, candidates, checked, remarks, breaksBefore], place) {
  return {
    sentence, id: place + 1, form, upos, head, deprel, confidence, checked, breaksBefore,
    given: { head, deprel },
    state: "",
    candidates: candidates.map(([head, deprel, probability, supporters]) => ({ head, deprel, probability, supporters })),
    remarks: remarks.map(([kind, detail, parsers]) => ({ kind, detail, parsers })),
  };
}

function readSentence(saved) {
  const sentence = { ...saved, rows: saved.rows.map((row) => row.split("\t")) };
  sentence.words = saved.words.map((word, place) => readWord(sentence, word, place));
  sentence.dir = direction(sentence.words);
  return sentence;
}

const sentences = DATA.sentences.map(readSentence);
const sentenceNumbered = new Map(sentences.map((sentence) => [sentence.number, sentence]));
const wordAt = (number, id) => sentenceNumbered.get(number)?.words[id - 1];

const sameArc = (a, b) => a.head === b.head && a.deprel === b.deprel;
const isChecked = (word) => word.state === "answered" || (word.state === "" && word.checked === "both");
const leastCertain = (words) => best(words, (word) => (isChecked(word) ? -2 : -word.confidence));

// The label that nearly all roots have and no other word has, as UD's `root`; else null.
const ROOT_LABEL = (() => {
  const words = sentences.flatMap((sentence) => sentence.words);
  const label = words.find((word) => word.head === 0 && word.deprel.toLowerCase() === "root")?.deprel;
  const strays = words.filter((word) => (word.head === 0) !== (word.deprel === label));
  return label && 2 * strays.length <= sentences.length ? label : null;
})();
