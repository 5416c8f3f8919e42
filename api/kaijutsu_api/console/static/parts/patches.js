// A patch as a list of files, each of which folds. Only what is unfolded is drawn.

import { copyButton } from "../page/copy.js";
import { h } from "../page/dom.js";
import { plural, visible } from "../page/format.js";
import { readDiff } from "../text/diff.js";

/** @typedef {{ path: string, patch: string, change: string, added: number, removed: number }} FileDiff */
/** @typedef {{ kind: string, text: string, before?: number | null, after?: number | null }} Line */
/**
 * @typedef {object} Remarks How the lines take comments.
 * @property {(file: FileDiff, line: Line) => void} open
 * @property {(file: FileDiff, line: Line) => unknown} under What to draw under a line.
 */

// Files start unfolded until this many lines are shown.
const FIRST_LINES = 400;
const [MORE_LINES, MORE_FILES, LONGEST_LINE] = [1000, 200, 2000];

/**
 * The files of a whole patch, as git writes one.
 * @param {string} whole
 * @returns {FileDiff[]}
 */
export const filesIn = (whole) =>
  whole
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map((patch) => {
      const [head] = patch.split("\n@@ ", 1);
      const [, same, last] = /^diff --git (?:a\/(.*) b\/\1|.* "?b\/(.*?)"?)$/m.exec(head) ?? [];
      const body = patch.slice(head.length);
      const change = /^new file/m.test(head) ? "added" : /^deleted file/m.test(head) ? "deleted" : "modified";
      const [added, removed] = ["\n+", "\n-"].map((start) => body.split(start).length - 1);
      return { path: same ?? last ?? "", patch, change, added, removed };
    });

/** @type {(added: number, removed: number) => HTMLElement} */
export const tally = (added, removed) =>
  h("small.tallied", h("b.gained", `+${added}`), " ", h("b.lost", `−${removed}`));

export class Patches {
  /** @type {Map<string, number>} How many lines of a file to show, where a person has chosen. */
  #wanted = new Map();
  #mostFiles = MORE_FILES;

  /**
   * @param {() => void} redraw
   * @param {Remarks} [remarks]
   */
  constructor(redraw, remarks) {
    this.redraw = redraw;
    this.remarks = remarks;
  }

  /** @param {string} path */
  unfold(path) {
    this.#wanted.set(path, MORE_LINES);
  }

  /** @param {FileDiff[]} files */
  draw(files) {
    let room = FIRST_LINES;
    const shown = files.filter(({ path }, n) => n < this.#mostFiles || this.#wanted.has(path));
    const onclick = () => {
      this.#mostFiles += MORE_FILES;
      this.redraw();
    };
    return [
      shown.map((file) => {
        const most = this.#wanted.get(file.path) ?? (room > 0 ? FIRST_LINES : 0);
        room -= file.added + file.removed + 8;
        return this.#file(file, most);
      }),
      shown.length < files.length && h("button.more", { onclick }, plural(files.length - shown.length, "more file")),
    ];
  }

  /**
   * @param {FileDiff} file
   * @param {number} most
   */
  #file(file, most) {
    const { path, change, added, removed } = file;
    const show = (/** @type {number} */ lines) => () => {
      this.#wanted.set(path, lines);
      this.redraw();
    };
    return h(
      "section.patched",
      { key: path, "data-path": path },
      h(
        "header",
        h(
          "button",
          { onclick: show(most ? 0 : MORE_LINES), "aria-expanded": most > 0 },
          h("code", visible(path)),
          change !== "modified" && h("span.legend", change === "added" ? "new" : change),
          tally(added, removed),
        ),
        file.patch && copyButton(`Copy the diff of ${path}`, () => file.patch),
      ),
      most > 0 && this.#lines(file, most, show(most + MORE_LINES)),
    );
  }

  /**
   * @param {FileDiff} file
   * @param {number} most
   * @param {() => void} onclick Shows more.
   */
  #lines(file, most, onclick) {
    const start = file.patch.indexOf("\n@@ ");
    if (start < 0) return h("p.dim", withoutLines(file));
    /** @type {Line[]} */
    const lines = readDiff(file.patch.slice(start + 1));
    return [
      h(
        ".diff",
        lines.slice(0, most).map((line) => this.#line(file, line)),
      ),
      lines.length > most && h("button.more", { onclick }, plural(lines.length - most, "more line")),
    ];
  }

  /**
   * @param {FileDiff} file
   * @param {Line} line
   */
  #line(file, line) {
    const { kind, text, before, after } = line;
    const cut =
      text.length > LONGEST_LINE && h("small", ` and ${plural(text.length - LONGEST_LINE, "more character")}`);
    const [number, words] = [after ?? before, h("span", visible(text.slice(0, LONGEST_LINE) || " "), cut)];
    const { remarks } = this;
    if (!remarks || !number) return h(`.${kind}`, h("i", number), words);
    const label = `Comment on ${after ? "line" : "removed line"} ${number}`;
    // Selecting some of a line ends in a click too.
    const onclick = () => !getSelection()?.toString() && remarks.open(file, line);
    return [
      h(`.${kind}.remarkable`, { onclick }, h("button.numbered", { "aria-label": label }, number), words),
      remarks.under(file, line),
    ];
  }
}

/** @param {FileDiff} file */
function withoutLines({ patch, change }) {
  if (!patch) return "It was not saved, so there is no patch.";
  if (/^(GIT binary patch|Binary files )/m.test(patch)) return "It is binary.";
  return change === "modified" ? "Only its name or its mode changed." : "It is empty.";
}
