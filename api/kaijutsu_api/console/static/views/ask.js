// One ask, which a notice links to. No other ever takes its place, so what is answered here is what was announced.

import { kj } from "../kernel/api.js";
import { kernel, reload, watch } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { plural } from "../page/format.js";
import { bind } from "../page/keys.js";
import { linkTo } from "../page/route.js";
import { answerKeys, askCard } from "../parts/ask.js";

/**
 * @param {HTMLElement} root
 * @param {{ id: string, signal: AbortSignal }} place
 */
export async function mount(root, { id, signal }) {
  // `.ask` is the card's own class.
  root.classList.replace("ask", "one-ask");
  let recorded = await kj("ledger", "show", "--", id);
  // As it was while it waited, so that the card keeps its size once it is answered.
  let shown = recorded;
  const waiting = () => kernel.asks.find((ask) => ask.id === recorded.id);

  function draw() {
    shown = waiting() ?? shown;
    const answer = !waiting() && recorded.state !== "pending" ? recorded : undefined;
    const others = kernel.asks.length - (waiting() ? 1 : 0);
    const toContext = linkTo("context", shown.context_id, { block: shown.call_block_id });
    patch(
      root,
      askCard(shown, { answer }),
      h(
        "nav.buttons",
        h("a.key.small", { href: toContext }, "Its conversation"),
        h("a.key.small", { href: linkTo("ledger") }, others ? `${plural(others, "other ask")} waiting` : "The ledger"),
      ),
    );
  }

  if (signal.aborted) return;
  watch(draw, signal);
  reload(async () => {
    if (waiting() || recorded.state !== "pending") return;
    recorded = await kj("ledger", "show", recorded.id);
    draw();
  }, signal);
  bind("Ask", answerKeys(waiting), signal);
}
