// Puts a text's source on the clipboard.

import { h } from "./dom.js";
import { notify } from "./notices.js";

/** @param {string} source */
export async function copy(source) {
  await navigator.clipboard.writeText(source);
  notify("Copied.", { ms: 1200 });
}

/**
 * Its word is drawn by the style sheet, so that it is never part of a selection.
 * @param {string} label
 * @param {() => string} source
 */
export const copyButton = (label, source) =>
  h("button.copy.legend", { type: "button", "aria-label": label, onclick: () => copy(source()) });
