// What lies over the landscape and under it: each context's name, the collisions, and the card of a chosen file.

import { kernel } from "../kernel/state.js";
import { h } from "../page/dom.js";
import { ago, plural, visible } from "../page/format.js";
import { linkTo } from "../page/route.js";
import { lamp } from "../parts/context.js";
import { ageOf, warmth } from "./heat.js";
import { middleOf } from "./land.js";

/** @typedef {import("./heat.js").Touch} Touch */
/** @typedef {import("./heat.js").Collision} Collision */
/** @typedef {import("./heat.js").Hues} Hues */
/** @typedef {import("./land.js").Land} Land */
/** @typedef {{ context_id: string, label: string, turn_id: number | null, changed_at: string | null }} Change */

const [MOST_FLAGS, MOST_RINGS, MOST_WARNINGS] = [12, 40, 3];
const [STEM, FLAG_HEIGHT, LETTER_WIDTH, LONGEST_FLAG] = [16, 25, 7.4, 190];

/** @param {number} seconds */
const since = (seconds) => ago(Date.now() - seconds * 1000);

/** @param {Touch} touch */
const doing = (touch) => (touch.since_write === ageOf(touch) ? "wrote" : "read");

/** @type {(x: number, y: number) => Record<string, string>} */
const at = (x, y) => ({ translate: `${Math.round(x)}px ${Math.round(y)}px` });

/** @param {string} id */
const lampOf = (id) => kernel.contexts.has(id) && lamp(kernel.contexts.get(id));

/** @type {(touch: Touch, hues: Hues) => HTMLElement} */
const named = ({ context_id, label }, hues) => h("bdi.voice", { style: { "--hue": hues.of(context_id) } }, label);

/**
 * Each context's name, on a stem from the file that it touched last, in the nearest place that is free.
 * @param {Land} land
 * @param {Touch[]} latest
 * @param {Hues} hues
 */
export function flags(land, latest, hues) {
  const whole = land.top.box;
  /** @type {{ x: number, y: number, width: number }[]} */
  const placed = [];
  const flag = (/** @type {Touch} */ touch) => {
    const cell = land.cellOf(touch.path);
    const width = Math.min(LONGEST_FLAG, 32 + touch.label.length * LETTER_WIDTH);
    const x = Math.max(0, Math.min(whole.width - width, middleOf(cell).x - width / 2));
    const heights = Array.from({ length: MOST_FLAGS }, (_, n) => STEM + n * FLAG_HEIGHT)
      .flatMap((away) => [cell.y - away - FLAG_HEIGHT, cell.y + cell.height + away])
      .filter((y) => y >= 0 && y + FLAG_HEIGHT <= whole.height);
    const isFree = (/** @type {number} */ y) =>
      !placed.some((its) => Math.abs(its.y - y) < FLAG_HEIGHT && its.x < x + width && x < its.x + its.width);
    // A cell that fills the map has its flags inside it.
    const y = heights.find(isFree) ?? cell.y + STEM + placed.length * FLAG_HEIGHT;
    placed.push({ x, y, width });
    const [from, to] = y < cell.y ? [FLAG_HEIGHT - 3, cell.y - y] : [cell.y + cell.height - y, 0];
    const style = {
      "--hue": hues.of(touch.context_id),
      "--warmth": warmth(ageOf(touch)).toFixed(2),
      // A long stem passes behind the flags that it had to clear.
      "z-index": 2 * MOST_FLAGS - heights.indexOf(y),
      "--stem": `${Math.round(from)}px auto auto ${Math.round(middleOf(cell).x - x) - 1}px`,
      "--stem-length": `${Math.round(Math.max(0, to - from))}px`,
      ...at(x, y),
    };
    const href = linkTo("context", touch.context_id);
    return h(
      "a.flag",
      { key: touch.context_id, href, style, tabindex: -1 },
      lampOf(touch.context_id),
      h("bdi", touch.label),
    );
  };
  // In a steady order, since a node that is moved among its fellows jumps instead of gliding.
  return latest
    .slice(0, MOST_FLAGS)
    .sort((a, b) => a.context_id.localeCompare(b.context_id))
    .map(flag);
}

/**
 * @param {string} selector
 * @param {Land} land
 * @param {string} path
 */
export function ring(selector, land, path) {
  const cell = land.cellOf(path);
  const [width, height] = [cell.width, cell.height].map((side) => Math.max(20, side + 10));
  const { x, y } = middleOf(cell);
  const style = { width: `${width}px`, height: `${height}px`, ...at(x - width / 2, y - height / 2) };
  return h(selector, { key: selector + path, style, "data-path": path });
}

/** @type {(land: Land, collisions: Collision[]) => HTMLElement[]} */
export const rings = (land, collisions) =>
  collisions.slice(0, MOST_RINGS).map(({ path }) => ring("i.ring.collision", land, path));

/**
 * All that the picture says, in words.
 * @param {Touch[]} latest
 * @param {Collision[]} collisions
 * @param {Hues} hues
 * @param {(path: string) => void} choose
 */
export function roll(latest, collisions, hues, choose) {
  const file = (/** @type {string} */ path) =>
    h("button.path", { onclick: () => choose(path) }, h("bdi", visible(path)));
  const warning = (/** @type {Collision} */ { path, touches }) =>
    h(
      "li.clash",
      { key: path },
      h("span.legend", "collision"),
      touches.map((touch) => named(touch, hues)),
      file(path),
    );
  const worker = (/** @type {Touch} */ touch) =>
    h(
      "li",
      { key: touch.context_id },
      lampOf(touch.context_id),
      h("a", { href: linkTo("context", touch.context_id) }, named(touch, hues)),
      h("small", doing(touch)),
      file(touch.path),
      h("small", since(ageOf(touch))),
    );
  const more = collisions.length - MOST_WARNINGS;
  return [
    collisions.slice(0, MOST_WARNINGS).map(warning),
    more > 0 && h("li.clash", { key: "more" }, h("span.legend", `and ${plural(more, "more collision")}`)),
    latest.map(worker),
    !latest.length && h("li.dim", "No context has read or written a file here in the last hour."),
  ];
}

/**
 * @param {string} path
 * @param {Touch[]} touches
 * @param {Change | null | undefined} change Undefined until it is known.
 * @param {Hues} hues
 * @param {() => void} close
 */
export function fileCard(path, touches, change, hues, close) {
  const href = change && linkTo("context", change.context_id, { changes: change.turn_id ?? "all", file: path });
  return h(
    "section.parcel",
    { key: "parcel", "aria-label": "The chosen file" },
    h("header", h("code", visible(path)), h("button.plain", { onclick: close, "aria-label": "Close" }, "×")),
    touches.map((touch) => h("p", named(touch, hues), ` ${doing(touch)} it ${since(ageOf(touch))}`)),
    change === null && h("p.dim", "No context has changed it."),
    change &&
      h(
        "p.split",
        h("a.key.primary", { href }, "Latest change"),
        h("small.grows", h("bdi", change.label), change.changed_at && `, ${ago(change.changed_at)}`),
      ),
  );
}
