// The ledger: a card for each pending ask, then what was answered and what is remembered.

import { kj } from "../kernel/api.js";
import { kernel, reload, watch } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { ago, visible, voice } from "../page/format.js";
import { bind, step } from "../page/keys.js";
import { linkTo } from "../page/route.js";
import { answerKeys, askCard, particulars } from "../parts/ask.js";
import { Cards } from "../parts/cards.js";
import { headline } from "../parts/stakes.js";

const PAGE = 50;
// Enough of a card to hold the start of its source.
const SHOWN_PX = 90;

export function mount(root, { signal }) {
  let [history, rules, limit] = [[], [], PAGE];
  let [chosenId, openId] = [null, null];
  const cards = new Cards(draw);
  const chosen = () => kernel.asks.find((ask) => ask.id === chosenId);

  const load = reload(async () => {
    [history, rules] = await Promise.all([
      kj("ledger", "list", "--history", `--limit=${limit}`),
      kj("ledger", "rules"),
    ]);
    draw();
  }, signal);

  function loadEarlier() {
    limit += PAGE;
    load();
  }

  function choose(by) {
    chosenId = step(kernel.asks, chosen(), by)?.id;
    draw();
    root.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  }

  /** A key answers only a card that is on the screen. One that answered cards have pushed off it is brought back. */
  function chosenInView() {
    const card = root.querySelector(".chosen");
    const [box, screen] = [card, root].map((node) => node?.getBoundingClientRect());
    if (box && box.top < Math.min(screen.bottom, innerHeight) - SHOWN_PX && box.bottom > screen.top) return chosen();
    card?.scrollIntoView({ block: "nearest" });
  }

  function clearAnswered() {
    cards.clearAnswered();
    draw();
  }

  function draw() {
    cards.update();
    chosenId = (chosen() ?? kernel.asks.find((ask) => ask.reviewer === kernel.me.name))?.id;
    const answered = history.filter((ask) => ask.state !== "pending");
    patch(
      root,
      h(
        "section.pending",
        h("h2.legend", "Waiting"),
        cards.all.map(({ ask, answer }) => askCard(ask, { isChosen: ask.id === chosenId, answer })),
        !kernel.asks.length && h("p.quiet", "No ask is waiting."),
        cards.all.some((card) => card.answer) && h("button.key", { onclick: clearAnswered }, "Clear answered"),
      ),
      h(
        "section.history",
        h("h2.legend", "History"),
        answered.map(entry),
        !answered.length && h("p.quiet", "Nothing has been through the gate."),
        history.length >= limit && h("button.key", { onclick: loadEarlier }, "Earlier"),
        rules.length > 0 && [h("h2.legend", "Remembered"), rules.map(rule)],
      ),
    );
  }

  function entry(ask) {
    const isOpen = ask.id === openId;
    const toggle = () => {
      openId = isOpen ? null : ask.id;
      draw();
    };
    const outcome = [ask.outcome, ask.exit_code && `exit ${ask.exit_code}`, ask.reason ?? ask.rule].filter(Boolean);
    return h(
      ".entry",
      { key: ask.id },
      h(
        "button.line",
        { onclick: toggle, "aria-expanded": isOpen },
        h("span.verdict.legend", { "data-verdict": ask.state }, ask.state),
        h("code.grows", visible(headline(ask))),
        h("small", ask.decided_by ? voice(ask.decided_by) : "rule", " · ", ago(ask.decided_at)),
      ),
      isOpen &&
        h(
          ".opened",
          particulars(ask),
          h(
            "p.dim",
            h("a", { href: linkTo("context", ask.context_id, { block: ask.call_block_id }) }, ask.context),
            ` · ${outcome.join(" · ")}`,
          ),
        ),
    );
  }

  const rule = ({ id, scope, source, allows, context, cwd }) =>
    h(
      ".line",
      { key: id },
      h("span.verdict.legend", { title: context ?? cwd }, scope),
      h("span.allows", visible(allows), source && h("code", visible(source))),
      h("button.key.small", { onclick: () => kj("ledger", "forget", id).then(load) }, "Forget"),
    );

  watch(draw, signal);
  bind(
    "Ledger",
    [
      [["j", "ArrowDown"], "Next ask", () => choose(1)],
      [["k", "ArrowUp"], "Previous ask", () => choose(-1)],
      ...answerKeys(chosenInView),
    ],
    signal,
  );
}
