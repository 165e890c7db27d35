// What the parsers proposed for one word.

const chips = (places) => places.flatMap((place) => [html("bdi", { class: "chip" }, DATA.parsers[place]), " "]);

function headName(sentence, head) {
  if (head === 0) return [html("em", {}, "root")];
  const form = shorten(sentence.words[head - 1].form, 40);
  return [html("bdi", {}, form), " ", html("span", { class: "note" }, grouped(head))];
}

function candidateRow(sentence, word, candidate) {
  const merged = isMerged(word, candidate);
  const bar = html("span", { class: "bar" });
  bar.style.setProperty("--share", candidate.probability);
  return html(
    "tr",
    merged ? { class: "chosen" } : {},
    html("th", { scope: "row" }, html("bdi", {}, candidate.deprel), merged ? html("span", { class: "note" }, " (merged)") : null),
    html("td", {}, headName(sentence, candidate.head)),
    html("td", { class: "measure" }, bar, percent(candidate.probability)),
    html("td", { class: "supporters" }, chips(candidate.supporters)),
  );
}

function candidateTable(sentence, word) {
  const titles = ["Relation", "Head", "Probability", "Proposed by"];
  const table = html(
    "table",
    { class: "rows" },
    html("thead", {}, html("tr", {}, titles.map((title) => html("th", { scope: "col" }, title)))),
    html("tbody", {}, word.candidates.map((candidate) => candidateRow(sentence, word, candidate))),
  );
  return html("div", { class: "scroll" }, table);
}

function describeWord(sentence, word) {
  const about = ` word ${grouped(word.id)} · confidence ${percent(word.confidence)}`;
  const parts = [html("p", {}, html("strong", {}, html("bdi", {}, word.form)), html("span", { class: "note" }, about))];
  if (!word.candidates.some((candidate) => isMerged(word, candidate))) {
    const arc = [html("bdi", {}, word.deprel), " from ", ...headName(sentence, word.head)];
    parts.push(html("p", { class: "note" }, "No parser proposed the merged arc, ", arc, ": the tree needed it."));
  }
  if (word.candidates.length) parts.push(candidateTable(sentence, word));
  const voters = new Set(word.candidates.flatMap((candidate) => candidate.supporters));
  const silent = [...DATA.parsers.keys()].filter((place) => !voters.has(place));
  if (silent.length) parts.push(html("p", { class: "note silent" }, "No vote on this word: ", chips(silent)));
  return parts;
}
