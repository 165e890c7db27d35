// The view and the search are in the address, as `#view=sentences&q=he`, so a reload keeps them.

import { byId } from "./dom.js";

// The address that the view on show was opened from, or has set.
let shown = location.hash;

export const address = () => new URLSearchParams(location.hash.slice(1));

/** @param {Record<string, string>} values */
export function setAddress(values) {
  const hash = `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
  byId(`tab-${values.view}`).setAttribute("href", hash);
  try {
    history.replaceState(null, "", hash);
    shown = location.hash;
  } catch {
    // Safari limits how often this may be called, and a sandboxed frame forbids it.
  }
}

/**
 * Calls `listener` when a link or the history changes the address. A link does not wait for
 * `hashchange`: a busy browser handles the next keys first, and they would answer in the old view.
 * @param {() => void} listener
 */
export function onAddressChange(listener) {
  const follow = () => {
    if (location.hash === shown) return;
    shown = location.hash;
    listener();
  };
  addEventListener("hashchange", follow);
  for (const link of document.querySelectorAll("a")) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      location.hash = link.hash;
      follow();
    });
  }
}
