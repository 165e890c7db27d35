// The view and the search are in the address, as `#view=sentences&q=he`, so a reload keeps them.

import { byId } from "./dom.js";

export const address = () => new URLSearchParams(location.hash.slice(1));

/** @param {Record<string, string>} values */
export function setAddress(values) {
  const hash = `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
  byId(`tab-${values.view}`).setAttribute("href", hash);
  try {
    history.replaceState(null, "", hash);
  } catch {
    // Safari limits how often this may be called, and a sandboxed frame forbids it.
  }
}
