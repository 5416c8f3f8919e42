// How each kind of block is drawn. A drawer takes the row and { card, isOpen, toggle, setTask }.

import { h } from "../page/dom.js";
import { oneLine, plural } from "../page/format.js";
import { linkTo } from "../page/route.js";
import { askCard } from "../parts/ask.js";
import { clipped, content } from "./content.js";
import { media } from "./media.js";
import { toolCall, toolResult } from "./tool.js";

const KINDS = {
  thinking,
  instruction,
  notification,
  task,
  drift,
  error,
  media,
  tool_call: toolCall,
  tool_result: toolResult,
};

export const body = (row, view) => (KINDS[row.block.kind] ?? text)(row, view);

function text({ block }) {
  const isCut = block.status === "error" || block.detail?.interrupted;
  return [content(block), isCut && h("p.aside", "This reply was not finished, and the model will not see it.")];
}

function fold(legend, summary, block, { isOpen, toggle }) {
  return h(
    ".fold",
    h(
      "button",
      { onclick: toggle, "aria-expanded": isOpen },
      h("span.legend", legend),
      !isOpen && h("span.grows", summary),
    ),
    isOpen && h(".unfolded", content(block)),
  );
}

function thinking({ block }, view) {
  const latest = block.content.slice(-90).replace(/\s+/g, " ");
  const words = clipped(block.content).match(/\S+/g)?.length ?? 0;
  return fold("thinking", block.status === "running" ? latest : plural(words, "word"), block, view);
}

function instruction({ block }, view) {
  return fold("instruction", oneLine(block.content, 160), block, view);
}

function notification({ block }, view) {
  // A server's question, put in the middle of a call.
  if (view.card) return askCard(view.card.ask, { answer: view.card.answer });
  const isFact = block.detail?.fact;
  return isFact ? fold("fact", oneLine(block.content, 160), block, view) : h(".notification", content(block));
}

function task({ block }, { setTask }) {
  return taskLine(block, setTask);
}

export function taskLine(block, setTask) {
  const status = block.detail.task;
  const onclick = () => setTask(block, status === "done" ? "open" : "done");
  return h(
    ".task",
    { key: block.id, "data-task": status, class: { subtask: block.parent_id } },
    h("button.tick", {
      role: "checkbox",
      "aria-checked": status === "done",
      "aria-label": oneLine(block.content, 80),
      disabled: !setTask,
      onclick,
    }),
    h("span", oneLine(block.content, 300)),
    status === "in_progress" && h("small.legend", "in progress"),
  );
}

function drift({ block }) {
  const { from, source_id, source_version } = block.detail ?? {};
  const source = source_id && h("a", { href: linkTo("context", source_id, { at: source_version }) }, h("bdi", from));
  return h(".drifted", h("p", h("span.legend", source ? "drift from " : "drift"), source), content(block));
}

function error({ block }) {
  const [message, ...hint] = clipped(block.content).split("\nhint: ");
  return h("p.problem", message, hint.length > 0 && h("small", hint.join("\n")));
}
