// The well as lists: its seats, for a screen too small for the dial, and what lies beyond the horizon.

import { kernel, stateOf } from "../kernel/state.js";
import { h } from "../page/dom.js";
import { linkTo } from "../page/route.js";
import { contextLine, createContext, promote, statusOf } from "./context.js";

/** @typedef {{ id: string, label: string, seat: number, turn_state: string | null }} Context */

/**
 * @typedef {object} Listing
 * @property {string | null} openId The one whose row is unfolded.
 * @property {(context: Context) => boolean} isUnread
 * @property {(context: Context) => void} toggle
 * @property {(context: Context) => unknown} unfolded
 */

/**
 * @param {"active" | "recent"} ring
 * @param {(Context | null)[]} seats
 * @param {Listing} listing
 */
export function seatList(ring, seats, { openId, isUnread, toggle, unfolded }) {
  /** @param {Context} context */
  const row = (context) =>
    h(
      ".seated",
      { key: context.id },
      h(
        ".split",
        h(
          "a.line",
          {
            href: linkTo("context", context.id),
            "aria-label": `${ring.toUpperCase()} ${context.seat}: ${context.label}`,
          },
          h("i.lamp", { "data-state": isUnread(context) ? "unread" : stateOf(context) }),
          h("bdi.wraps", context.label),
          h("small", isUnread(context) ? "unread" : statusOf(context)),
        ),
        h(
          "button.key.small",
          {
            onclick: () => toggle(context),
            "aria-expanded": context.id === openId,
            "aria-label": `More of ${context.label}`,
          },
          "⋯",
        ),
      ),
      context.id === openId && h(".preview", unfolded(context)),
    );
  const taken = seats.filter((context) => context !== null);
  return taken.length > 0 && h("section", { key: ring }, h("h2.legend", ring), taken.map(row));
}

/**
 * @param {boolean} showsHorizon
 * @param {() => void} toggleHorizon
 */
export const listKeys = (showsHorizon, toggleHorizon) =>
  h(
    ".buttons",
    { key: "keys" },
    h("button.key.primary", { onclick: createContext }, "New context"),
    h("button.key", { onclick: toggleHorizon, "aria-pressed": showsHorizon }, `${kernel.beyond} beyond the horizon`),
  );

/**
 * @param {Context[]} sunk
 * @param {string | null} chosenId
 */
export function horizonPanel(sunk, chosenId) {
  /** @param {Context} context */
  const line = (context) =>
    h(
      ".split",
      { key: context.id, class: { chosen: context.id === chosenId } },
      contextLine(context),
      h("button.key.small", { onclick: () => promote(context) }, "Promote"),
    );
  return h(
    "section.sunk",
    { key: "horizon" },
    h("h2.legend", "Beyond the horizon"),
    sunk.map(line),
    kernel.beyond > sunk.length &&
      h("p.quiet", `And ${kernel.beyond - sunk.length} more. The command bar finds any by name.`),
    !kernel.beyond && h("p.quiet", "Nothing has sunk this far."),
  );
}
