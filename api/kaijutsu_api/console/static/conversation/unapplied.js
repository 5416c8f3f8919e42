// The blocks whose edit or exclusion has not reached the model, which goes on reading what it was first sent.

import { get, kj } from "../kernel/api.js";
import { h } from "../page/dom.js";
import { plural } from "../page/format.js";
import { oneAtATime } from "../page/pace.js";

/** @typedef {"edited" | "excluded" | "included"} Change */

const WORDS = {
  edited: "Edited, but the model still gets the original.",
  excluded: "Excluded, but the model still gets it.",
  included: "Included, but the model does not get it yet.",
};

export class Unapplied {
  /** @type {Map<number, Change>} */
  #changes = new Map();
  #stamp = "";
  #contextId;
  #load;

  /**
   * @param {string} contextId
   * @param {() => void} onchange
   * @param {AbortSignal} signal
   */
  constructor(contextId, onchange, signal) {
    this.#contextId = contextId;
    const load = async () => {
      try {
        /** @type {{ block_id: number, change: Change }[]} */
        const found = await get(`/v1/console/unapplied/${contextId}`);
        this.#changes = new Map(found.map(({ block_id, change }) => [block_id, change]));
        onchange();
      } catch (/** @type {any} */ error) {
        if (!error.isPassing) throw error;
        this.#stamp = "";
      }
    };
    this.#load = oneAtATime(load, 300, signal);
  }

  /**
   * Only a revision can add a mark, but any new block may have begun a conversation, which takes them all away.
   * @param {{ isWhole: boolean, revisions: number, blocks: unknown[] }} follower
   * @param {string | null} model
   */
  update({ isWhole, revisions, blocks }, model) {
    const stamp = [revisions, model, this.#changes.size && blocks.length].join();
    if (!isWhole || stamp === this.#stamp) return;
    this.#stamp = stamp;
    this.#load();
  }

  /** @param {{ id: number, result?: { id: number } }} row */
  wordsFor({ id, result }) {
    const change = this.#changes.get(id) ?? (result && this.#changes.get(result.id));
    return change && WORDS[change];
  }

  banner() {
    if (!this.#changes.size) return null;
    const onclick = () => kj("context", "hydrate", this.#contextId);
    return [
      h("p.wraps", `${plural(this.#changes.size, "change")} not yet sent to the model. Applying costs its cache.`),
      h("button.key", { onclick }, "Apply"),
    ];
  }
}
