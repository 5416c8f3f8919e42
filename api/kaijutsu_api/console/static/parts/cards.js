// The asks that a view has shown. One that is answered keeps its place, so that no other slides into it.

import { kj } from "../kernel/api.js";
import { kernel } from "../kernel/state.js";

// How long an answer is left to be read before a new ask may take its place.
const READ_MS = 10_000;

/**
 * @typedef {{ id: string, call_block_id: number }} Ask
 * @typedef {{ state: string, decided_by?: string | null, reason?: string | null }} Answer
 * @typedef {{ ask: Ask, answer?: Answer }} Card The ask as it was while it waited, and its answer once it has one.
 */

export class Cards {
  /** @type {Map<string, Card>} */
  #cards = new Map();
  #answeredAt = 0;
  #onchange;

  /** @param {() => void} onchange Called when the ledger has said how an ask was answered. */
  constructor(onchange) {
    this.#onchange = onchange;
  }

  /** In the order in which they came. */
  get all() {
    return [...this.#cards.values()];
  }

  /** @param {Ask[]} pending */
  update(pending = kernel.asks) {
    const waiting = new Set(pending.map((ask) => ask.id));
    for (const card of this.all) if (!card.answer && !waiting.has(card.ask.id)) this.#settle(card);
    const isStale = this.all.every((card) => card.answer) && Date.now() - this.#answeredAt > READ_MS;
    if (pending.length && isStale) this.clearAnswered();
    for (const ask of pending) this.#cards.set(ask.id, { ask });
  }

  clearAnswered() {
    for (const { ask, answer } of this.all) if (answer) this.#cards.delete(ask.id);
  }

  /** @param {Card} card */
  async #settle(card) {
    card.answer = { state: "answered" };
    this.#answeredAt = Date.now();
    card.answer = await kj("ledger", "show", card.ask.id);
    this.#onchange();
  }
}
