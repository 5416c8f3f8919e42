// The ledger: a card for each pending ask, then what was answered and what is remembered.

import { get, kj } from "../kernel/api.js";
import { kernel, reload, watch } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { ago, plural, visible, voice } from "../page/format.js";
import { bind, step } from "../page/keys.js";
import { linkTo } from "../page/route.js";
import { answerKeys, askCard, particulars } from "../parts/ask.js";
import { Cards } from "../parts/cards.js";
import { Reach } from "../parts/reach.js";
import { destruction, headline } from "../parts/stakes.js";
import { notYetRead } from "../parts/unknown.js";

const PAGE = 50;
const SCRIPT_LINES = 5;
// Enough of a card to hold the start of its source.
const SHOWN_PX = 90;

export function mount(root, { signal }) {
  let [history, limit, hidesReads] = [null, PAGE, Boolean(localStorage.hidesReads)];
  let [chosenId, openId] = [null, null];
  const cards = new Cards(draw);
  const reach = new Reach(draw, signal);
  const chosen = () => kernel.asks.find((ask) => ask.id === chosenId);

  const load = reload(async () => {
    history = await (hidesReads
      ? get("/v1/console/history-without-reads", { limit })
      : kj("ledger", "list", "--history", `--limit=${limit}`));
    draw();
  }, signal);

  function toggleReads() {
    hidesReads = !hidesReads;
    localStorage.hidesReads = hidesReads ? "yes" : "";
    load();
  }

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
    const answered = (history ?? []).filter((ask) => ask.state !== "pending");
    patch(
      root,
      h(
        "section.pending",
        h("h2.legend", "Waiting"),
        cards.all.map(({ ask, answer }) => askCard(ask, { isChosen: ask.id === chosenId, answer })),
        !kernel.asks.length && h("p.quiet", "No ask is waiting."),
        cards.all.some((card) => card.answer) && h("button.key", { onclick: clearAnswered }, "Clear answered"),
        reach.panel(),
      ),
      h(
        "section.history",
        h("h2.legend", "History"),
        h(
          ".buttons",
          h("button.key.small", { onclick: toggleReads, "aria-pressed": hidesReads }, "Hide automatic reads"),
          h("a.key.small", { href: linkTo("rules") }, "Remembered rules"),
        ),
        answered.map(entry),
        !history && notYetRead(),
        history && !answered.length && h("p.quiet", `Nothing${hidesReads ? " else" : ""} has been through the gate.`),
        history?.length >= limit && h("button.key", { onclick: loadEarlier }, "Earlier"),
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
        opening(ask),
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

/** A script's first lines, and how many more it has. What destroys is named even if it comes later. */
function opening(ask) {
  const lines = ask.source.trim().split("\n");
  if (lines.length === 1 || ["write", "edit"].includes(ask.tool)) return h("code.grows", visible(headline(ask)));
  return h(
    "span.script",
    lines.slice(0, SCRIPT_LINES).map((line) => h("code.grows", visible(line.slice(0, 200)))),
    lines.length > SCRIPT_LINES && h("small", `and ${plural(lines.length - SCRIPT_LINES, "more line")}`),
    destruction(ask).map((line) => h("small.destroys.grows", visible(line))),
  );
}
