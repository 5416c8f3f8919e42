// Calls a person who is looking elsewhere: a count on the console's icon, and a notification for each ask of theirs.

import { kernel, watch } from "../kernel/state.js";
import { linkTo } from "../page/route.js";

const WORKER = "/console/alerts-worker.js";
// The page's one Trusted Types policy. It can make this address and nothing else, and no second one can be created.
const policy = /** @type {any} */ (window).trustedTypes?.createPolicy("alerts", { createScriptURL: () => WORKER });

/** @type {Promise<ServiceWorkerRegistration> | undefined} */
let registered;
/** The asks that were there when the page opened, or that it has since seen or announced. @type {Set<string>} */
let known = new Set();

/** @returns {"on" | "off" | "blocked" | "unavailable"} */
export function alertState() {
  if (!("Notification" in window && "serviceWorker" in navigator)) return "unavailable";
  if (Notification.permission === "denied") return "blocked";
  return Notification.permission === "granted" && localStorage.alerts ? "on" : "off";
}

/** A browser asks for permission only in answer to a press. */
export async function toggleAlerts() {
  const isWanted = alertState() === "off" && (await Notification.requestPermission()) === "granted";
  if (isWanted) await registration();
  localStorage.alerts = isWanted ? "yes" : "";
}

/** Call it once the first news has come. */
export function mountAlerts() {
  known = new Set(mine().map((ask) => ask.id));
  navigator.serviceWorker?.addEventListener("message", ({ data }) => (location.hash = data));
  navigator.serviceWorker?.startMessages();
  let before = "";
  watch(() => {
    const now = JSON.stringify([kernel.link === "signed out", kernel.asks.map((ask) => [ask.id, ask.reviewer])]);
    if (now === before) return;
    before = now;
    // A browser refuses a badge where the console is not installed. The title has the count there.
    navigator.setAppBadge?.(kernel.link === "signed out" ? 0 : kernel.asks.length).catch(() => {});
    update();
  });
}

const mine = () => kernel.asks.filter((ask) => ask.reviewer === kernel.me.name);

async function update() {
  const asks = mine();
  const fresh = document.hasFocus() ? [] : asks.filter((ask) => !known.has(ask.id));
  known = new Set(asks.map((ask) => ask.id));
  // Chromium forgets a notification if any tab lists them while it is being shown. It could then never be closed.
  if (alertState() === "on") await navigator.locks.request("notifications", () => announce(fresh));
}

/** @param {{ id: string, context: string, tool: string }[]} fresh */
async function announce(fresh) {
  const worker = await registration();
  for (const shown of await worker.getNotifications()) if (!known.has(shown.tag)) shown.close();
  for (const { id, context, tool } of fresh) {
    // A lock screen may show it, so it has no command. Its tag makes it one, however many tabs are open.
    await worker.showNotification(context, {
      body: tool === "ask" ? "Has a question for you." : "Is waiting for your approval.",
      tag: id,
      icon: "/console/icon-192.png",
      data: linkTo("ask", id),
    });
  }
}

function registration() {
  registered ??= register().catch((error) => {
    registered = undefined;
    throw error;
  });
  return registered;
}

async function register() {
  const made = await navigator.serviceWorker.register(policy?.createScriptURL("") ?? WORKER);
  const starting = made.active ? null : (made.installing ?? made.waiting);
  while (starting && !made.active) {
    if (starting.state === "redundant") throw new Error("the browser could not start its notifications");
    await new Promise((resolve) => starting.addEventListener("statechange", resolve, { once: true }));
  }
  return made;
}
