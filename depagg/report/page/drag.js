// Dragging an arc from its head to its dependent. A finger scrolls the tree instead.

/** @import { Diagram } from "./diagram.js" */
/** @import { Word } from "./sentences.js" */
import { typedField } from "./form.js";

// How near the viewport's edge the pointer makes it scroll, and by how much in each frame.
const EDGE = 30;
const SCROLL_STEP = 10;

/** @type {(diagram: Diagram, viewport: HTMLElement, onDrop: (head: Word, dependent: Word) => void) => void} */
export function onDrag(diagram, viewport, onDrop) {
  diagram.words.forEach((head) =>
    diagram.buttonOf(head.id).addEventListener("pointerdown", (event) => {
      if (event.button || event.pointerType === "touch" || typedField()) return;
      follow(diagram, viewport, head, event, (dependent) => onDrop(head, dependent));
    }),
  );
}

/**
 * Draws the arc to the word under the pointer until it is let go. Escape, or letting go elsewhere, drops it.
 * @type {(diagram: Diagram, viewport: HTMLElement, head: Word, pointer: PointerEvent, onDrop: (word: Word) => void) => void}
 */
function follow(diagram, viewport, head, pointer, onDrop) {
  const [drag, rivals] = [new AbortController(), [...diagram.rivals.children]];
  const listening = { signal: drag.signal, capture: true };
  /** @type {Word | undefined} */
  let dependent;
  let hasLeft = false;
  /** @param {boolean} isDragging */
  const show = (isDragging) => {
    diagram.node.classList.toggle("dragging", isDragging);
    diagram.buttonOf(head.id).classList.toggle("held", isDragging);
    const arc = isDragging && dependent && diagram.drawRivals(dependent, [{ head: head.id, deprel: "?" }]);
    diagram.rivals.replaceChildren(...(arc ? [arc] : rivals));
  };
  const aim = () => {
    const target = document.elementFromPoint(pointer.clientX, pointer.clientY)?.closest(".word");
    const word = diagram.words[diagram.buttons.findIndex((button) => button === target)];
    hasLeft ||= word !== head;
    if (word === dependent || !hasLeft) return;
    dependent = word === head ? undefined : word;
    show(true);
  };
  const scroll = () => {
    if (drag.signal.aborted) return;
    const { left, right } = viewport.getBoundingClientRect();
    const way = Number(pointer.clientX > right - EDGE) - Number(pointer.clientX < left + EDGE);
    if (way && hasLeft) viewport.scrollLeft += way * SCROLL_STEP;
    aim();
    requestAnimationFrame(scroll);
  };
  /** @param {Word} [dropped] */
  const end = (dropped) => {
    drag.abort();
    if (hasLeft) show(false);
    // This redraws the words, so no click follows that would count as one outside the editor.
    if (dropped) onDrop(dropped);
  };
  addEventListener("pointermove", (event) => ((pointer = event), aim()), listening);
  addEventListener("pointerup", () => end(dependent), listening);
  addEventListener("pointercancel", () => end(), listening);
  addEventListener("keydown", (event) => (event.key === "Escape" && event.stopPropagation(), end()), listening);
  scroll();
}
