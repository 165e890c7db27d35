// What a download must say of each word: the names of its answers, and of those that they replace.

/** @import { Answer, Patch } from "./answers.js" */
/** @import { Field } from "./names.js" */
/** @import { Word } from "./sentences.js" */
import { FIELDS, isNameOf, nameOf, namesFor, partOf, randomId, valueOf } from "./names.js";
import { TAGS, checkedEarlier, placeOf } from "./sentences.js";

/** @typedef {{answer: Answer, names: string[], replaces: string[]}} Entry */

/**
 * What follows from the log of steps, and so can be undone.
 * @typedef {object} Logged
 * @property {Map<Field, string>} own the names of the answers that were given on this page
 * @property {Set<string>} loaded those that files brought
 * @property {Set<string>} dropped those of files that the person, or another file, has overruled
 */

/** @typedef {{given: string[], replaced: string[]}} Downloaded what no undo can take out of a file */

export class Ledger {
  /** Tells this page, in this browser, from all others. */
  id = randomId();
  /** Goes up when a download takes back copies of loaded answers, so that these can be loaded again. */
  round = 1;
  /** @type {Record<string, Downloaded>} by a word's place */
  downloaded = {};
  /** @type {Map<Word, Logged>} */
  logged = new Map();

  /** What downloads call this page. */
  get page() {
    return `${this.id}.${this.round}`;
  }

  /** @type {(word: Word) => Logged} */
  of(word) {
    const logged = this.logged.get(word) ?? { own: new Map(), loaded: new Set(), dropped: new Set() };
    this.logged.set(word, logged);
    return logged;
  }

  /** @type {(word: Word) => Downloaded} */
  downloadedOf(word) {
    return this.downloaded[placeOf(word)] ?? { given: [], replaced: [] };
  }

  /**
   * Notes that the person has set or cleared the fields in `patch`, which leaves the word with `answer`.
   * @type {(word: Word, patch: Patch, answer: Answer, occasion: string) => void}
   */
  noteAnswer(word, patch, answer, occasion) {
    const { own, loaded, dropped } = this.of(word);
    for (const field of FIELDS) {
      const cells = field === "arc" ? [patch.head, patch.deprel] : [patch[field]];
      if (cells.every((cell) => cell === undefined)) continue;
      for (const name of namesFor(loaded, word.id, field)) dropped.add(name);
      const value = valueOf(answer, field);
      if (value) own.set(field, nameOf(word.id, field, occasion, value));
      else own.delete(field);
    }
  }

  /**
   * Returns the names of one field of a word's answer; none if that is open.
   * @type {(word: Word, answer: Answer, field: Field) => string[]}
   */
  namesOf(word, answer, field) {
    const value = valueOf(answer, field);
    if (!value) return [];
    const { own, loaded, dropped } = this.of(word);
    const { replaced } = this.downloadedOf(word);
    const all = [own.get(field) ?? "", ...namesFor(loaded, word.id, field)];
    const names = all.filter((name) => isNameOf(name, value) && !dropped.has(name));
    /** @type {(name: string) => string} An answer that comes back after a file replaced it is a new one. */
    const renewed = (name) =>
      replaced.includes(name) || dropped.has(name) ? renewed(nameOf(word.id, field, this.id + name, value)) : name;
    return [...new Set((names.length ? names : [nameOf(word.id, field, this.id, value)]).map(renewed))];
  }

  /**
   * Returns what the corrections that this page was made from say of a word, less what has been dropped.
   * @param {Word} word
   */
  earlier(word) {
    const { dropped } = this.of(word);
    /** @param {Field} field */
    const held = (field) => namesFor(word.sentence.earlier.held, word.id, field);
    const isDropped = held("arc").length > 0 && held("arc").every((name) => dropped.has(name));
    /** @type {Answer} */
    const answer = isDropped ? {} : checkedEarlier(word);
    for (const { name: field } of TAGS) {
      const value = word.given[field];
      const isHeld = held(field).some((name) => isNameOf(name, value) && !dropped.has(name));
      if (isHeld) answer[field] = { value, isEdited: true };
    }
    return answer;
  }

  /**
   * Returns what a download says of a word whose standing answer is this.
   * @type {(word: Word, standing: Answer) => Entry}
   */
  entry(word, standing) {
    const { loaded, dropped } = this.of(word);
    const { given, replaced } = this.downloadedOf(word);
    const [answer, replaces] = [{ ...standing }, new Set([...replaced, ...dropped])];
    const names = FIELDS.flatMap((field) => {
      const own = this.namesOf(word, standing, field);
      const held = namesFor(word.sentence.earlier.held, word.id, field);
      const isMoved = field === "arc" && word.state === "moved";
      if (isMoved) for (const name of namesFor(loaded, word.id, field)) replaces.add(name);
      if (isMoved || own.some((name) => !loaded.has(name))) for (const name of held) replaces.add(name);
      if (isMoved || own.length || !held.some((name) => replaced.includes(name))) return own;
      // The page shows the earlier answer again, but one of its downloads has replaced that.
      const earlier = this.earlier(word);
      if (valueOf(earlier, field)) Object.assign(answer, partOf(earlier, field));
      return this.namesOf(word, earlier, field);
    });
    for (const name of given) {
      const [plain] = name.split("@");
      if (!names.includes(plain) && !replaces.has(plain)) replaces.add(name);
    }
    return { answer, names, replaces: [...replaces].filter((name) => !names.includes(name)) };
  }

  /**
   * Notes that a file holds these entries. If a Load is undone later, only this page's copies of the
   * loaded answers are taken back, so those are marked with its name.
   * @param {[Word, Entry][]} entries
   */
  noteDownload(entries) {
    let takesBackCopies = false;
    for (const [word, { names, replaces }] of entries) {
      const before = this.downloadedOf(word).given;
      const copies = before.filter((name) => names.includes(name.split("@")[0]));
      const given = names.map((name) => (this.of(word).loaded.has(name) ? `${name}@${this.page}` : name));
      this.downloaded[placeOf(word)] = { given: [...new Set([...copies, ...given])], replaced: replaces };
      takesBackCopies ||= before.some((name) => name.includes("@") && replaces.includes(name));
    }
    if (takesBackCopies) this.round++;
  }
}
