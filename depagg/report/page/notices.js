// What the top of the page says of the answers: where they came from, and what is still due.

/** @import { Child } from "./dom.js" */
/** @import { Offer } from "./legacy.js" */
/** @import { Inherited, Stray } from "./storage.js" */
import { clashList } from "./clashes.js";
import { DATA, IS_TREEBANK, answers, store } from "./data.js";
import { button, byId, html, setChildren, tell } from "./dom.js";
import { download, newFileName } from "./files.js";
import { oldAnswers } from "./legacy.js";
import { counted, grouped } from "./text.js";

/** @type {(text: Child, choices?: {label: string, run: () => void}[], onDismiss?: () => void) => void} */
function notify(text, choices = [], onDismiss) {
  /** @param {(() => void) | undefined} action */
  const closing = (action) => () => {
    node.remove();
    action?.();
    dispatchEvent(new Event("resize"));
  };
  const buttons = [
    choices.map(({ label, run }) => [button(label, null, closing(run)), " "]),
    button("Dismiss", null, closing(onDismiss)),
  ];
  const node = html("p", { class: "why moved" }, text, " ", buttons);
  byId("notices").append(node);
}

/** @param {Inherited} inherited */
function describe({ unsaved, unmerged, contested, withdrawn, lastFile }) {
  const { before: command, folder } = DATA.next;
  const namesOthers = !folder && /corrections-.*\d{6}/.test(command);
  const isLeftOut = unmerged > 0 || (lastFile && namesOthers && !command.includes(lastFile));
  const file = lastFile ? html("bdi", {}, lastFile) : "the saved file";
  const sentences = [
    unsaved > 0 &&
      `${counted(unsaved, "answer")} that you had not saved ${unsaved === 1 ? "is" : "are"} kept: save again. `,
    isLeftOut &&
      !IS_TREEBANK && ["This page may have been made without ", file, "; if so, give that file to depagg too. "],
    unmerged > 0 &&
      IS_TREEBANK && [
        `The treebank differs from ${counted(unmerged, "answer")} in `,
        file,
        ". If you have yet to apply that file, you can Load it here. ",
      ],
    withdrawn > 0 && `You took back ${counted(withdrawn, "answer")} after saving, which the saved file still has. `,
    contested > 0 && `${counted(contested, "displaced or undecided answer")} did not come along. `,
  ].filter(Boolean);
  if (sentences.length) notify(["This page was rewritten. ", sentences]);
}

/** @param {Offer} offer */
function offerOld({ isSamePage, size, missing, take, dismiss }) {
  if (isSamePage) return take();
  const others = missing
    ? ` Another ${grouped(missing)} are for sentences that this page lacks; one made with a larger --review will offer them.`
    : "";
  const text = `This browser has ${counted(size, "answer")} from a page of depagg 0.2.0, which seem to be for this text.${others}`;
  return notify(text, [{ label: "Take them", run: take }], dismiss);
}

/** @param {Stray} stray */
function offerStray({ size, file, take, release, dismiss }) {
  if (!size) return;
  const text = `The page that was here before left ${counted(size, "unsaved answer")} for what seems to be another text. This browser keeps them for the next page of that text.`;
  const saveApart = () => {
    download(`other-text-${newFileName()}`, file);
    release();
  };
  const choices = [
    { label: "Save them in a file of their own", run: saveApart },
    { label: "It is the same text: take them", run: take },
  ];
  notify(text, choices, dismiss);
}

function showState() {
  const { isUnsaved, clashes } = answers;
  byId("save").classList.toggle("primary", isUnsaved);
  byId("unsaved").textContent = isUnsaved ? "unsaved answers" : answers.written.length ? "saved" : "";
  byId("unstored").hidden = store.isWorking;
  const decide = button("Decide", null, () => tell("Clashes", clashList()));
  setChildren(
    byId("waiting"),
    clashes.size > 0 && [`${counted(clashes.size, "loaded answer")} against this page's, not yet decided. `, decide],
  );
}

/** Takes over what earlier pages left in the browser, and from then on shows the answers' state. */
export function startNotices() {
  const { inherited, strays } = store.inherit();
  inherited.forEach(describe);
  strays.forEach(offerStray);
  oldAnswers(store).forEach(offerOld);
  answers.addEventListener("change", showState);
  showState();
}
