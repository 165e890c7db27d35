// Which sentences a search finds, and in what order.

// Case, spacing, the shapes of quotes and dashes, and marks that writers may leave out do not
// count: accents on Latin and Greek letters, Cyrillic stress, Hebrew and Arabic vowel points.
// Marks that make another letter do, as in й, أ, が and the vowel signs of India and Thailand.
const OPTIONAL_MARKS = /(?<=[\p{sc=Latin}\p{sc=Greek}])\p{Mn}+|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]/gu;

// Folded, but with its accents.
const plain = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/ς/g, "σ")
    .replace(/[‘’‛ʼ`]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim();

const fold = (text) =>
  plain(text).normalize("NFD").replace(OPTIONAL_MARKS, "").normalize("NFC").replace(/(?<=\p{sc=Cyrillic})[\u0300\u0301]/gu, "");

// How well a sentence matches, best first. These also head the groups of the list.
const KINDS = {
  id: "With this sent_id",
  number: "With this number",
  word: "As a whole word",
  loose: "As a whole word, with other accents",
  part: "Inside a word or a sent_id",
};

// The words, and the multiword tokens too, since either may be what the reader types.
function unitsOf(sentence) {
  const ranges = sentence.rows.filter((row) => row[ID].includes("-"));
  const unit = (form, words) => ({ plain: plain(form), folded: fold(form), words });
  return {
    words: sentence.words.map((word) => unit(word.form, [word])),
    tokens: ranges.map((row) => unit(row[FORM], sentence.words.slice(parseInt(row[ID]) - 1, Number(row[ID].split("-")[1])))),
    text: fold(sentence.text),
  };
}

// The words of each run that spells `query`, however it is spaced: "don't" finds do + n't.
function spelling(units, query, key) {
  const found = units.tokens.filter((token) => token[key] === query).flatMap((token) => token.words);
  const asWritten = (run) => run.length === 1 || query.includes(" ") || units.text.includes(fold(query));
  const letters = query.replaceAll(" ", "");
  units.words.forEach((_, start) => {
    let [spelt, stop] = ["", start];
    while (stop < units.words.length && spelt.length < letters.length && letters.startsWith(spelt)) {
      spelt += units.words[stop++][key].replaceAll(" ", "");
    }
    const run = spelt === letters ? units.words.slice(start, stop) : [];
    if (run.length && asWritten(run)) found.push(...run.flatMap((unit) => unit.words));
  });
  return found;
}

const hasRelation = (word, relation) => !relation || word.deprel === relation || word.deprel.startsWith(`${relation}:`);

const numberIn = (query) => Number(query.match(/^(?:sentence |#)?(\d[\d,]*)$/)?.[1].replaceAll(",", ""));

// The best kind of match that a sentence has, with the words that match; or null.
function matchOf(sentence, query, relation) {
  const related = (words) => words.filter((word) => hasRelation(word, relation));
  const whole = (kind) => {
    const words = related(sentence.words);
    return words.length ? { kind, words: relation ? words : [] } : null;
  };
  if (!query.plain) return whole(null);
  const id = plain(sentence.id ?? "");
  if (id === query.plain) return whole("id");
  if (sentence.number === numberIn(query.plain)) return whole("number");
  const units = (sentence.units ??= unitsOf(sentence));
  const inside = [...units.words, ...units.tokens].filter((unit) => unit.folded.includes(query.folded));
  const found = {
    word: spelling(units, query.plain, "plain"),
    loose: spelling(units, query.folded, "folded"),
    part: inside.flatMap((unit) => unit.words),
  };
  for (const [kind, words] of Object.entries(found)) {
    if (related(words).length) return { kind, words: related(words) };
  }
  return !relation && (id.includes(query.plain) || units.text.includes(query.folded)) ? { kind: "part", words: [] } : null;
}

// Matches by kind. Within a kind the least certain come first: by the matching words, if any.
function search(typed, relation) {
  const query = { plain: plain(typed), folded: fold(typed) || plain(typed) };
  const rank = ({ kind }) => Object.keys(KINDS).indexOf(kind);
  const sureness = ({ sentence, words }) => (words.length ? leastCertain(words) : sentence).confidence;
  const found = sentences.map((sentence) => ({ sentence, ...matchOf(sentence, query, relation) })).filter(({ words }) => words);
  return query.plain || relation ? found.sort((a, b) => rank(a) - rank(b) || sureness(a) - sureness(b)) : found;
}

// Says so when what looks like an ID or a number is not on the page.
function absenceOf(typed) {
  const query = plain(typed);
  const hasId = sentences.some((sentence) => plain(sentence.id ?? "") === query);
  if (hasId || sentenceNumbered.has(numberIn(query))) return null;
  if (numberIn(query)) return `No sentence with the number or sent_id ${numberIn(query)} is on this page.`;
  return /^\S*\d\S*$/.test(query) ? `No sentence with the sent_id ${shorten(typed.trim(), 80)} is on this page.` : null;
}
