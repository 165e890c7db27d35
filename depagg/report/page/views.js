// Which view is on show.

/** @import { Keys } from "./card.js" */
import { address } from "./address.js";
import { CheckView } from "./check.js";
import { DATA } from "./data.js";
import { byId } from "./dom.js";
import { ListView } from "./list.js";

/** @typedef {{open(): void, focus(): void, redraw(): void, keys(): Keys}} View */

/** @type {View} */
const STILL = { open() {}, focus() {}, redraw() {}, keys: () => ({}) };
const VIEWS = new Map(Object.entries({ check: new CheckView(), sentences: new ListView(), overview: STILL }));
for (const name of VIEWS.keys()) if (!byId(`view-${name}`)) VIEWS.delete(name);

let view = STILL;

export const currentView = () => view;

export function openView() {
  const usual = DATA.queue.length || !VIEWS.has("overview") ? "check" : "overview";
  const wanted = [...VIEWS.keys()].find((name) => name === address().get("view")) ?? usual;
  for (const name of VIEWS.keys()) {
    byId(`view-${name}`).hidden = name !== wanted;
    byId(`tab-${name}`).setAttribute("aria-current", name === wanted ? "page" : "false");
  }
  document.body.dataset.view = wanted;
  scrollTo(0, 0);
  view = VIEWS.get(wanted) ?? STILL;
  view.open();
}
