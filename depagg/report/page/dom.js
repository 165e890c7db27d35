// Building the page's elements. Strings become text nodes, so nothing from a file is read as markup.

/**
 * @typedef {Node | string | number | null | undefined | false | Children} Child
 * @typedef {Child[]} Children
 * @typedef {Record<string, string | number | boolean | ((event: any) => unknown)>} Attributes a function listens for that event
 */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} id */
export const dialogById = (id) => /** @type {HTMLDialogElement} */ (byId(id));

/** @type {(child: Child) => (Node | string)[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return typeof child === "number" ? [`${child}`] : child ? [child] : [];
}

/** @type {<T extends Element>(node: T, attributes: Attributes, children: Children) => T} */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, `${value}`);
  }
  node.append(...nodesOf(children));
  return node;
}

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes, ...children: Children) => HTMLElementTagNameMap[Tag]} */
export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Children) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(node: Element, ...children: Children) => void} */
export const setChildren = (node, ...children) => node.replaceChildren(...nodesOf(children));

/**
 * Returns a button that shows its key, if it has one.
 * @type {(label: string, key: string | null, click: (event: any) => unknown, attributes?: Attributes) => HTMLButtonElement}
 */
export const button = (label, key, click, attributes = {}) =>
  html("button", { type: "button", click, ...attributes }, label, key && html("kbd", { "aria-hidden": true }, key));

/** @type {(parts: Children, separator: Child) => Children} */
export const joined = (parts, separator) => parts.flatMap((part, place) => (place ? [separator, part] : [part]));

/**
 * Shows a message in front of the page.
 * @type {(title: string, ...parts: Children) => void}
 */
export function tell(title, ...parts) {
  byId("message-title").textContent = title;
  setChildren(byId("message-body"), parts);
  if (dialogById("message").open) return;
  dialogById("message").showModal();
  // A stray Enter must close it, and not press a button that decides something.
  byId("message-close").focus();
}
