// How content is drawn, by a block's content type or a code fence's language. A new kind is one line here.

import { abc } from "../music/staff.js";
import { h } from "../page/dom.js";
import { code } from "../text/code.js";
import { diff } from "../text/diff.js";
import { markdown } from "../text/markdown.js";
import { desktop, log, review } from "./proof.js";

/** `draw(text, block)` returns nodes. In a fence it has no block, and is called only once the fence has closed. */
const RENDERERS = [
  { type: "text/markdown", draw: (text) => h(".prose", markdown(text, fenced)) },
  { type: "text/x-diff", fence: "diff", draw: (text, block) => diff(text, block?.content) },
  { type: "text/vnd.abc", fence: "abc", draw: abc },
  { type: "application/json", draw: (text) => code(text, "json") },
  { type: "text/vnd.kaijutsu.review", draw: review },
  { type: "text/vnd.kaijutsu.log", draw: log },
  { type: "text/vnd.kaijutsu.desktop", draw: desktop },
];

// A block may hold 16 MiB, which no page lays out in good time.
const LONGEST = 100_000;

function fenced(text, language, isClosed) {
  const renderer = isClosed && RENDERERS.find(({ fence }) => fence === language);
  return renderer ? renderer.draw(text) : code(text, language);
}

export function content(block) {
  const text = block.content.slice(0, LONGEST);
  const type = block.content_type.split(";")[0].trim().toLowerCase();
  const draw = RENDERERS.find((renderer) => renderer.type === type)?.draw ?? (() => h("p.plain", text));
  return [draw(text, block), remainder(block)];
}

export const clipped = (text) => text.slice(0, LONGEST);

/** Offers the whole of a text that is too long to draw. */
export function remainder({ id, content }) {
  if (content.length <= LONGEST) return null;
  function save() {
    const href = URL.createObjectURL(new Blob([content], { type: "text/plain" }));
    h("a", { href, download: `block-${id}.txt` }).click();
    URL.revokeObjectURL(href);
  }
  return h(
    "button.more",
    { onclick: save },
    `${(content.length - LONGEST).toLocaleString("en")} more characters: save the whole text`,
  );
}
