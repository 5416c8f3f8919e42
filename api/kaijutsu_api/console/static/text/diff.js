// A unified diff, with the old and new number of each line.

import { copyButton } from "../page/copy.js";
import { h } from "../page/dom.js";
import { visible } from "../page/format.js";

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

export const isDiff = (text) => /^(diff --git .*\n|--- .*\n\+\+\+ .*\n@@ )/.test(text);

/** Each line as { kind, text, before, after }. Within a hunk the counts decide, since "--- x" may be a removed line. */
export function readDiff(text) {
  const hasHunks = /^@@ -\d/m.test(text);
  let [before, after, owed] = [null, null, 0];
  return text
    .replace(/\n$/, "")
    .split(/\r?\n/)
    .map((line) => {
      const hunk = HUNK.exec(line);
      if (hunk) {
        [before, after, owed] = [Number(hunk[1]), Number(hunk[3]), Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1)];
        return { kind: "hunk", text: line };
      }
      if (hasHunks && owed <= 0 && /^(diff |index |--- |\+\+\+ )/.test(line)) return { kind: "file", text: line };
      const kind = { "+": "added", "-": "removed" }[line[0]] ?? "same";
      if (owed <= 0 || line[0] === "\\") return { kind, text: line };
      owed -= kind === "same" ? 2 : 1;
      return {
        kind,
        text: line,
        before: kind === "added" ? null : before++,
        after: kind === "removed" ? null : after++,
      };
    });
}

/** `source` is what Copy gives, where `text` is only part of it or has been made legible. */
export function diff(text, source = text) {
  const lines = readDiff(text);
  const isNumbered = lines.some((line) => line.kind === "hunk");
  const row = ({ kind, text, before, after }) =>
    h(`.${kind}`, isNumbered && [h("i", before), h("i", after)], h("span", visible(text || " ")));
  return h(
    ".diff",
    lines.map(row),
    copyButton("Copy the diff", () => source),
  );
}
