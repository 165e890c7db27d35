// Arc geometry.

import { svg } from "./dom.js";

/**
 * @typedef {object} DrawnArc
 * @property {number | null} from its head's place among the words on show; null for the root or a head out of sight
 * @property {number} to its dependent's place
 * @property {string} label
 * @property {number} labelWidth
 * @property {string} style
 * @property {number} level
 * @property {number} port how far from its head's centre it starts
 */

const LEVEL_HEIGHT = 21;
const LOWEST_LEVEL = 12;
const LABEL_HEIGHT = 13;

/**
 * Lifts each arc just above the shorter ones under it, and returns the number of levels.
 * It looks only at spans, so cycles and crossing arcs need no special care.
 * @type {(arcs: DrawnArc[], wordCount: number) => number}
 */
export function assignLevels(arcs, wordCount) {
  const skyline = new Array(wordCount).fill(0);
  const spans = arcs.flatMap((arc) =>
    arc.from === null ? [] : [{ arc, start: Math.min(arc.from, arc.to), end: Math.max(arc.from, arc.to) }],
  );
  for (const { arc, start, end } of spans.sort((a, b) => a.end - a.start - (b.end - b.start))) {
    arc.level = 1 + Math.max(...skyline.slice(start, end));
    skyline.fill(arc.level, start, end);
  }
  const top = Math.max(...skyline);
  const stems = arcs.filter((arc) => arc.from === null);
  for (const arc of stems) arc.level = top + 1;
  return stems.length ? top + 1 : top;
}

/**
 * Fans out the arcs that leave one side of a word, the lowest outermost, so that none cross.
 * @param {DrawnArc[]} arcs
 */
export function assignPorts(arcs) {
  /** @param {DrawnArc} arc */
  const side = ({ from, to }) => Math.sign(to - (from ?? to));
  for (const arc of arcs) {
    const fan = arcs.filter((other) => other.from === arc.from && side(other) === side(arc));
    const above = fan.filter((other) => other.level > arc.level).length;
    arc.port = 7 + above * Math.min(5, 20 / fan.length);
  }
}

/**
 * Draws one arc, rising from y = `base` by `rise`; a negative rise hangs it below.
 * @type {(arc: DrawnArc, centres: number[], base: number, rise: number) => SVGElement}
 */
function drawArc(arc, centres, base, rise) {
  const up = Math.sign(rise);
  const [end, top, tip] = [centres[arc.to], base - rise, base - 6 * up];
  let path = `M${end} ${top}V${tip}`;
  let labelX = end;
  if (arc.from !== null) {
    const way = Math.sign(end - centres[arc.from]);
    const start = centres[arc.from] + way * arc.port;
    const [bendX, bendY] = [7 * way, 7 * up];
    path =
      `M${start} ${base}V${top + bendY}q0 ${-bendY} ${bendX} ${-bendY}` +
      `H${end - bendX}q${bendX} 0 ${bendX} ${bendY}V${tip}`;
    // A label stays by its dependent, since the middle of a long arc may be off the screen.
    labelX = end - way * Math.min(Math.abs(end - start) / 2, arc.labelWidth / 2 + 22);
    // The words make no room for the arcs below them, so a label that would hide one stands aside.
    if (up < 0 && Math.abs(end - start) < arc.labelWidth + 14) labelX = start - way * (arc.labelWidth / 2 + 3);
  }
  return svg(
    "g",
    { class: `arc ${arc.style}` },
    svg("path", { class: "halo", d: path }),
    svg("path", { class: "line", d: path }),
    svg("path", { class: "tip", d: `M${end} ${base}l-3.5 ${-7 * up}h7z` }),
    svg("rect", {
      x: labelX - arc.labelWidth / 2,
      y: top - LABEL_HEIGHT / 2,
      width: arc.labelWidth,
      height: LABEL_HEIGHT,
      rx: 4,
    }),
    svg("text", { x: labelX, y: top }, arc.label),
  );
}

/** @type {(level: number, step: number) => number} */
const riseOf = (level, step) => LEVEL_HEIGHT + (level - 1) * step;

/** @param {number} levels */
export const leastHeight = (levels) => riseOf(levels, LOWEST_LEVEL) + LABEL_HEIGHT / 2 + 1;

/**
 * Draws arcs that have levels and ports, above the words or below them, as one child each.
 * The levels close up to fit the `height`, as far as their labels let them.
 * @type {(arcs: DrawnArc[], frame: {centres: number[], width: number, levels: number, height: number, below?: boolean}) => SVGElement}
 */
export function drawArcs(arcs, { centres, width, levels, height: room, below = false }) {
  const spare = Math.max(0, room - leastHeight(levels));
  const step = Math.min(LEVEL_HEIGHT, LOWEST_LEVEL + spare / Math.max(1, levels - 1));
  /** @param {number} level */
  const rise = (level) => riseOf(level, step);
  const height = rise(levels) + LABEL_HEIGHT / 2 + 1;
  const nodes = arcs.map((arc) =>
    below ? drawArc(arc, centres, 1, -rise(arc.level)) : drawArc(arc, centres, height - 1, rise(arc.level)),
  );
  return svg("svg", { width, height, "aria-hidden": true }, nodes);
}
