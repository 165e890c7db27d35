// Answers to a corrections file, and back.

// What the file says of a word. A merge completes the tree itself, so a moved word is left open,
// unless its old arc would be held: in a treebank, or by an earlier corrections file.
function savedArc(word) {
  const heldHead = ["head", "both"].includes(word.checked);
  if (word.state === "moved" && (IS_TREEBANK || heldHead)) return [word.head, word.deprel];
  const answer = answers.of(word.sentence).get(word.id);
  return [
    answer?.head ?? (heldHead ? word.head : "_"),
    answer?.deprel ?? (["deprel", "both"].includes(word.checked) ? word.deprel : "_"),
  ];
}

function writeSentence(sentence) {
  const comments = [["sent_id", sentence.id], ["sentence_number", sentence.number], ["text", sentence.text]];
  const rows = sentence.rows.map((row) => {
    const word = sentence.words[row[ID] - 1];
    // Nobody checked the lemma and the tags here, and a merge would hold them if they were given.
    return word ? [row[ID], row[FORM], "_", "_", "_", "_", ...savedArc(word), "_", row[MISC]] : row;
  });
  const lines = comments.filter(([, value]) => value).map(([key, value]) => `# ${key} = ${value}`);
  return [...lines, ...rows.map((row) => row.join("\t"))].join("\n");
}

function writeCorrections() {
  const answered = sentences.filter((sentence) => answers.of(sentence).size).sort((a, b) => a.number - b.number);
  return [...answered.map(writeSentence), ...answers.elsewhere].map((text) => `${text}\n\n`).join("");
}

class FileError extends Error {
  constructor(line, cause) {
    super(`line ${line}: ${cause}`);
  }
}

// Each sentence of a CoNLL-U text, as its lines, its comments and its words' rows.
function readBlocks(text) {
  const blocks = [];
  let block = null;
  text.split(/\r\n?|\n/).forEach((line, place) => {
    if (!line.trim()) return (block = null);
    if (!block) blocks.push((block = { lines: [], comments: new Map(), rows: [] }));
    block.lines.push(line);
    if (line.startsWith("#")) {
      const [, key, value] = line.match(/^#\s*(\w+)\s*=\s*(.*?)\s*$/) ?? [];
      return block.comments.set(key, value);
    }
    const cells = line.trim().split("\t");
    if (cells.length !== 10) throw new FileError(place + 1, `it has ${counted(cells.length, "column")}, where CoNLL-U has 10`);
    if (/^\d+$/.test(cells[ID])) block.rows.push({ cells, line: place + 1 });
  });
  return blocks.filter(({ rows }) => rows.length);
}

// The words must be the same. Among repeats of a sentence, its number or its ID decides.
function findSentence({ comments, rows }, taken) {
  const [number, id] = [comments.get("sentence_number"), comments.get("sent_id")];
  const alike = sentences.filter(
    ({ words }) => words.length === rows.length && words.every((word, at) => word.form.normalize() === rows[at].cells[FORM].normalize()),
  );
  const named = alike.find((sentence) => `${sentence.number}` === number) ?? alike.find((sentence) => sentence.id === id);
  return named ?? (number === undefined ? alike.find((sentence) => !taken.has(sentence)) : undefined);
}

function readArcs({ rows }, sentence) {
  const arcs = rows.map(({ cells, line }, place) => {
    const [head, deprel] = [cells[HEAD], cells[DEPREL]].map((cell) => (cell === "_" || cell === "" ? null : cell));
    if (head !== null && !(/^\d+$/.test(head) && Number(head) <= rows.length)) {
      throw new FileError(line, `HEAD is ${shorten(head, 20)}, but this sentence has ${counted(rows.length, "word")}`);
    }
    return { id: place + 1, head: head === null ? null : Number(head), deprel, line };
  });
  const fault = findFault({ words: arcs, oneRoot: sentence?.oneRoot });
  if (fault) throw new FileError(fault.words.at(-1).line, fault.kind === "cycle" ? "the heads form a cycle" : "this is a second root");
  return arcs.filter((arc) => arc.head !== null || arc.deprel !== null);
}

// A step for the log of answers. Throws a FileError, and then nothing is loaded.
function readCorrections(text) {
  const step = { arcs: [], elsewhere: [] };
  const taken = new Set();
  for (const block of readBlocks(text)) {
    const sentence = findSentence(block, taken);
    const arcs = readArcs(block, sentence);
    if (!sentence) {
      if (arcs.length) step.elsewhere.push(block.lines.join("\n"));
      continue;
    }
    taken.add(sentence);
    const isNew = (arc) => {
      const word = sentence.words[arc.id - 1];
      return !(word.checked === "both" && word.state === "" && sameArc(arc, word.given));
    };
    step.arcs.push(...arcs.filter(isNew).map(({ id, head, deprel }) => [sentence.number, id, head, deprel]));
  }
  return step;
}
