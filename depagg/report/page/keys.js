// The keyboard and the mouse. Keys go to the view on show, wherever the focus is.

import { dialogById } from "./dom.js";
import { save } from "./files.js";
import { typedField } from "./form.js";
import { currentView } from "./views.js";

// Holding a key down may move, but never answer for words that nobody saw.
const MAY_REPEAT = new Set(["arrowleft", "arrowright", "pageup", "pagedown"]);
const DOUBLE_TAP_MS = 300;

export const showHelp = () => dialogById("help").showModal();

/**
 * Returns a key's name. On a layout without Latin letters, or whose top row needs Shift, its place tells.
 * @param {KeyboardEvent} event
 */
function keyName({ key, code }) {
  const place = code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
  if (/^[a-z/?]$/i.test(key) || !place) return code === "Slash" && !/^[a-z?-]$/i.test(key) ? "/" : key.toLowerCase();
  return place;
}

/** @param {Event} event */
const targetOf = ({ target }) => (target instanceof Element ? target : document.body);

function backToTyping() {
  const input = typedField();
  const problem = input?.form?.querySelector(".problem");
  if (problem) problem.textContent ||= "First set what you typed with Enter, or drop it with Esc.";
  if (!input?.form?.contains(document.activeElement)) input?.focus();
}

/**
 * Keeps an editor with typed text open when the click is elsewhere, unless it picks the arc's head.
 * @param {MouseEvent} event
 */
export function keepTypedText(event) {
  const [form, target] = [typedField()?.form, targetOf(event)];
  if (!form || target.closest(".editor, dialog")) return;
  const isWord = target.closest(".word, .text > *")?.closest(".card")?.contains(form);
  if (isWord && form.matches(".arc-editor")) return;
  event.stopImmediatePropagation();
  event.preventDefault();
  backToTyping();
}

/** @param {KeyboardEvent} event */
function actionFor(event) {
  const [name, target, keys] = [keyName(event), targetOf(event), currentView().keys()];
  const isTyping = target.matches("input, select");
  if (event.altKey || document.querySelector("dialog[open]")) return undefined;
  if (event.ctrlKey || event.metaKey)
    return name === "s" ? save : name === "z" && !isTyping && !event.shiftKey ? keys.u : undefined;
  if (typedField() && !target.closest(".editor") && name !== "tab" && name !== "shift") return backToTyping;
  if (isTyping && name === "escape" && target.id === "question") return () => currentView().focus();
  if (isTyping || target.closest(".editor")) return undefined;
  // Enter belongs to a button or link that was reached with Tab, but not while it is held.
  if (name === "enter" && target.matches("a, summary, button:not(.word)") && !event.repeat) return undefined;
  return name === "?" ? showHelp : keys[name];
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const action = event.defaultPrevented ? undefined : actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || MAY_REPEAT.has(keyName(event))) action();
}

let lastTap = -Infinity;

/**
 * Drops the second half of a double click or tap, which would land on whatever the first brought up.
 * @param {MouseEvent} event
 */
export function dropSecondClick(event) {
  // Not every browser counts taps as it does clicks.
  const isTap = event.detail > 0 && matchMedia("(pointer: coarse)").matches;
  const isSecond = event.detail > 1 || (isTap && event.timeStamp - lastTap < DOUBLE_TAP_MS);
  if (isTap) lastTap = event.timeStamp;
  if (!isSecond || targetOf(event).closest("input, [data-repeats]")) return;
  event.stopPropagation();
  event.preventDefault();
  if (!document.querySelector("dialog[open]")) currentView().focus();
}

/**
 * Takes the focus from a clicked button, which would keep the next Enter for itself.
 * @param {MouseEvent} event
 */
export function releaseFocus(event) {
  const control = targetOf(event).closest("a, button");
  if (event.detail && control && !control.closest(".editor, dialog") && document.activeElement === control)
    currentView().focus();
}
