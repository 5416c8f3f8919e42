// What an ask would do: its source with the lines that destroy, and the diff of a write, an edit or a merge.

import { h } from "../page/dom.js";
import { oneLine, visible } from "../page/format.js";
import { diff } from "../text/diff.js";

/**
 * @typedef {object} Stakes The fields of an ask that say what it would do.
 * @property {string} tool
 * @property {string} source
 * @property {{ text: string, effect: string, lines: number[] }[]} statements
 * @property {{ summary: string, diff: string, is_whole: boolean, is_destructive: boolean }[]} previews
 */

// A source of one line and this length is shown whole wherever an ask is named.
const SHORT = 40;

/** @param {Stakes} ask */
const destroying = (ask) => ask.statements.filter(({ effect }) => effect === "destroy");

/** @param {Stakes} ask */
const changesAFile = (ask) => ask.tool === "write" || ask.tool === "edit";

/**
 * Each destructive statement and where it is, unless the source is too short to hide one.
 * @param {Stakes} ask
 */
export function destruction(ask) {
  const total = ask.source.split("\n").length;
  if (total === 1 && ask.source.length <= SHORT) return [];
  return destroying(ask).map(({ text, lines }) =>
    total > 1 && lines.length ? `${text} (line ${lines[0]} of ${total})` : text,
  );
}

/**
 * For where there is room for one line. What destroys comes first, so that it is never the part that is cut.
 * @param {Stakes} ask
 */
export function headline(ask) {
  const [[first, ...others], start] = [destruction(ask), oneLine(ask.source, 200)];
  if (first && first !== ask.source) {
    return `${first}${others.length ? ` and ${others.length} more that destroy` : ""}, in: ${start}`;
  }
  return (changesAFile(ask) && ask.previews.find((preview) => preview.diff)?.summary) || start;
}

/**
 * The whole source and each diff. The whole diff of a write or an edit stands for the text after its path.
 * @param {Stakes} ask
 */
export function body(ask) {
  const diffs = ask.previews.filter((preview) => preview.diff);
  const drawn = diffs.map((preview) => h(".source.preview", diff(preview.diff.replaceAll("\r", "␍"), preview.diff)));
  if (changesAFile(ask) && diffs.some((preview) => preview.is_whole)) {
    return [h("pre.source", visible(ask.source.split("\n", 1)[0])), drawn];
  }
  if (ask.tool === "edit") return [h(".source", diff(ask.source.replaceAll("\r", "␍"), ask.source)), drawn];
  const lines = ask.source.split(/(?<=\n)/);
  const marked = new Set(lines.length > 1 ? destroying(ask).flatMap((statement) => statement.lines) : []);
  const shown = lines.map((line, n) => (marked.has(n + 1) ? h("strong.destroys", visible(line)) : visible(line)));
  return [h("pre.source", marked.size ? shown : visible(ask.source)), drawn];
}
