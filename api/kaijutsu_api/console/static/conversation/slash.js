// The menu that a slash opens: the console's own commands, then those that the kernel lists.

import { withNotices } from "../kernel/aloud.js";
import { h, patch } from "../page/dom.js";
import { visible } from "../page/format.js";
import { problem } from "../page/notices.js";
import { BUILTINS, refusal } from "./builtins.js";

/** @typedef {{ name: string, hint: string, description: string, source?: string, problem?: string | null }} Command */

// All that is in the box while a name is being typed.
const UNFINISHED = /^\/([\p{L}\p{N}_.:+-]*)$/u;
const CALL = /^\/(\w+)(?:\s+([^]*))?$/;

/** @param {string} name */
const builtin = (name) => BUILTINS.find((each) => each.name === name.toLowerCase());

/**
 * What to do, if the text calls one of the console's own commands.
 * @param {string} text
 */
export function builtinIn(text) {
  const [, name = "", rest = ""] = CALL.exec(text) ?? [];
  const [found, words] = [builtin(name), rest.trim()];
  if (found && words && !found.hint)
    throw refusal(`/${found.name} takes nothing after it`, "to send it as it is, put a space before the slash");
  return found && ((/** @type {import("./builtins.js").Scene} */ scene) => found.run(scene, words));
}

export class SlashMenu {
  /** @type {{ commands: Command[], notes: unknown[] } | null} Read again each time that the menu opens. */
  #listed = null;
  /** @type {Command[]} */
  #matches = [];
  #place = 0;
  /** @type {string | null} */
  #part = null;
  /** @type {string | null} The text for which Esc was pressed. */
  #dismissed = null;
  node = h(".slash", { hidden: true, onmousedown: (/** @type {Event} */ event) => event.preventDefault() });

  /**
   * @param {string} contextId
   * @param {HTMLTextAreaElement} box
   * @param {{ write: (text: string) => void, send: () => void }} actions
   */
  constructor(contextId, box, actions) {
    this.contextId = contextId;
    this.box = box;
    this.actions = actions;
  }

  /** Follows the box's text. */
  show() {
    const text = this.box.value;
    if (text !== this.#dismissed) this.#dismissed = null;
    const part = this.#dismissed === null ? (UNFINISHED.exec(text)?.[1].toLowerCase() ?? null) : null;
    if (part === this.#part) return;
    if (this.#part === null) this.#list();
    [this.#part, this.#place] = [part, 0];
    this.#draw();
  }

  /**
   * Whether the key was the menu's.
   * @param {KeyboardEvent} event
   */
  takes(event) {
    if (this.node.hidden || event.isComposing || event.shiftKey || event.altKey) return false;
    const [{ length }, chosen] = [this.#matches, this.#matches[this.#place]];
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") {
      this.#dismissed = this.box.value;
      this.show();
    } else if (by && chosen) {
      this.#place = (this.#place + by + length) % length;
      this.#draw();
    } else if (chosen && (event.key === "Tab" || event.key === "Enter")) {
      // Enter sends a name that has been typed in full, and otherwise only fills it in.
      if (event.key === "Enter" && chosen.name.toLowerCase() === this.#part) this.actions.send();
      else this.#fill(chosen);
    } else return false;
    event.preventDefault();
    return true;
  }

  async #list() {
    try {
      const { result, notices } = await withNotices(["command", "list", `--context=${this.contextId}`]);
      const commands = result.map((/** @type {Command} */ each) =>
        builtin(each.name) ? { ...each, name: `${each.source}:${each.name}` } : each,
      );
      this.#listed = { commands, notes: notices.map((notice) => h("p.dim", visible(notice))) };
    } catch (error) {
      this.#listed = { commands: [], notes: [problem(error)] };
    }
    this.#draw();
  }

  /** @param {Command} command */
  #fill({ name }) {
    this.actions.write(`/${name} `);
    this.box.focus();
  }

  #draw() {
    const part = this.#part;
    const { commands = [], notes = [] } = this.#listed ?? {};
    /** The one that is named comes first, then those that start so, then those that hold it. */
    const closeness = (/** @type {Command} */ { name }) =>
      Number(name.toLowerCase() === part) + Number(name.toLowerCase().startsWith(part ?? ""));
    this.#matches = [...BUILTINS, ...commands]
      .filter(({ name }) => part !== null && name.toLowerCase().includes(part))
      .sort((a, b) => closeness(b) - closeness(a));
    const option = (/** @type {Command} */ command, /** @type {number} */ n) =>
      h(
        ".line",
        { id: `slash-${n}`, role: "option", "aria-selected": n === this.#place, onclick: () => this.#fill(command) },
        h("code", visible(`/${command.name}`), command.hint && h("small", " ", visible(command.hint))),
        h(
          "span.grows",
          { class: { dim: !command.problem, broken: command.problem } },
          visible(command.problem ?? command.description),
        ),
        command.source && h("small", command.source),
      );
    this.node.hidden = part === null || (!this.#matches.length && !notes.length);
    patch(this.node, h("div", { role: "listbox", "aria-label": "Commands" }, this.#matches.map(option)), notes);
    const chosen = this.node.querySelector("[aria-selected=true]");
    chosen?.scrollIntoView({ block: "nearest" });
    if (chosen) this.box.setAttribute("aria-activedescendant", chosen.id);
    else this.box.removeAttribute("aria-activedescendant");
  }
}
