// Keeps the answers in the browser's storage, and hands them on to the next page of the same text.

/** @import { Answers, State } from "./answers.js" */
/** @import { Block } from "./conllu.js" */
import { hasArc, isReal } from "./answers.js";
import { readBlocks, writeClashes, writeCorrections } from "./conllu.js";
import { recordsOf030 } from "./legacy.js";
import { Finder, join } from "./loading.js";
import { FIELDS, namesFor, partOf } from "./names.js";
import { TAGS, sameArc } from "./sentences.js";

const PREFIX = "depagg-3:";

/**
 * @typedef {object} Page
 * @property {string} key a hash of its text, its sentences and the corrections that it was made from
 * @property {string} [oldKey] as releases up to 0.3.0 made it
 * @property {string[]} text a fingerprint of each shard
 * @property {string} part
 * @property {string} path
 * @property {boolean} isTreebank
 */

/**
 * What a later page takes over. It is text, since that page has other sentences.
 * @typedef {object} Handover
 * @property {string} unsaved a corrections file
 * @property {string} saved likewise
 * @property {[file: string, text: string][]} [waiting] the loaded answers of the undecided clashes
 * @property {number} contested the displaced answers, which no file holds
 * @property {number} [withdrawn] in a record of 0.3.0, which cannot say what was taken back
 */

/**
 * @typedef {object} Fate
 * @property {Page} page
 * @property {Handover | null} handover
 * @property {boolean} [isHandedOn] another page or a file has taken the unsaved answers
 * @property {boolean} [isDismissed] they are not to be offered to another text again
 * @property {boolean} [isOld] from 0.3.0
 */

/**
 * @typedef {State & Fate} Stored
 * @typedef {{unsaved: number, unmerged: number, contested: number, withdrawn: number, lastFile: string}} Inherited
 */

/**
 * Unsaved answers that a page at this path has left, for sentences that may not be in this text.
 * @typedef {{size: number, file: string, take: () => void, release: () => void, dismiss: () => void}} Stray
 */

/**
 * Takes out of these sentences every answer that an earlier page had saved in a file, or loaded from one.
 * @type {(blocks: Block[], stored: Stored) => void}
 */
function dropFiled(blocks, { log, saved, downloaded = {} }) {
  const loaded = log.flatMap((step) => (step.isFixed ? [] : (step.loaded ?? []))).flatMap(([, , names]) => names);
  const given = Object.keys(saved).flatMap((place) => downloaded[place]?.given ?? []);
  const filed = new Set([...loaded, ...given.map((name) => name.split("@")[0])]);
  for (const { words } of blocks) {
    words.forEach((row, at) => {
      const unfiled = FIELDS.filter((field) => !namesFor(row.names, at + 1, field).some((name) => filed.has(name)));
      const parts = unfiled.map((field) => partOf(row.answer, field));
      row.answer = Object.assign({ isSkipped: row.answer.isSkipped }, ...parts);
    });
  }
}

export class Store {
  isWorking = true;
  #isRestoring = false;
  /** @type {string | null | undefined} this page's record, as this tab last read or wrote it */
  #known;

  /**
   * @param {() => Storage} storage may throw, where the browser forbids storage
   * @param {Answers} answers
   * @param {Page} page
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

  #record() {
    try {
      return this.storage().getItem(this.key);
    } catch {
      return null;
    }
  }

  /** Reads this page's answers, at the start or if another tab has changed them. */
  restore() {
    const record = this.#record();
    if (record === this.#known) return;
    this.#known = record;
    const [, stored] = this.entries(this.key).find(([key]) => key === this.key) ?? [];
    if (!stored) return;
    this.#isRestoring = true;
    this.answers.restore(stored);
    if (stored.isHandedOn) this.answers.markDownloaded(stored.lastFile);
    this.#isRestoring = false;
  }

  #keep() {
    const { answers, page } = this;
    /** @param {boolean} isSaved */
    const file = (isSaved) =>
      writeCorrections(
        answers,
        page,
        answers.written.filter((word) => answers.isSaved(word) === isSaved),
      );
    const [waiting, contested] = [writeClashes(answers), answers.displaced.length];
    const handover = { unsaved: file(false), saved: file(true), waiting, contested };
    const stored = { ...answers.state, page, handover };
    // When the storage is full, what a file already holds matters least.
    this.isWorking =
      this.write(this.key, stored) || this.write(this.key, { ...stored, handover: { ...handover, saved: "" } });
    this.#known = this.#record();
  }

  /**
   * Takes over from the other pages of this text. From a page of another text at this path, it
   * takes only unsaved answers for its own sentences, and the rest stay where they are.
   */
  inherit() {
    const { page } = this;
    /** @param {Page} other A text is the same if it has only gained shards. */
    const isSameText = (other) =>
      other.isTreebank === page.isTreebank && other.text.every((shard) => page.text.includes(shard));
    /** @type {[string, Stored][]} */
    const others = [...recordsOf030(this), ...this.entries(PREFIX).filter(([key]) => key !== this.key)];
    const related = others.filter(
      ([, { page: other }]) => other.path === page.path || (isSameText(other) && other.part === page.part),
    );
    // A page keeps its own answers until the next but one, in case it is opened once more.
    const isNewPage = related.some(([, { handover }]) => handover);
    /** @type {{inherited: Inherited[], strays: Stray[]}} */
    const found = { inherited: [], strays: [] };
    for (const [key, { handover }] of related) if (isNewPage && !handover) this.write(key, null);
    for (const [key, stored] of related) {
      if (!stored.handover) continue;
      const [ours, rest] = isSameText(stored.page) ? [stored.handover, null] : this.#divided(stored.handover);
      found.inherited.push(this.#takeOver(ours, ours === stored.handover ? stored : { ...stored, lastFile: "" }));
      if (this.isWorking) this.write(key, { ...stored, handover: rest, isHandedOn: !rest });
      if (rest && !stored.isDismissed) found.strays.push(this.#stray(key, { ...stored, handover: rest }, rest));
    }
    return found;
  }

  /**
   * Returns what this page takes of another text's handover, and what is left if any of that is unsaved.
   * @type {(handover: Handover) => [Handover, Handover | null]}
   */
  #divided(handover) {
    const finder = new Finder(this.answers.onPage);
    const sentences = handover.unsaved.match(/[^]+?\n\n/g) ?? [];
    const ours = sentences.filter((text) => readBlocks(text).some((block) => finder.find(block)));
    const unsaved = sentences.filter((text) => !ours.includes(text)).join("");
    return [{ unsaved: ours.join(""), saved: "", contested: 0 }, unsaved ? { ...handover, unsaved } : null];
  }

  /** @type {(key: string, stored: Stored, rest: Handover) => Stray} */
  #stray(key, stored, rest) {
    const words = readBlocks(rest.unsaved).flatMap((block) => block.words);
    const release = () => void this.write(key, { ...stored, handover: null, isHandedOn: true });
    return {
      size: words.filter(({ answer, replaces }) => isReal(answer) || replaces.length).length,
      file: rest.unsaved,
      take: () => {
        this.#takeOver(rest, stored);
        if (this.isWorking) release();
      },
      release,
      dismiss: () => void this.write(key, { ...stored, isDismissed: true }),
    };
  }

  /**
   * Takes every unsaved answer. A merge's page also takes the saved ones that its sentences lack.
   * A treebank's takes none that a file has: it may have been applied, and the treebank edited since.
   * @type {(handover: Handover, stored: Stored) => Inherited}
   */
  #takeOver({ unsaved, saved, waiting = [], contested, withdrawn = 0 }, stored) {
    const [{ answers }, { lastFile, isOld }] = [this, stored];
    const lacking = this.#unmerged(readBlocks(saved));
    let unmerged = lacking.flatMap(({ words }) => words).filter(({ answer }) => isReal(answer)).length;
    if (!this.page.isTreebank) {
      const due = new Set(answers.written.filter((word) => !answers.isSaved(word)));
      unmerged = join(answers, lacking, lastFile, { isFixed: true }).added;
      answers.markSaved(
        lastFile || answers.lastFile,
        answers.written.filter((word) => !due.has(word)),
      );
    }
    const finder = new Finder(answers.onPage);
    const all = readBlocks(unsaved);
    if (this.page.isTreebank) dropFiled(all, stored);
    const blocks = all.filter(
      (block) => finder.find(block) || block.words.some(({ answer, replaces }) => isReal(answer) || replaces.length),
    );
    // Without names, they count as given on this page, and so replace what it was made from.
    if (isOld) for (const word of blocks.flatMap(({ words }) => words)) word.names = [];
    const { words } = join(answers, blocks, "the earlier page", { isLater: true });
    const stillSaved = answers.written.filter((word) => answers.isSaved(word) && !words.includes(word));
    if (words.length) answers.markSaved(answers.lastFile, stillSaved);
    for (const [file, text] of waiting) join(answers, readBlocks(text), file);
    return { unsaved: words.length, unmerged, contested, withdrawn, lastFile };
  }

  /**
   * Returns those of the saved answers that are on this page, and that it shows no trace of.
   * @param {Block[]} blocks
   */
  #unmerged(blocks) {
    const finder = new Finder(this.answers.onPage);
    return blocks.filter((block) => {
      const sentence = finder.find(block);
      sentence?.words.forEach((word, place) => {
        const [row, earlier] = [block.words[place], this.answers.ledger.earlier(word)];
        const { answer, replaces } = row;
        if (replaces.some((name) => sentence.earlier.held.includes(name))) return;
        const isShown = this.page.isTreebank ? sameArc(answer, word.given) : word.checked;
        if (isShown && hasArc(answer)) row.answer = {};
        for (const { name } of TAGS) {
          if (earlier[name] || (!hasArc(answer) && answer[name]?.value === word.given[name])) delete answer[name];
        }
      });
      return sentence;
    });
  }
}
