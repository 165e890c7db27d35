// A sentence as running text, with the selected word and the heads that it could take marked.

const HEADS_MARKED = 6;

// The IDs of the words that no space follows. Those within a multiword token are set apart.
function unspacedWords(sentence) {
  const unspaced = sentence.rows.filter((row) => row[MISC].split("|").includes("SpaceAfter=No"));
  return new Set(unspaced.map((row) => Number(row[ID].split("-").at(-1))));
}

function textLine(words, selected, choices, onPick) {
  const { sentence } = words[0];
  sentence.unspaced ??= unspacedWords(sentence);
  const parts = words.map((word) => {
    const numbers = choices.slice(0, HEADS_MARKED).filter((choice) => choice.head === word.id).map((choice) => choice.number);
    const marks = numbers.length ? { class: "head", "data-choices": numbers.join(",") } : {};
    const node = html(word === selected ? "mark" : "span", { ...marks, click: () => onPick(word) }, shorten(word.form, 100));
    return sentence.unspaced.has(word.id) || word === words.at(-1) ? node : [node, " "];
  });
  return [words[0].id > 1 ? "… " : null, parts, words.at(-1).id < sentence.words.length ? " …" : null];
}
