// How a person is reached: by this browser's notifications, and by their services, with any that is failing.

import { get } from "../kernel/api.js";
import { kernel, reload } from "../kernel/state.js";
import { h } from "../page/dom.js";
import { clock } from "../page/format.js";
import { every } from "../page/pace.js";
import { alertState, toggleAlerts } from "../shell/alerts.js";

const REFRESH_MS = 15_000;
const HINDRANCES = {
  blocked: "This browser blocks the console's notifications; its site settings can allow them.",
  unavailable: "This browser has no notifications here. On an iPhone, add the console to the home screen.",
};

/**
 * @typedef {{ state: string, error: string | null, retry_at: string | null }} Delivery
 * @typedef {{ name: string, latest: Delivery | null }} Destination
 */

export class Reach {
  /** @type {Destination[]} */
  #destinations = [];
  #onchange;

  /**
   * @param {() => void} onchange
   * @param {AbortSignal} signal
   */
  constructor(onchange, signal) {
    this.#onchange = onchange;
    const load = reload(async () => {
      /** @type {{ character: string, destinations: Destination[] }[]} */
      const listeners = await get("/v1/console/listeners");
      this.#destinations = listeners.find(({ character }) => character === kernel.me.name)?.destinations ?? [];
      if (!signal.aborted) onchange();
    }, signal);
    every(REFRESH_MS, load, signal);
  }

  panel() {
    const state = alertState();
    const toggle = () => toggleAlerts().then(this.#onchange);
    return h(
      ".reach",
      { key: "reach" },
      state === "on" || state === "off"
        ? h("button.key.small", { onclick: toggle, "aria-pressed": state === "on" }, "Notify me in this browser")
        : h("p.quiet", HINDRANCES[state]),
      this.#destinations.map(failure),
    );
  }
}

/** @param {Destination} destination */
function failure({ name, latest }) {
  if (!latest?.error) return null;
  const next = latest.retry_at ? `It is tried again at ${clock(latest.retry_at)}.` : "It is not tried again.";
  return h("p.problem", `A notice did not reach ${name}: ${latest.error}.`, h("small", next));
}
