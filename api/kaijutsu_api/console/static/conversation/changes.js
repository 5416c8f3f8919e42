// The line with which a turn ends, and the diff behind it.

import { post } from "../kernel/api.js";
import { openSheet } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { visible } from "../page/format.js";
import { problem } from "../page/notices.js";
import { diff } from "../text/diff.js";

const LONGEST = 100_000;

/**
 * @param {string} contextId
 * @param {{ turn: number, changed: string }} ending
 */
export const changedLine = (contextId, { turn, changed }) =>
  h("button.changed", { onclick: () => showDiff(contextId, turn), title: "Show this turn's diff" }, visible(changed));

/**
 * @param {string} contextId
 * @param {number} turn
 */
async function showDiff(contextId, turn) {
  const shown = h(".shown", h("p.dim", "Reading…"));
  const title = `What turn ${turn} changed`;
  const close = h("button.key", { onclick: () => sheet.close() }, "Close");
  const sheet = openSheet(".form.changes", title, h(".inside", h("header", h("h2", title), close), shown));
  patch(shown, await drawDiff(["diff", contextId, `--turn=${turn}`]).catch(problem));
}

/** @param {string[]} argv */
async function drawDiff(argv) {
  /** @type {{ display: { text?: string }, notices: string[], failure: object | null }} */
  const { display, notices, failure } = await post("/v1/kj/display", { argv });
  if (failure) return problem(failure);
  const text = display.text ?? "";
  const isCut = text.length > LONGEST;
  const cut = isCut ? [`This is only the start; \`kj ${argv.join(" ")}\` gives it all.`] : [];
  return [
    [...notices, ...cut].map((notice) => h("p.dim", visible(notice))),
    text ? diff(text.slice(0, LONGEST), text) : h("p.dim", "There is no patch to show."),
  ];
}
