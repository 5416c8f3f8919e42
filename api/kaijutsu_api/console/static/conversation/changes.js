// The panel of what a context has changed, by turn or in all, and the line with which a turn ends.

import { withNotices } from "../kernel/aloud.js";
import { kj } from "../kernel/api.js";
import { h, patch } from "../page/dom.js";
import { oneLine, plural, spelled, visible } from "../page/format.js";
import { problem } from "../page/notices.js";
import { oneAtATime } from "../page/pace.js";
import { Patches, tally } from "../parts/patches.js";
import { notYetRead } from "../parts/unknown.js";
import { openFork, openRewind } from "./rewind.js";

/** @typedef {import("../parts/patches.js").FileDiff} FileDiff */
/** @typedef {import("../parts/patches.js").Line} Line */
/** @typedef {{ block: number, turn: number | null, content: string, files: string[] }} Prompt */

const LOADS_APART_MS = 800;
const LONGEST_QUOTE = 300;

/**
 * @param {{ turn: number, changed: string }} ending
 * @param {Changes} panel
 */
export const changedLine = ({ turn, changed }, panel) =>
  h("button.changed", { onclick: () => panel.open(turn), title: "Show this turn's diff" }, visible(changed));

/** @type {(path: string, line: Line, words: string) => string} */
function asPrompt(path, { text, before, after }, words) {
  const place = after ? `${path}:${after}` : `${path}, the line that was removed from ${before}`;
  const code = text.slice(1);
  return `${place}\n> ${code.length > LONGEST_QUOTE ? `${code.slice(0, LONGEST_QUOTE).toWellFormed()}…` : code}\n${words.trim()}`;
}

export class Changes {
  isOpen = false;
  /** @type {number | null} Null is all of them. */
  #turn = null;
  /** @type {Prompt[]} */
  #prompts = [];
  /** @type {{ files: FileDiff[], notices: string[] } | null} */
  #read = null;
  /** @type {unknown} */
  #failure = null;
  /** @type {{ path: string, line: Line, words: string } | null} The comment that is being written. */
  #remark = null;
  /** @type {string | undefined} A file to scroll to, once it has been read. */
  #sought;
  #isWritable = false;
  #stamp = "";

  /**
   * @param {string} contextId
   * @param {{ onremark: (text: string) => void, ontoggle: () => void, signal: AbortSignal }} listeners
   */
  constructor(contextId, { onremark, ontoggle, signal }) {
    this.contextId = contextId;
    this.onremark = onremark;
    this.ontoggle = ontoggle;
    this.signal = signal;
    this.load = oneAtATime(() => this.#load(), LOADS_APART_MS, signal);
    this.patches = this.#freshPatches();
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Escape" || event.isComposing) return;
      event.preventDefault();
      if (!this.#remark) this.close();
      else if (!this.#remark.words.trim()) this.#setRemark(null);
    };
    this.node = h("aside.changes", { hidden: true, tabindex: -1, "aria-label": "Changes", onkeydown });
  }

  /**
   * @param {number | null} [turn]
   * @param {string} [file]
   */
  open(turn = this.#turn, file) {
    if (turn !== this.#turn) [this.#turn, this.#read, this.patches] = [turn, null, this.#freshPatches()];
    if (file) this.patches.unfold(file);
    [this.isOpen, this.node.hidden, this.#sought, this.#failure] = [true, false, file, null];
    this.#draw();
    this.ontoggle();
    // A person's choice does not wait its turn behind the refreshing.
    this.#load();
  }

  close() {
    [this.isOpen, this.node.hidden] = [false, true];
    this.ontoggle();
  }

  toggle() {
    if (this.isOpen) this.close();
    else this.open();
  }

  /**
   * @param {string} stamp Changes whenever the files may have.
   * @param {boolean} isWritable
   */
  show(stamp, isWritable) {
    const isNews = stamp !== this.#stamp || isWritable !== this.#isWritable;
    [this.#stamp, this.#isWritable] = [stamp, isWritable];
    if (isNews && this.isOpen) this.load();
  }

  #freshPatches() {
    return new Patches(() => this.#draw(), {
      open: ({ path }, line) => this.#isWritable && this.#setRemark({ path, line, words: this.#remark?.words ?? "" }),
      under: (file, line) => this.#isRemarked(file, line) && this.#form(),
    });
  }

  async #load() {
    const turn = this.#turn;
    try {
      const [{ result, notices }, { prompts }] = await Promise.all([
        withNotices(["diff", this.contextId, ...(turn === null ? [] : [`--turn=${turn}`])]),
        kj("rewind", this.contextId),
      ]);
      // The lines hold still under a comment that is being written.
      if (turn !== this.#turn || (this.#remark && this.#read)) return;
      [this.#read, this.#prompts, this.#failure] = [{ files: result, notices }, prompts, null];
    } catch (error) {
      if (turn === this.#turn) this.#failure = error;
    }
    this.#draw();
    if (this.#read && this.#sought) {
      this.node.querySelector(`[data-path="${CSS.escape(this.#sought)}"]`)?.scrollIntoView({ block: "start" });
      this.#sought = undefined;
    }
  }

  #draw() {
    const { files, notices = [] } = this.#read ?? {};
    const sum = (/** @type {"added" | "removed"} */ side) => files?.reduce((lines, file) => lines + file[side], 0) ?? 0;
    const prompt = this.#prompts.find(({ turn }) => turn !== null && turn === this.#turn);
    const asked = prompt && { id: prompt.block, content: prompt.content };
    const button = (/** @type {string} */ label, /** @type {() => unknown} */ onclick) =>
      h("button.key.small", { key: label, onclick }, label);
    patch(
      this.node,
      h(
        "header",
        this.#picker(),
        h("button.plain", { onclick: () => this.close(), "aria-label": "Close the changes" }, "×"),
      ),
      h(
        ".shown",
        { key: this.#turn ?? "all" },
        h(
          ".buttons",
          h("small.grows", files && [plural(files.length, "file"), " ", tally(sum("added"), sum("removed"))]),
          asked && this.#isWritable && button("Rewind", () => openRewind(this.contextId, asked, this.signal)),
          asked && button("Fork from here", () => openFork(this.contextId, asked, this.signal)),
        ),
        h(
          ".asides",
          Boolean(this.#failure) && [problem(this.#failure), button("Try again", () => this.#load())],
          notices.map((notice) => h("p.dim", visible(notice))),
          files?.length === 0 && h("p.quiet", "No file was changed."),
          !files && !this.#failure && notYetRead(),
        ),
        files && this.patches.draw(files),
      ),
    );
  }

  #picker() {
    const turns = new Map(
      this.#prompts.flatMap(({ turn, content, files }, n) =>
        turn && files.length ? [[turn, `${n + 1}. ${spelled(oneLine(content, 60))}`]] : [],
      ),
    );
    if (this.#turn !== null && !turns.has(this.#turn)) turns.set(this.#turn, `Turn ${this.#turn}`);
    const onchange = (/** @type {{ target: HTMLSelectElement }} */ { target }) =>
      this.open(Number(target.value) || null);
    // An option's `selected` counts only until a person has chosen, so each is made anew when that changes.
    const option = (/** @type {[number | null, string]} */ [turn, words]) =>
      h("option", { key: `${turn} ${turn === this.#turn}`, value: turn ?? "", selected: turn === this.#turn }, words);
    return h(
      "select.key",
      { "aria-label": "Whose changes", onchange },
      option([null, "All changes"]),
      [...turns].map(option),
    );
  }

  /**
   * @param {FileDiff} file
   * @param {Line} line
   */
  #isRemarked({ path }, { before, after }) {
    const remark = this.#remark;
    return remark?.path === path && remark.line.before === before && remark.line.after === after;
  }

  /** @param {{ path: string, line: Line, words: string } | null} remark */
  #setRemark(remark) {
    this.#remark = remark;
    this.#draw();
    (this.node.querySelector("textarea") ?? this.node).focus();
    this.node.querySelector("form")?.scrollIntoView({ block: "nearest" });
    if (!remark) this.load();
  }

  #form() {
    const remark = this.#remark;
    if (!remark) return null;
    const add = (/** @type {Event} */ event) => {
      event.preventDefault();
      if (!remark.words.trim()) return;
      this.#setRemark(null);
      this.onremark(asPrompt(remark.path, remark.line, remark.words));
    };
    const isEnter = (/** @type {KeyboardEvent} */ { key, shiftKey, isComposing }) =>
      key === "Enter" && !shiftKey && !isComposing && !matchMedia("(pointer: coarse)").matches;
    return h(
      "form.comment.field",
      { key: `${remark.line.before} ${remark.line.after}`, onsubmit: add },
      h(
        "textarea",
        {
          rows: 2,
          "aria-label": "Comment",
          placeholder: "What should change here?",
          oninput: (/** @type {{ target: HTMLTextAreaElement }} */ { target }) => (remark.words = target.value),
          onkeydown: (/** @type {KeyboardEvent} */ event) => isEnter(event) && add(event),
        },
        remark.words,
      ),
      h(
        ".buttons",
        h("button.key.small", { type: "button", onclick: () => this.#setRemark(null) }, "Cancel"),
        h("button.key.small.primary", "Add to the prompt"),
      ),
    );
  }
}
