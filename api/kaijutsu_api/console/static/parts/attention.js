// Whoever needs a person: the asks that wait, the turns that failed, and those that finished unseen.

import { get } from "../kernel/api.js";
import { kernel, reload } from "../kernel/state.js";
import { h } from "../page/dom.js";
import { plural, visible } from "../page/format.js";
import { every, rest } from "../page/pace.js";
import { linkTo } from "../page/route.js";
import { isQuestion } from "./question.js";
import { headline } from "./stakes.js";

const [FIRST_FEW, MOST] = [6, 200];
// Reading a turn at another seat changes nothing that the feed reports.
const REFRESH_MS = 20_000;

/** @typedef {{ context_id: string, context: string, state: string, error: string | null, total: number }} Turn */

export class Attention {
  /** @type {Turn[]} */
  #turns = [];
  #showsAll = false;
  #onchange;

  /**
   * @param {() => void} onchange
   * @param {AbortSignal} signal
   */
  constructor(onchange, signal) {
    this.#onchange = onchange;
    const load = reload(async () => {
      const asked = performance.now();
      this.#turns = await get("/v1/console/unattended", { limit: MOST });
      if (!signal.aborted) onchange();
      // It looks at every open context, and one page must not keep a large kernel busy.
      await rest(5 * (performance.now() - asked));
    }, signal);
    every(REFRESH_MS, load, signal);
  }

  /** @param {{ id: string, turn_state: string | null }} context */
  isUnread({ id, turn_state }) {
    return turn_state === "completed" && this.#turns.some((turn) => turn.context_id === id);
  }

  panel() {
    // The feed is ahead of this list when a context has been prompted again.
    const turns = this.#turns.filter(
      ({ context_id, state }) => (kernel.contexts.get(context_id)?.turn_state ?? state) === state,
    );
    if (!kernel.asks.length && !turns.length) return null;
    const shown = this.#showsAll ? turns : turns.slice(0, FIRST_FEW);
    const unlisted = (this.#turns[0]?.total ?? 0) - this.#turns.length;
    const showAll = () => {
      this.#showsAll = true;
      this.#onchange();
    };
    return h(
      "section.needs",
      { key: "needs" },
      h("h2.legend", "Needs you"),
      kernel.asks.map(askLine),
      shown.map(turnLine),
      shown.length < turns.length
        ? h("button.more", { onclick: showAll }, `${turns.length - shown.length + unlisted} more`)
        : unlisted > 0 && h("p.quiet", `And ${unlisted} more, which `, h("code", "kj ps"), " lists."),
    );
  }
}

/** @param {import("./stakes.js").Stakes & { id: string, context: string, context_id: string, call_block_id: number }} ask */
function askLine(ask) {
  const lines = ask.source.trimEnd().split("\n").length;
  return h(
    "a.line.asking",
    { key: ask.id, href: linkTo("context", ask.context_id, { block: ask.call_block_id }) },
    h("i.lamp", { "data-state": "asking" }),
    h("span.script", h("bdi.wraps", ask.context), h("code.grows", visible(headline(ask)))),
    isQuestion(ask) ? h("small", "question") : lines > 1 && h("small", plural(lines, "line")),
  );
}

/** @param {Turn} turn */
function turnLine({ context_id, context, state, error }) {
  const word = state === "failed" ? "failed" : "unread";
  return h(
    "a.line",
    { key: context_id, href: linkTo("context", context_id), title: error },
    h("i.lamp", { "data-state": word }),
    h("bdi.wraps", context),
    h("small", word, error && [": ", visible(error)]),
  );
}
