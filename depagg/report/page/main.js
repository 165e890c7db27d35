// Starts the page. html.py joins this module and those that it imports into one script.

import { onAddressChange } from "./address.js";
import { answers, store } from "./data.js";
import { byId, inputById } from "./dom.js";
import { load, save } from "./files.js";
import { typedField } from "./form.js";
import { dropSecondClick, keepTypedText, onKey, releaseFocus, showHelp } from "./keys.js";
import { startNotices } from "./notices.js";
import { currentView, openView } from "./views.js";

startNotices();
openView();

answers.addEventListener("change", () => currentView().redraw());
onAddressChange(openView);
// Another tab may have this page open too, and a key or a click may overtake the news of its answers.
for (const type of ["storage", "keydown", "click"]) addEventListener(type, () => store.restore(), { capture: true });
addEventListener("keydown", onKey);
for (const type of /** @type {const} */ (["mousedown", "click"]))
  addEventListener(type, keepTypedText, { capture: true });
addEventListener("click", dropSecondClick, { capture: true });
addEventListener("click", releaseFocus);
addEventListener("beforeunload", (event) => (answers.isUnsaved || typedField()) && event.preventDefault());
// The `close` event would be too late: a busy browser handles the next keys before it.
for (const dialog of document.querySelectorAll("dialog"))
  new MutationObserver(() => dialog.open || currentView().focus()).observe(dialog, { attributeFilter: ["open"] });

const chooser = inputById("file");
byId("keys").addEventListener("click", showHelp);
byId("save").addEventListener("click", save);
byId("load").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", async () => {
  const [file] = chooser.files ?? [];
  if (file) await load(file);
  chooser.value = "";
  // The person may have begun to type while the file was read.
  if (!typedField()) openView();
});
