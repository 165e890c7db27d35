// The keyboard. Keys go to the view on show, wherever the focus is.

// On a layout without Latin letters, or whose top row needs Shift, a key is known by its place.
function keyName({ key, code }) {
  const place = code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
  if (/^[a-z/?]$/i.test(key) || !place) return code === "Slash" && !/^[a-z?-]$/i.test(key) ? "/" : key.toLowerCase();
  return place;
}

const showHelp = () => byId("help").showModal();

// Holding a key down may move, but never answer for words that nobody saw.
const MAY_REPEAT = new Set(["arrowleft", "arrowright"]);

function actionFor(event) {
  const name = keyName(event);
  const isTyping = event.target.matches("input, select");
  if (event.altKey || document.querySelector("dialog[open]")) return undefined;
  if (event.ctrlKey || event.metaKey) return name === "s" ? save : name === "z" && !isTyping && !event.shiftKey ? view.keys().u : undefined;
  if (isTyping || event.target.closest(".editor")) return undefined;
  // Enter belongs to a button or link that was reached with Tab.
  if (name === "enter" && event.target.matches("a, summary, button:not(.word)")) return undefined;
  return name === "?" ? showHelp : view.keys()[name];
}

addEventListener("keydown", (event) => {
  const action = event.defaultPrevented ? undefined : actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || MAY_REPEAT.has(keyName(event))) action();
});

// A clicked button would keep the focus, and take the next Enter for itself.
addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  if (event.detail && control && !control.closest(".editor, dialog") && document.activeElement === control) view.focus();
});
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", () => view.focus());
byId("keys").addEventListener("click", showHelp);
