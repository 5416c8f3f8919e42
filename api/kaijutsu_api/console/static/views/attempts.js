// The attempts of one try, side by side; or the latest tries.

import { kj } from "../kernel/api.js";
import { kernel, reload, watch } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { ago, compact, dollars, linesOf, oneLine, plural, visible } from "../page/format.js";
import { problem } from "../page/notices.js";
import { eachFrame, every } from "../page/pace.js";
import { linkTo } from "../page/route.js";
import { askCard } from "../parts/ask.js";
import { Cards } from "../parts/cards.js";
import { figures } from "../parts/figures.js";
import { filesIn, Patches, tally } from "../parts/patches.js";
import { drop, keep } from "../parts/try.js";
import { notYetRead } from "../parts/unknown.js";

/**
 * @typedef {object} Progress
 * @property {number} number
 * @property {number} rank
 * @property {string | null} metric
 * @property {number | null} score
 * @property {string} model
 * @property {keyof typeof LIGHTS} state
 * @property {number | null} exit_code
 * @property {string | null} output
 * @property {number | null} added
 * @property {number | null} removed
 * @property {number | null} seconds
 * @property {number} calls
 * @property {number} tokens
 * @property {number | null} cost
 * @property {boolean} is_over_budget
 * @property {"kept" | "dropped" | null} fate
 * @property {string | null} ask_id
 * @property {string[]} caveats
 * @property {string} try_state
 * @property {string | null} judge_problem
 * @property {string} prompt
 * @property {string} check_command
 * @property {string} created_at
 * @property {string | null} ended_at
 * @property {{ a: string, b: string, winner: string | null, reason: string | null }[]} comparisons
 */
/** @typedef {import("../parts/try.js").Attempt & Progress} Attempt */
/** @typedef {{ stamp: string, patches: Patches, files?: import("../parts/patches.js").FileDiff[], failure?: unknown }} Work */

const REFRESH_MS = 1500;
// As many as `kj attempt list --all` gives.
const MOST_LISTED = 200;
const LIGHTS = {
  starting: "queued",
  working: "running",
  asking: "asking",
  checking: "running",
  passed: "done",
  failed: "failed",
  unchecked: "idle",
};

/**
 * @param {HTMLElement} root
 * @param {{ id: string, signal: AbortSignal }} place The id is a try's, or one of its attempts'.
 */
export async function mount(root, { id, signal }) {
  patch(root, notYetRead());
  const read = () => (id ? kj("attempt", "list", "--", id) : kj("attempt", "list", "--all"));
  /** @type {Attempt[]} */
  let attempts = await read();
  const redraw = eachFrame(() => patch(root, id ? board.draw(attempts) : tries(attempts)), signal);
  const board = new Board(redraw, () => refresh());
  const refresh = reload(async () => {
    attempts = await read();
    redraw();
  }, signal);
  // A check's end is no news to the feed.
  every(REFRESH_MS, () => attempts.some(({ try_state }) => try_state !== "done") && refresh(), signal);
  watch(redraw, signal);
}

/** @param {Attempt[]} attempts */
function tries(attempts) {
  const line = (/** @type {Attempt[]} */ own) =>
    h(
      "a.line",
      { key: own[0].try_id, href: linkTo("attempts", own[0].try_id) },
      own.map(({ state }) => h("i.lamp", { "data-state": LIGHTS[state] })),
      h("span.grows", visible(oneLine(own[0].prompt, 200))),
      h("small", `${summary(own)} · ${ago(own[0].created_at)}`),
    );
  return h(
    "section.tries",
    h("h2.legend", "Tries"),
    [...Map.groupBy(attempts, (attempt) => attempt.try_id).values()].map(line),
    !attempts.length && h("p.quiet", "No job has been tried yet. Type ", h("code", "/try"), " in a conversation."),
    attempts.length === MOST_LISTED && h("p.quiet", `These hold the latest ${MOST_LISTED} attempts.`),
  );
}

/** @param {Attempt[]} attempts */
function summary(attempts) {
  const kept = attempts.find(({ fate }) => fate === "kept");
  const passed = `${attempts.filter((attempt) => attempt.passed).length} of ${attempts.length} passed`;
  const { try_state } = attempts[0];
  return kept ? `${passed}, one kept` : try_state === "done" ? passed : `${try_state}, ${passed}`;
}

/** @param {number | null} seconds */
const duration = (seconds) =>
  seconds === null ? "–" : `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

class Board {
  /** @type {Map<string, Work>} */
  #work = new Map();
  /** @type {Map<string, string>} The attempt behind each ask, which may be a child's of it. */
  #askers = new Map();
  /** @type {string[]} */
  #order = [];

  /**
   * @param {() => void} redraw
   * @param {() => void} refresh
   */
  constructor(redraw, refresh) {
    this.redraw = redraw;
    this.refresh = refresh;
    this.cards = new Cards(redraw);
  }

  /** @param {Attempt[]} attempts Best first. */
  draw(attempts) {
    const [best] = attempts;
    // The columns keep the order that they first had, so that no Keep slides under a finger.
    if (!this.#order.length) this.#order = attempts.map(({ id }) => id);
    for (const { id, ask_id } of attempts) if (ask_id) this.#askers.set(ask_id, id);
    this.cards.update(kernel.asks.filter((ask) => this.#askers.has(ask.id)));
    const isSettled = attempts.every(({ fate }) => fate) || attempts.some(({ fate }) => fate === "kept");
    const costs = attempts.map(({ cost }) => cost);
    const total = costs.includes(null)
      ? "cost unknown"
      : dollars(attempts.reduce((sum, { cost }) => sum + Number(cost), 0));
    const dropAll = () => drop({ id: best.try_id, label: best.try_label }, this.refresh);
    return [
      h(
        "header.trial",
        h("h1", visible(oneLine(best.prompt, 300))),
        h(
          ".buttons",
          h(
            "p.dim",
            h("bdi", best.try_label),
            ` · ${summary(attempts)} · ${total} · check: `,
            h("code", visible(best.check_command)),
          ),
          !isSettled && h("button.key.small", { onclick: dropAll }, "Drop all"),
        ),
        verdicts(attempts),
      ),
      h(
        ".abreast",
        attempts
          .toSorted((a, b) => this.#order.indexOf(a.id) - this.#order.indexOf(b.id))
          .map((attempt) => this.#column(attempt, isSettled)),
      ),
    ];
  }

  /**
   * @param {Attempt} attempt
   * @param {boolean} isSettled
   */
  #column(attempt, isSettled) {
    const { id, label, model, state, rank, passed, fate, cost, output, exit_code, added, removed } = attempt;
    const isBest = passed && rank === 1 && attempt.try_state === "done";
    const { files, failure, patches } = this.#workOf(attempt);
    const cards = this.cards.all.filter(({ ask }) => this.#askers.get(ask.id) === id);
    const caveats = [...(attempt.is_over_budget ? ["It ran out of budget."] : []), ...attempt.caveats];
    const keeper = isBest ? "button.key.primary" : "button.key";
    return h(
      "article.attempt",
      {
        key: id,
        "data-state": LIGHTS[state],
        class: { best: isBest, dropped: fate === "dropped" },
        "aria-label": label,
      },
      h(
        "header",
        h("i.lamp", { "data-state": LIGHTS[state] }),
        h("a.grows", { href: linkTo("context", id) }, h("bdi", label)),
        (fate || isBest) && h("span.legend", fate ?? "best"),
        h("span.legend.outcome", state, state === "failed" && exit_code !== null && ` (${exit_code})`),
      ),
      h("small.grows", model),
      attempt.metric && h("p.wraps", visible(attempt.metric), " ", h("b", scoreOf(attempt))),
      figures({
        Cost: cost === null ? "unknown" : dollars(cost),
        Tokens: compact(attempt.tokens),
        Time: duration(attempt.seconds),
        Lines: added === null ? "–" : tally(added, removed ?? 0),
      }),
      h(
        ".buttons",
        !isSettled &&
          !fate && [
            h(keeper, { disabled: !attempt.ended_at, onclick: () => keep(attempt) }, "Keep"),
            h("button.key", { onclick: () => drop(attempt, this.refresh) }, "Drop"),
          ],
      ),
      h(
        ".asides",
        cards.map(({ ask, answer }) => askCard(ask, { answer })),
        caveats.map((caveat) => h("p.dim", visible(caveat))),
      ),
      output?.trim() && [
        h("h2.legend", state === "unchecked" ? "Not checked" : "Check"),
        h(".checked", h("pre", { tabindex: 0 }, visible(linesOf(output).join("\n")))),
      ],
      h("h2.legend", { key: "changes" }, "Changes", files && h("small", plural(files.length, "file"))),
      failure ? problem(failure) : files && patches.draw(files),
    );
  }

  /**
   * Reads its diff again whenever it has done more.
   * @param {Attempt} attempt
   */
  #workOf({ id, state, calls }) {
    const work = this.#work.get(id) ?? { stamp: "starting 0", patches: new Patches(this.redraw) };
    const stamp = `${state} ${calls}`;
    this.#work.set(id, work);
    if (work.stamp === stamp) return work;
    work.stamp = stamp;
    kj("attempt", "diff", id)
      .then(
        ({ diff }) => ({ files: filesIn(diff), failure: null }),
        (failure) => ({ failure }),
      )
      .then((read) => {
        if (work.stamp === stamp) Object.assign(work, read);
        this.redraw();
      });
    return work;
  }
}

/**
 * What the order rests on.
 * @param {Attempt[]} attempts
 */
function verdicts(attempts) {
  const [{ judge_problem, try_state }] = attempts;
  const pairs = attempts.flatMap((attempt) => attempt.comparisons).filter((pair) => pair.reason);
  const isTie = try_state === "done" && attempts[1]?.passed && !pairs.some((pair) => pair.winner);
  return [
    pairs.map(({ a, b, winner, reason }) =>
      h(
        "p.dim",
        winner ? `The judge prefers ${winner} to ${winner === a ? b : a}: ` : `${a} and ${b}: `,
        visible(reason),
      ),
    ),
    judge_problem && h("p.problem", visible(judge_problem)),
    isTie && h("p.dim", "No judge has compared them, so the best is the smallest change that passed."),
  ];
}

/** @param {Attempt} attempt */
function scoreOf({ score, ended_at }) {
  if (score === null) return ended_at ? "was not printed" : "–";
  return String(Number(score.toPrecision(6)));
}
