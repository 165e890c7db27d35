// Which of UD's universal rules a sentence breaks. The tables and the wording come from
// depagg/ud/rules, and a test holds these checks to its results. The rules on cycles, second
// roots and unknown tags are left out, since no answer can break them.

/** @import { Sentence, Word } from "./sentences.js" */
import { MISC, isWordRow } from "./sentences.js";
import { dominates } from "./tree.js";

/**
 * @typedef {object} RuleTables
 * @property {Record<string, string>} descriptions by the rule's name
 * @property {Record<string, string[]>} allowedTags for each of UD's relations
 * @property {Record<string, string[]>} allowedChildren
 * @property {string[]} universalTags
 * @property {string[]} childrenOfPossessive
 * @property {string[]} childrenOfPredicate
 * @property {string[]} negationTags
 * @property {string[]} headFirst
 * @property {string[]} subjects
 * @property {string[]} nominalTags
 * @property {string[]} nominalRelations
 */

/** @typedef {{name: string, word: Word, other: Word, description: string}} BrokenRule */
/** @typedef {Generator<[name: string, word: Word, other: Word]>} Found */

/** @type {(word: Word, name: string) => string | undefined} */
const feature = (word, name) =>
  word.tags.feats
    .split("|")
    .find((each) => each.startsWith(`${name}=`))
    ?.slice(name.length + 1);

/** @type {(word: Word | undefined, entry: string) => boolean} */
const hasMisc = (word, entry) => !!word?.sentence.rows.filter(isWordRow)[word.id - 1][MISC].split("|").includes(entry);

class Checks {
  /**
   * @param {RuleTables} tables
   * @param {Sentence} sentence
   */
  constructor(tables, sentence) {
    this.tables = tables;
    this.words = sentence.words;
    /** @type {Word[][]} by their head's ID */
    this.children = [[], ...this.words.map(() => [])];
    for (const word of this.words) this.children[word.head]?.push(word);
  }

  /**
   * Returns a word's relation without its subtype, or "_" if UD has no such label.
   * @param {Word} word
   */
  relation(word) {
    const name = word.deprel.match(/^([a-z]+)(:[a-z]+)?$/)?.[1] ?? "_";
    return Object.keys(this.tables.allowedTags).includes(name) ? name : "_";
  }

  /**
   * Returns the tag that a word acts as, which ExtPos may give.
   * @param {Word} word
   */
  externalTag(word) {
    const external = feature(word, "ExtPos")?.split(",")[0];
    const tag = external || word.tags.upos;
    return this.tables.universalTags.includes(tag) ? tag : external ? "X" : "_";
  }

  /** @type {(word: Word, relations: string[]) => Word[]} */
  dependents(word, relations) {
    return this.children[word.id].filter((child) => relations.includes(this.relation(child)));
  }

  /** @type {(word: Word) => Found} */
  *ofTag(word) {
    const [relation, tag] = [this.relation(word), this.externalTag(word)];
    if ((relation === "root") !== (word.head === 0)) yield ["root-label", word, word];
    if (relation === "_" && word.head) yield ["unknown-relation", word, word];
    const isSplitAdverb = relation === "advmod" && tag !== "PUNCT" && this.dependents(word, ["goeswith"]).length;
    const fits = relation === "_" || tag === "_" || this.tables.allowedTags[relation].includes(tag);
    if (!fits && !isSplitAdverb) yield ["tag-and-relation", word, word];
  }

  /** @type {(word: Word, head: Word) => Found} */
  *ofArc(word, head) {
    const { tables } = this;
    const [relation, above] = [this.relation(word), this.relation(head)];
    if (tables.headFirst.includes(relation) && head.id > word.id) yield ["head-first", word, head];
    if (relation === "fixed" && this.externalTag(head) === "PROPN") yield ["fixed-proper-noun", word, head];
    const isNegation =
      relation === "advmod" && feature(word, "Polarity") === "Neg" && tables.negationTags.includes(word.tags.upos);
    const ofPossessive =
      above === "det" && feature(head, "Poss") === "Yes" && tables.childrenOfPossessive.includes(relation);
    const fits = relation === "_" || (tables.allowedChildren[above]?.includes(relation) ?? true);
    if (!fits && !(isNegation && above !== "punct") && !ofPossessive) yield ["function-word-dependent", word, head];
    const isNominal = tables.nominalTags.includes(head.tags.upos) && tables.nominalRelations.includes(above);
    if (relation === "obl" && isNominal && !this.dependents(head, tables.childrenOfPredicate).length) {
      yield ["oblique-of-nominal", word, head];
    }
    const crossed = relation === "punct" && this.crossedBy(word, head);
    if (crossed) yield ["crossing-punctuation", word, crossed];
  }

  /**
   * Returns a word whose arc crosses that of a punctuation mark.
   * @type {(mark: Word, head: Word) => Word | undefined}
   */
  crossedBy(mark, head) {
    const between = this.words.slice(Math.min(mark.id, head.id), Math.max(mark.id, head.id) - 1);
    /** @param {number} id */
    const isPastMark = (id) => (id - mark.id) * (head.id - mark.id) < 0;
    const leaving = between.find((word) => isPastMark(word.head) || !dominates(head, word.id));
    return leaving ?? between.flatMap((word) => this.children[word.id]).find((child) => isPastMark(child.id));
  }

  /** @type {(head: Word) => Found} */
  *ofDependents(head) {
    const subjects = this.dependents(head, this.tables.subjects).filter(
      (word) => !word.deprel.endsWith(":outer") && !hasMisc(word, "Subject=Outer"),
    );
    const [objects, parts] = [this.dependents(head, ["obj"]), this.dependents(head, ["goeswith"])];
    for (const [place, word] of subjects.slice(1).entries()) yield ["second-subject", word, subjects[place]];
    for (const [place, word] of objects.slice(1).entries()) yield ["second-object", word, objects[place]];
    for (const [place, part] of parts.entries()) {
      const { upos, lemma, feats } = part.tags;
      const isGlued = hasMisc(this.words[part.id - 2], "SpaceAfter=No");
      if (part.id !== head.id + 1 + place || isGlued) yield ["goeswith-gap", part, head];
      if (upos !== "X" || lemma !== "_" || feats !== "_") yield ["goeswith-annotation", part, head];
    }
    const lacksTypo = parts.length && feature(head, "Typo") !== "Yes";
    if (lacksTypo && this.words.some(({ tags }) => tags.feats !== "_")) yield ["goeswith-typo", head, parts[0]];
  }
}

/** @type {(tables: RuleTables, sentence: Sentence) => BrokenRule[]} */
export function brokenRules(tables, sentence) {
  const checks = new Checks(tables, sentence);
  const found = sentence.words.flatMap((word) => [
    ...checks.ofTag(word),
    ...(word.head > 0 ? checks.ofArc(word, sentence.words[word.head - 1]) : []),
    ...checks.ofDependents(word),
  ]);
  return found.map(([name, word, other]) => {
    /** @type {Record<string, string | number>} */
    const values = {
      relation: checks.relation(word),
      tag: checks.externalTag(word),
      other: other.id,
      other_relation: checks.relation(other),
    };
    return {
      name,
      word,
      other,
      description: tables.descriptions[name].replace(/\{(\w+)\}/g, (_, key) => `${values[key]}`),
    };
  });
}
