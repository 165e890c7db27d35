// Starts the page. html.py joins this module and those that it imports into one script.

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
addEventListener("hashchange", openView);
addEventListener("keydown", onKey);
for (const type of /** @type {const} */ (["mousedown", "click"]))
  addEventListener(type, keepTypedText, { capture: true });
addEventListener("click", dropSecondClick, { capture: true });
addEventListener("click", releaseFocus);
addEventListener("beforeunload", (event) => (answers.isUnsaved || typedField()) && event.preventDefault());
// Another tab may have this page open too.
addEventListener("storage", ({ key }) => key === store.key && store.restore());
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
  openView();
});
