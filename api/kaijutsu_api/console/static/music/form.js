// A track's form in the tracker: its sections, where the band is in them, and the leader's calls.

import { h } from "../page/dom.js";

/**
 * @typedef {object} Section One time through it, as in the view kj.form.
 * @property {number} position
 * @property {string} section
 * @property {number | null} first_bar
 * @property {number} bars
 * @property {string} key
 * @property {string[]} chords
 * @property {string[] | null} players
 * @property {string | null} direction
 * @property {number} swing
 * @property {boolean} held
 * @property {boolean} is_ending
 */

/**
 * The section that a bar is in. A held one goes round for as long as it takes.
 * @param {Section[]} form
 * @param {number} bar
 */
export function sectionAt(form, bar) {
  const begun = form.findLast((each) => each.first_bar !== null && each.first_bar <= bar);
  return begun && (begun.held || bar < (begun.first_bar ?? 0) + begun.bars) ? begun : undefined;
}

/** @param {number} swing */
export const feelOf = (swing) => (swing > 0.5 ? `swing ${Math.round(swing * 100)}%` : "");

/**
 * @param {{ chords: string[], state: string }} track
 * @param {Section[]} form
 * @param {number} bar Where the playhead is.
 * @param {(call: string) => unknown} call
 */
export function formRow(track, form, bar, call) {
  const present = sectionAt(form, bar);
  const coming = form.filter((each) => each.first_bar === null || each.first_bar > bar);
  const isSong = Boolean(present ?? coming[0]);
  const done = present ? (bar - (present.first_bar ?? 0)) % present.bars : 0;
  /** @type {(label: string, isAble: boolean, more?: object) => HTMLElement} */
  const button = (label, isAble, more = {}) =>
    h("button.key.small", { onclick: () => call(label.toLowerCase()), disabled: !isAble, ...more }, label);

  const sections = form.map((each) =>
    h(
      "button",
      {
        key: each.position,
        class: { played: each !== present && !coming.includes(each), held: each.held },
        style: { "--bars": each.bars, "--done": each === present ? (done + 1) / each.bars : 0 },
        "aria-current": each === present ? "step" : null,
        title: describe(each),
        onclick: () => call(each.is_ending ? "end" : each.section),
      },
      each.section,
    ),
  );
  const status = present
    ? [`bar ${done + 1} of ${present.bars}`, present.held ? "held" : coming[0] ? `then ${coming[0].section}` : "last"]
    : [isSong && `${coming[0].section} is next`];
  return h(
    ".form-row",
    { role: "group", "aria-label": "Form" },
    isSong
      ? h(".sections", { key: "song" }, sections)
      : h("small.grows", { key: "vamp" }, track.chords.join(" | ") || "No chart or chords"),
    h(
      ".split",
      h("span.place.grows", present && h("b", present.section), " ", status.filter(Boolean).join(" · ")),
      isSong && button("Next", !present?.is_ending),
      isSong && button("Hold", !present?.is_ending, { "aria-pressed": Boolean(present?.held) }),
      button("End", isSong ? !present?.is_ending : track.state === "playing"),
    ),
  );
}

/**
 * Brings the present section into view as it begins, and otherwise leaves the row where the reader has put it.
 * @param {Element} column
 */
export function revealSection(column) {
  const present = column.querySelector(".sections [aria-current]");
  const row = present?.parentElement;
  if (!(present instanceof HTMLElement) || !row || revealed.has(present)) return;
  revealed.add(present);
  row.scrollLeft = present.offsetLeft - row.clientWidth / 4;
}

/** @type {WeakSet<Element>} */
const revealed = new WeakSet();

/** @param {Section} each */
function describe({ section, bars, key, chords, players, direction, swing }) {
  const facts = [`${bars} ${bars === 1 ? "bar" : "bars"} in ${key}`, feelOf(swing), players?.join(", "), direction];
  return [`Call ${section}`, facts.filter(Boolean).join(" · "), chords.join(" | ")].filter(Boolean).join("\n");
}
