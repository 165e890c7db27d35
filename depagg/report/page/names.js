// The names of answers, by which a download says what it replaces. annotation/history.py describes
// them, and must give the same ones.

/** @import { Answer } from "./answers.js" */
/** @import { Block } from "./conllu.js" */
import { DEPREL, FEATS, FORM, HEAD, LEMMA, UPOS, XPOS } from "./sentences.js";

/** @typedef {"arc" | "lemma" | "upos" | "feats"} Field */

/** @type {Field[]} */
export const FIELDS = ["arc", "lemma", "upos", "feats"];

const DIGITS = 5;
const CRC_TABLE = Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = (byte >>> 1) ^ (byte & 1 ? 0xedb88320 : 0);
  return byte;
});
const encoder = new TextEncoder();
/** @type {Map<string, string>} kept, since an undo names every answer again */
const checksums = new Map();

/** @param {string} features */
const inOrder = (features) => features.split("|").sort().join("|");

/**
 * Returns the first digits of zlib's CRC-32. An editor may save accents either way, and features in any order.
 * @param {string} text
 */
export function checksum(text) {
  const known = checksums.get(text);
  if (known) return known;
  const crc = encoder
    .encode(inOrder(text.normalize()))
    .reduce((sum, byte) => (sum >>> 8) ^ CRC_TABLE[(sum ^ byte) & 255], -1);
  const digits = (~crc >>> 0).toString(16).padStart(8, "0").slice(0, DIGITS);
  checksums.set(text, digits);
  return digits;
}

export const randomId = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0");

/** @type {(head?: number | string, deprel?: string) => string} */
export const arcValue = (head, deprel) => `${head ?? "_"} ${deprel ?? "_"}`;

/** @type {(answer: Answer, field: Field) => string | undefined} */
export function valueOf(answer, field) {
  if (field === "feats") return answer.feats && inOrder(answer.feats.value);
  if (field !== "arc") return answer[field]?.value;
  return (answer.head ?? answer.deprel) === undefined ? undefined : arcValue(answer.head, answer.deprel);
}

/** @type {(answer: Answer, field: Field) => Answer} */
export const partOf = (answer, field) =>
  field === "arc" ? { head: answer.head, deprel: answer.deprel } : { [field]: answer[field] };

/** @type {(id: number, field: string, occasion: string, value: string) => string} */
export const nameOf = (id, field, occasion, value) => `${id}${field[0]}-${checksum(occasion)}${checksum(value)}`;

/**
 * Returns the names that are for one word, or for one of its fields.
 * @type {(names: Iterable<string>, id: number, field?: string) => string[]}
 */
export const namesFor = (names, id, field = "") =>
  [...names].filter((name) => (field ? name.startsWith(`${id}${field[0]}-`) : parseInt(name, 10) === id));

/** @type {(name: string, value: string) => boolean} */
export const isNameOf = (name, value) => name.endsWith(checksum(value));

/** @param {string[]} forms */
export const wordsName = (forms) => `words-${checksum(forms.join("\t"))}`;

/**
 * Returns whether a review file's sentence has the arcs that it was written with, and for each word
 * whether it has the tags.
 * @param {Block} block
 */
export function asShown({ comments, words }) {
  const shown = (comments.get("depagg_shown") ?? "").split(/\s+/);
  /** @param {(string | number)[]} parts */
  const isShown = (parts) => shown.includes(checksum(parts.join("\t")));
  return {
    arcs: isShown(words.map(({ cells }) => `${cells[FORM]} ${cells[HEAD]} ${cells[DEPREL]}`)),
    tags: words.map(({ cells }, at) => isShown([at + 1, ...[LEMMA, UPOS, XPOS, FEATS].map((n) => inOrder(cells[n]))])),
  };
}

/**
 * Returns a row's answers as pairs of a field and its value, in the order of the columns.
 * @param {Block["words"][0]} word
 */
function valuesIn({ answer, cells }) {
  const [arc, lemma, upos, feats] = FIELDS.map((field) => valueOf(answer, field));
  const xpos = cells[XPOS] === "_" ? undefined : cells[XPOS];
  return Object.entries({ arc, lemma, upos, xpos, feats }).flatMap(([field, value]) => (value ? [[field, value]] : []));
}

/**
 * Names the answers of a sentence that does not list them, after all that it gives.
 * @type {(block: Block, givesFeats: boolean) => void}
 */
export function nameUnlisted({ words }, givesFeats) {
  const values = words.flatMap((word, at) => valuesIn(word).map(([field, value]) => `${at + 1}${field[0]}=${value}`));
  const occasion = values.join(" ");
  words.forEach((word, at) => {
    const { answer } = word;
    const isWhole = valueOf(answer, "arc") && answer.upos && !word.isMarkedEdited;
    if (isWhole && givesFeats) answer.feats ??= { value: "_", isEdited: false };
    word.names = valuesIn(word).map(([field, value]) => nameOf(at + 1, field, occasion, value));
  });
}

/**
 * Names a download's answers. One that was retyped by hand gets a new name, and replaces the listed one.
 * @param {Block} block
 */
export function nameListed({ comments, words }) {
  /** @param {string} key */
  const list = (key) => (comments.get(key) ?? "").split(/\s+/);
  const [listed, replaces] = [list("depagg_given"), list("depagg_replaces")];
  const isAsCut = listed.includes(wordsName(words.map(({ cells }) => cells[FORM])));
  const occasion = `${comments.get("depagg_page") ?? ""} ${comments.get("depagg_saved") ?? ""}`;
  words.forEach((word, at) => {
    const [{ answer, moved }, id] = [word, at + 1];
    /** @param {string} field */
    const known = (field) => namesFor(listed, id, field);
    /** @type {(field: string, value: string) => string[]} */
    const unchanged = (field, value) => known(field).filter((name) => isNameOf(name, value));
    const isRetyped = known("moved").length && !unchanged("moved", arcValue(moved.head, moved.deprel)).length;
    // Once the words are recut, the ID may be another word's, so only filled cells can be matched.
    if (isAsCut && isRetyped) Object.assign(answer, moved);
    if ((isAsCut && unchanged("feats", "_").length) || (known("feats").length && answer.upos)) {
      answer.feats ??= { value: "_", isEdited: false };
    }
    word.names = valuesIn(word).flatMap(([field, value]) => {
      if (unchanged(field, value).length) return unchanged(field, value);
      const tag = answer[/** @type {"lemma"} */ (field)];
      if (tag) tag.isEdited = true;
      return [nameOf(id, field, occasion, value)];
    });
    const gone = FIELDS.flatMap((field) => namesFor(listed, id, field)).filter((name) => !word.names.includes(name));
    word.replaces = [...gone, ...namesFor(replaces, id)];
  });
}
