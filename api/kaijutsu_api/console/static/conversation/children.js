// A child at work, inside the call of `delegate` that gave it its job.

import { gist, inputOf } from "../blocks/gist.js";
import { body } from "../blocks/kinds.js";
import { get } from "../kernel/api.js";
import { Follower } from "../kernel/follower.js";
import { isLive, kernel, learn, watch } from "../kernel/state.js";
import { h, Island, island, patch } from "../page/dom.js";
import { hueOf, oneLine, visible } from "../page/format.js";
import { problem } from "../page/notices.js";
import { eachFrame } from "../page/pace.js";
import { linkTo } from "../page/route.js";
import { askCard } from "../parts/ask.js";
import { Cards } from "../parts/cards.js";
import { lamp, modelOf, statusOf } from "../parts/context.js";
import { rowsOf } from "./rows.js";

/** @typedef {{ id: number, block: any, result?: any }} Row */
/** @typedef {{ card?: import("../parts/cards.js").Card, isOpen: boolean, toggle: () => void }} View */

const [LAST_BLOCKS, LAST_STEPS] = [200, 3];

/**
 * A row as its child, if it has one, and otherwise as what it is.
 * @param {Row} row
 * @param {View} view
 */
export function childOrBody(row, view) {
  if (row.block.detail?.tool !== "delegate" || !row.result?.detail?.child) return body(row, view);
  return [view.card && askCard(view.card.ask, { answer: view.card.answer }), child({ row, view })];
}

class Child extends Island {
  /** @type {{ row: Row, view: View }} */
  // @ts-expect-error `island` sets it before the first `draw`.
  value;
  #life = new AbortController();
  #redraw = () => {};
  #cards = new Cards(() => this.#redraw());
  /** @type {Follower | null} Only a child that is at work, or unfolded, is followed. */
  #follower = null;
  /** @type {Set<number>} */
  #opened = new Set();
  /** @type {any} */
  #context = null;
  /** @type {unknown} */
  #failure = null;

  get #id() {
    return this.value.row.result.detail.child;
  }

  connectedCallback() {
    [this.#life, this.#follower] = [new AbortController(), null];
    this.#redraw = eachFrame(() => this.draw(), this.#life.signal);
    watch(this.#redraw, this.#life.signal);
    this.draw();
    if (!this.#context) this.#lookUp();
  }

  disconnectedCallback() {
    this.#life.abort();
  }

  async #lookUp() {
    try {
      learn([await get(`/v1/contexts/${this.#id}`)]);
    } catch (error) {
      this.#failure = error;
    }
    this.#redraw();
  }

  draw() {
    const { row, view } = this.value;
    const context = (this.#context = kernel.contexts.get(this.#id) ?? this.#context);
    const { prompt = "", name = "child" } = inputOf(row.block);
    if (context && (isLive(context) || view.isOpen)) {
      this.#follower ??= new Follower(this.#id, {
        last: LAST_BLOCKS,
        attends: false,
        onchange: this.#redraw,
        onrewound: null,
        signal: this.#life.signal,
      });
    }
    this.#cards.update(kernel.asks.filter((ask) => ask.context_id === this.#id));
    const { steps, isWhole, isLatest } = this.#stepsOf(prompt);
    const isAtWork = context && isLive(context) && isLatest;
    const label = context?.label ?? name;
    const href = linkTo("context", this.#id);
    patch(
      this,
      h(
        "section.child",
        { style: { "--hue": hueOf(label) }, "aria-label": `Child ${label}` },
        h(
          "header",
          context && lamp(context),
          h("a.voice", { href }, h("bdi", label)),
          h("small.grows", context && `${statusOf(context)} · ${modelOf(context)}`),
          h(
            "button.plain.legend",
            { onclick: view.toggle, "aria-expanded": view.isOpen },
            view.isOpen ? "fold" : "its work",
          ),
        ),
        h("p.job", visible(view.isOpen ? prompt : oneLine(prompt, 200))),
        h(
          ".steps",
          view.isOpen && Boolean(this.#failure) && problem(this.#failure),
          view.isOpen &&
            this.#follower?.isWhole &&
            !isWhole &&
            h("a.more", { href }, "its own page has the earlier steps"),
          (view.isOpen ? steps : isAtWork ? steps.slice(-LAST_STEPS) : []).map((step) => this.#step(step)),
        ),
        row.result.content && h("pre.output", { class: { failed: row.result.status === "error" } }, this.#report()),
      ),
    );
  }

  /** What the parent was told. */
  #report() {
    const { row, view } = this.value;
    const lines = row.result.content.trimEnd().split("\n");
    return visible(
      view.isOpen || lines.length <= 8 ? lines.join("\n") : [...lines.slice(0, 6), "…", lines.at(-1)].join("\n"),
    );
  }

  /**
   * What followed this job's prompt. The child may have had other jobs, and may have begun with its parent's history.
   * @param {string} prompt
   */
  #stepsOf(prompt) {
    /** @type {Row[]} */
    const rows = rowsOf(this.#follower?.blocks ?? []);
    const isPrompt = (/** @type {Row} */ { block }) => block.role === "user" && block.kind === "text";
    const start = rows.findIndex(
      (row) => isPrompt(row) && row.id > this.value.row.id && row.block.content.endsWith(prompt),
    );
    const next = rows.findIndex((row, n) => n > start && isPrompt(row) && row.block.detail?.turn);
    const own = rows.slice(start + 1, next < 0 ? undefined : next);
    const steps = own.filter((row) => !["instruction", "notification"].includes(row.block.kind) || this.#cardOf(row));
    return { steps, isWhole: start >= 0, isLatest: next < 0 };
  }

  /** @param {Row} step */
  #cardOf(step) {
    return this.#cards.all.find(({ ask }) => ask.call_block_id === step.id);
  }

  /** @param {Row} step */
  #step(step) {
    const card = this.#cardOf(step);
    if (!this.value.view.isOpen && !card) return h("p.gist.grows", { key: step.id }, visible(gist(step.block)));
    const toggle = () => {
      if (!this.#opened.delete(step.id)) this.#opened.add(step.id);
      this.#redraw();
    };
    return h("div", { key: step.id }, childOrBody(step, { card, isOpen: this.#opened.has(step.id), toggle }));
  }
}

const child = island("kj-child", Child);
