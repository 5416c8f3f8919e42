// What is known of the whole kernel, kept up to date from its feed.

import { dismissFailures } from "../page/notices.js";
import { every, oneAtATime } from "../page/pace.js";
import { get } from "./api.js";
import { follow } from "./socket.js";

// When an ask comes, goes or changes hands, answers wait this long, so that none lands on a button that just arrived.
const STEADYING_MS = 500;
// How many of the contexts beyond the horizon the feed starts with.
export const HORIZON = 100;

export const kernel = {
  me: /** @type {any} */ (null),
  // Not all of them: the seated, the busy, the latest beyond the horizon, and any that changed or were looked up since.
  contexts: new Map(),
  // How many are beyond the horizon.
  beyond: 0,
  asks: /** @type {any[]} */ ([]),
  areAsksSteady: true,
  roster: { attached: [], wrote: [] },
  // connecting, live, reconnecting, signed out or outdated
  link: "connecting",
};

const changes = new EventTarget();
const announce = (what = "change") => changes.dispatchEvent(new Event(what));
let steadying;

/** Calls `draw` now and after each change, until the signal aborts. */
export function watch(draw, signal) {
  changes.addEventListener("change", () => draw(), { signal });
  draw();
}

/** Runs `load` now, and again when more has happened than streamed text. Returns a way to ask for another run. */
export function reload(load, signal) {
  const run = oneAtATime(() => load().catch((error) => error.status && Promise.reject(error)), 700, signal);
  changes.addEventListener("milestone", run, { signal });
  run();
  return run;
}

/** Resolves with the first news, and goes on following. */
export function connect() {
  let version;
  const setLink = (link) => {
    if (link === "live" && kernel.link !== "live") dismissFailures("passing");
    kernel.link = link;
    announce();
  };
  // So that ages and glows fade while nothing happens.
  every(20_000, announce);
  return new Promise((resolve) => {
    follow("/v1/feed", {
      async prepare() {
        // A browser is not told why a handshake failed, so the credential is checked by a request.
        kernel.me = await get("/v1/me");
        return { seat: "console", horizon: HORIZON, ...(version !== undefined && { after: version }) };
      },
      onmessage(news) {
        const isMilestone = hear(news) || kernel.link !== "live";
        version = news.version;
        setLink("live");
        if (isMilestone) announce("milestone");
        resolve();
      },
      onclose: () => setLink("reconnecting"),
    }).catch((error) => {
      setLink(error.status === 426 ? "outdated" : "signed out");
      if (![401, 426].includes(error.status)) throw error;
    });
  });
}

/** Adds contexts that were read by a request. The feed keeps them up to date from then on. */
export function learn(contexts) {
  const fresh = contexts.filter(({ id }) => !kernel.contexts.has(id));
  for (const context of fresh) kernel.contexts.set(context.id, context);
  if (fresh.length) announce();
  return contexts;
}

/** The latest contexts among all that the kernel has. The query takes `label` (a part of it), `parent` and `limit`. */
export const lookUp = async (query) => learn(await get("/v1/outline/latest", query));

function hear({ whole, contexts, asks, roster, beyond }) {
  const apartFromVersion = (context) => JSON.stringify({ ...context, version: null });
  const isMilestone =
    whole || asks || contexts.some((now) => apartFromVersion(now) !== apartFromVersion(kernel.contexts.get(now.id)));
  if (whole) kernel.contexts.clear();
  for (const context of contexts) kernel.contexts.set(context.id, context);
  kernel.beyond = beyond;
  if (roster) kernel.roster = roster;
  const layoutOf = (list) => list.map(({ id, reviewer, resume_tokens }) => [id, reviewer, resume_tokens]).join();
  if (asks && layoutOf(asks) !== layoutOf(kernel.asks)) {
    kernel.areAsksSteady = false;
    clearTimeout(steadying);
    steadying = setTimeout(() => {
      kernel.areAsksSteady = true;
      announce();
    }, STEADYING_MS);
  }
  if (asks) kernel.asks = asks;
  return isMilestone;
}

/** A ring's ten seats, with null for an empty one. */
export function seated(ring) {
  const seats = Array(10).fill(null);
  for (const context of kernel.contexts.values()) if (context.placement === ring) seats[context.seat] = context;
  return seats;
}

export const isLive = (context) => ["queued", "running", "waiting"].includes(context.turn_state);

/** Its turn's state, except that one stopped at an ask is "asking". */
export function stateOf(context) {
  if (kernel.asks.some((ask) => ask.context_id === context.id)) return "asking";
  return isLive(context) || context.turn_state === "failed" ? context.turn_state : "idle";
}
