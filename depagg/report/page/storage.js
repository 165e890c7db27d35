// Keeps the answers in the browser's storage, and hands them on when depagg rewrites the page.

/** @import { Answers } from "./answers.js" */
/** @import { Block } from "./conllu.js" */
import { hasArc, isReal } from "./answers.js";
import { readBlocks, writeCorrections } from "./conllu.js";
import { Finder, join } from "./loading.js";
import { TAGS } from "./sentences.js";

const PREFIX = "depagg-2:";

/**
 * What a later page at the same path takes over. It is text, since that page has other sentences.
 * @typedef {object} Handover
 * @property {string} unsaved a corrections file
 * @property {string} saved likewise
 * @property {number} contested the displaced answers and waiting clashes, which neither file holds
 * @property {number} withdrawn
 */

/**
 * @typedef {Pick<Answers, "log" | "saved" | "lastFile"> & {path: string, handover: Handover | null}} Stored
 * @typedef {{unsaved: number, unmerged: number, contested: number, withdrawn: number, lastFile: string}} Inherited
 */

export class Store {
  isWorking = true;
  #isRestoring = false;

  /**
   * @param {() => Storage} storage may throw, where the browser forbids storage
   * @param {Answers} answers
   * @param {{key: string, path: string, isTreebank: boolean}} page `key` is a hash of its sentences
   */
  constructor(storage, answers, page) {
    this.storage = storage;
    this.answers = answers;
    this.page = page;
    this.key = PREFIX + page.key;
    this.restore();
    answers.addEventListener("change", () => this.#isRestoring || this.#keep());
  }

  /**
   * Returns the keys that start with `prefix`, each with its value.
   * @type {(prefix: string) => [string, any][]}
   */
  entries(prefix) {
    try {
      const storage = this.storage();
      const keys = Array.from({ length: storage.length }, (_, place) => storage.key(place) ?? "");
      return keys.filter((key) => key.startsWith(prefix)).map((key) => [key, JSON.parse(storage.getItem(key) ?? "")]);
    } catch {
      this.isWorking = false;
      return [];
    }
  }

  /**
   * Stores a value, or removes the key for null. Returns whether the browser allowed it.
   * @type {(key: string, value: unknown) => boolean}
   */
  write(key, value) {
    try {
      if (value === null) this.storage().removeItem(key);
      else this.storage().setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  /** Reads this page's answers, which another tab may have changed. */
  restore() {
    this.#isRestoring = true;
    for (const [, stored] of this.entries(this.key)) this.answers.restore(stored);
    this.#isRestoring = false;
  }

  #keep() {
    const { answers } = this;
    const { log, saved, lastFile, touched, withdrawn } = answers;
    /** @param {boolean} isSaved */
    const file = (isSaved) =>
      writeCorrections(
        answers,
        this.page.isTreebank,
        touched.filter((word) => answers.isSaved(word) === isSaved),
      );
    const contested = answers.displaced.length + answers.clashes.size;
    const handover = { unsaved: file(false), saved: file(true), contested, withdrawn };
    const stored = { log, saved, lastFile, path: this.page.path, handover };
    // When the storage is full, what a file already holds matters least.
    this.isWorking =
      this.write(this.key, stored) || this.write(this.key, { ...stored, handover: { ...handover, saved: "" } });
  }

  /**
   * Takes over from the pages that stood at this path before: every unsaved answer, and the saved
   * ones that this page's sentences still lack. Returns what came from each such page.
   */
  inherit() {
    /** @type {[string, Stored][]} */
    const earlier = this.entries(PREFIX).filter(([key, { path }]) => key !== this.key && path === this.page.path);
    /** @type {Inherited[]} */
    const inherited = [];
    // A page keeps its own answers until the next but one, in case it is written once more.
    const isNewPage = earlier.some(([, { handover }]) => handover);
    for (const [key, { handover }] of earlier) if (isNewPage && !handover) this.write(key, null);
    for (const [key, stored] of earlier) {
      if (!stored.handover) continue;
      inherited.push(this.#takeOver(stored.handover, stored.lastFile));
      if (this.isWorking) this.write(key, { ...stored, handover: null });
    }
    return inherited;
  }

  /** @type {(handover: Handover, lastFile: string) => Inherited} */
  #takeOver({ unsaved, saved, contested, withdrawn }, lastFile) {
    const { answers } = this;
    const alreadySaved = answers.touched.filter((word) => answers.isSaved(word));
    const before = new Set(answers.touched);
    const unmerged = join(answers, this.#unmerged(readBlocks(saved)), lastFile, true).added;
    answers.markSaved(lastFile, [...alreadySaved, ...answers.touched.filter((word) => !before.has(word))]);
    const finder = new Finder(answers.onPage);
    const blocks = readBlocks(unsaved).filter(
      (block) => finder.find(block) || block.words.some(({ answer }) => isReal(answer)),
    );
    const { added, clashes } = join(answers, blocks, "the earlier page", true);
    return { unsaved: added + clashes, unmerged, contested, withdrawn, lastFile };
  }

  /**
   * Returns those of the saved answers that are on this page, and that it shows no trace of.
   * @param {Block[]} blocks
   */
  #unmerged(blocks) {
    const finder = new Finder(this.answers.onPage);
    return blocks.filter((block) => {
      const sentence = finder.find(block);
      sentence?.words.forEach(({ checked, given }, place) => {
        const { answer } = block.words[place];
        if (checked && hasArc(answer)) block.words[place].answer = {};
        for (const { name } of TAGS) if (!hasArc(answer) && answer[name]?.value === given[name]) delete answer[name];
      });
      return sentence;
    });
  }
}
