// From blocks to the rows of a conversation. A tool's result shares its call's row.

import { h } from "../page/dom.js";
import { clock, hueOf, moment, voice } from "../page/format.js";

const QUIET = new Set(["instruction", "notification", "error"]);

/** A row has its `block`, any `result`, the block's `place` in the context, and whether it `leads` a speaker's run. */
export function rowsOf(blocks) {
  const [rows, calls] = [[], new Map()];
  let speaker;
  blocks.forEach((block, place) => {
    const call = block.kind === "tool_result" && calls.get(block.parent_id);
    if (call) return void (call.result = block);
    const author = QUIET.has(block.kind) ? null : block.author;
    rows.push({ id: block.id, block, place, author, leads: author !== speaker });
    speaker = author;
    if (block.kind === "tool_call") calls.set(block.id, rows.at(-1));
  });
  return rows;
}

export const guessHeight = ({ block, result, leads }) =>
  (leads ? 48 : 30) +
  (block.kind === "text" ? Math.min(600, Math.floor(block.content.length / 90) * 23) : result ? 90 : 0);

/** `body` draws its inside. `actions` are [key, any label for a button, action], and `ending` is what its turn ends with, if it ends there. */
export function drawRow(row, { body, isChosen, choose, actions, ending, unapplied, ...view }) {
  const { block, author, leads } = row;
  const button = ([key, label, action]) =>
    h("button.key.small", { onclick: () => action(row) }, label, h("kbd", { "aria-hidden": true }, key));
  return h(
    "article.row",
    {
      class: { leads, chosen: isChosen, excluded: block.excluded && !unapplied, voiced: author },
      style: author ? { "--hue": hueOf(author) } : {},
      "data-block": block.id,
      "data-kind": block.kind,
      "data-type": block.content_type,
      "data-role": block.role,
      "data-status": block.status,
      onclick: (event) => event.target.closest("a, button, input") || choose(),
    },
    h(
      ".gutter",
      leads &&
        author && [
          voice(author),
          h(
            "time",
            { title: moment(block.created_at) },
            clock(block.created_at),
            block.detail?.scripted && " · scripted",
          ),
        ],
      block.excluded && !unapplied && h("span.legend", "excluded"),
    ),
    h(".body", body(row, view), unapplied && h("p.unapplied", unapplied), ending),
    h(".actions", actions.filter(([, label]) => label).map(button)),
  );
}
