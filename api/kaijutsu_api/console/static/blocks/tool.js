// A tool call with its result: the command, its output as it comes, and a diff for an edit.

import { h } from "../page/dom.js";
import { linesOf, oneLine, plural, visible } from "../page/format.js";
import { askCard } from "../parts/ask.js";
import { code } from "../text/code.js";
import { diff, isDiff } from "../text/diff.js";
import { chart } from "./chart.js";
import { clipped, remainder } from "./content.js";
import { inputOf, placeOf, subjectOf } from "./gist.js";
import { picture } from "./media.js";

const TAIL_LINES = 8;
const DIFF_LINES = 40;
// What these print is for the model, so it stays folded unless it is a failure.
const QUIET = new Set(["read", "glob", "grep", "fetch"]);
const STATES = { pending: "queued", running: "running", waiting: "asking", error: "failed", done: "done" };

/** A card that was answered in this view stays, above what came of it. */
export function toolCall(row, { card, ...view }) {
  if (!card) return call(row, view);
  return [askCard(card.ask, { answer: card.answer }), card.answer && row.result && call(row, view)];
}

function call({ block, result }, { isOpen, toggle }) {
  const tool = block.detail?.tool ?? "tool";
  const place = placeOf(block);
  const isQuiet = QUIET.has(tool) && result?.status !== "error" && !isOpen;
  const mayMeasure = result && (result.status === "running" || result.detail?.metrics || inputOf(block).background);
  return h(
    ".tool",
    h(
      "button.call",
      { onclick: toggle, "aria-expanded": isOpen },
      h("i.lamp", { "data-state": STATES[block.status] }),
      h("span.legend", tool),
      h("code.grows", visible(oneLine(subjectOf(block), 200))),
      place && h("small.place", visible(place)),
      h(
        "small",
        result?.excluded ? "result excluded" : isQuiet && result && plural(linesOf(result.content).length, "line"),
      ),
    ),
    isOpen && input(block, tool),
    result?.detail?.image && picture(result.detail.image, subjectOf(block)),
    mayMeasure && h("div", { key: "chart" }, chart({ run: block.id, isYoung: result.status === "running" })),
    result && !isQuiet && output(result, isOpen, toggle),
  );
}

/** A result whose call a fork left out. */
export const toolResult = ({ block }, { isOpen, toggle }) => h(".tool", output(block, isOpen, toggle));

function input(call, tool) {
  const given = inputOf(call);
  if (tool === "write" && typeof given.content === "string")
    return code(clipped(given.content), subjectOf(call).split("/").at(-1));
  if (tool === "shell" && Object.keys(given).length === 1) return code(clipped(subjectOf(call)), "bash");
  return code(clipped(Object.keys(given).length ? JSON.stringify(given, null, 2) : call.content), "json");
}

function output(result, isOpen, toggle) {
  if (!result.content.trim()) return null;
  const lines = linesOf(result.content);
  const more = (count, where) => count > 0 && h("button.more", { onclick: toggle }, plural(count, `${where} line`));
  if (isDiff(result.content)) {
    // An edit's call has named the file already.
    const kept = lines.slice(result.detail?.path ? 2 : 0, isOpen ? undefined : DIFF_LINES);
    return [
      diff(clipped(kept.join("\n")), result.content),
      !isOpen && more(lines.length - DIFF_LINES, "more"),
      isOpen && remainder(result),
    ];
  }
  const kept = isOpen ? lines : lines.slice(-TAIL_LINES);
  return [
    more(lines.length - kept.length, "earlier"),
    h("pre.output", { class: { failed: result.status === "error" } }, visible(clipped(kept.join("\n")))),
    isOpen && remainder(result),
  ];
}
