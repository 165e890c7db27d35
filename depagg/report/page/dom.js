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
 * Returns a button for the end of a list that scrolls. It counts the rows that are out of sight, and turns to them.
 * `footer` selects a row that may stay in sight over the others.
 * @type {(list: HTMLElement, rows: string, name: (count: number) => string, footer?: string) =>
 *   {node: HTMLElement, update: () => void}}
 */
export function restCounter(list, rows, name, footer) {
  const isAtEnd = () => list.scrollTop + list.clientHeight > list.scrollHeight - 2;
  const turn = () => (list.scrollTop = isAtEnd() ? 0 : list.scrollTop + 0.6 * list.clientHeight);
  const label = button("", null, turn, { tabindex: -1, "data-repeats": "" });
  const node = html("div", { class: "rest", hidden: "" }, label);
  const update = () => {
    node.hidden = list.scrollHeight - list.clientHeight < 4;
    if (node.hidden) return;
    const frame = list.getBoundingClientRect();
    const bottom = Math.min(
      frame.bottom,
      (footer && list.querySelector(footer)?.getBoundingClientRect().top) || Infinity,
    );
    const boxes = [...list.querySelectorAll(rows)].map((row) => row.getBoundingClientRect());
    const count = boxes.filter((box) => box.top < frame.top - 4 || box.bottom > bottom + 4).length;
    label.textContent = `${count ? name(count) : "More"} ${isAtEnd() ? "↑" : "↓"}`;
  };
  list.addEventListener("scroll", update);
  new ResizeObserver(update).observe(list);
  return { node, update };
}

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
