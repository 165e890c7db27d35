// The list of sentences: search, the filter by relation, and drawing a few cards at a time.

const CARDS_AT_ONCE = 15;

const [search, relationMenu, statusLine, list, more] = ["search", "relation", "status", "sentences", "more"].map((id) =>
  document.getElementById(id),
);

const readCandidate = ([head, deprel, probability, supporters]) => ({ head, deprel, probability, supporters });

function readWord([form, upos, head, deprel, confidence, candidates], place) {
  return { id: place + 1, form, upos, head, deprel, confidence, candidates: candidates.map(readCandidate) };
}

function readSentence(sentence) {
  const words = sentence.words.map(readWord);
  // The forms too, since the words of a multiword token are not in the text.
  const searched = [sentence.text, sentence.id ?? "", words.map((word) => word.form).join(" ")];
  return { ...sentence, words, searched: fold(searched.join("\n")) };
}

const sentences = DATA.sentences.filter((sentence) => sentence.words.length).map(readSentence);
const relations = [...new Set(sentences.flatMap(({ words }) => words.map((word) => word.deprel)))].sort();

function readFilter() {
  const query = fold(search.value.trim());
  const relation = relations[relationMenu.selectedIndex - 1] ?? null;
  const terms = query.split(/\s+/);
  const picks = (word) => {
    if (relation !== null) return word.deprel === relation;
    return query !== "" && (fold(word.form).includes(query) || terms.includes(fold(word.form)));
  };
  return { query, relation, picks };
}

function matching({ query, relation, picks }) {
  const found = sentences.filter((sentence) => sentence.searched.includes(query));
  if (relation === null) return found;
  // Most sentences have the common relations, so it is the order that makes this filter useful.
  return found
    .map((sentence) => ({ sentence, words: sentence.words.filter(picks) }))
    .filter(({ words }) => words.length)
    .map(({ sentence, words }) => ({ sentence, confidence: leastCertain(words).confidence }))
    .sort((a, b) => a.confidence - b.confidence)
    .map(({ sentence }) => sentence);
}

function showMore(found, filter) {
  const shown = list.children.length;
  const cards = found.slice(shown, shown + CARDS_AT_ONCE).map((sentence) => new Card(sentence, filter));
  list.append(...cards.map((card) => card.node));
  // The very first card starts open, to show what selecting a word does.
  cards.forEach((card, place) => card.open(shown + place === 0));
  const left = found.length - list.children.length;
  more.hidden = left === 0;
  more.textContent = `Show more (${grouped(left)} left)`;
  return cards;
}

function refresh() {
  const filter = readFilter();
  const found = matching(filter);
  const order = filter.relation === null ? "" : `, least certain ${shorten(filter.relation, 24)} first`;
  statusLine.textContent = found.length ? counted(found.length, "sentence") + order : "No sentence on this page matches.";
  list.replaceChildren();
  showMore(found, filter);
  more.onclick = () => showMore(found, filter)[0].button.focus({ preventScroll: true });
  // From far down the old list, go back to the top of the new one.
  if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
}

for (const relation of relations) relationMenu.append(html("option", {}, relation));
search.addEventListener("input", refresh);
relationMenu.addEventListener("change", refresh);
refresh();
