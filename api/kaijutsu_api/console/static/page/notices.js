// Tells the person what happened. Nothing that fails in the page is silent.

import { h } from "./dom.js";

const SHOWN_MS = 7000;
const MOST = 3;

/**
 * `offer` is [label, action]. A notice that stays has room of its own under the view, and so covers nothing.
 * @param {string} message
 * @param {{ hint?: string, offer?: [string, () => unknown], isFailure?: boolean, isPassing?: boolean, stays?: boolean, ms?: number }} [options]
 */
export function notify(
  message,
  { hint, offer, isFailure = false, isPassing = false, stays = isFailure, ms = SHOWN_MS } = {},
) {
  const tray = document.getElementById(stays ? "standing" : "notices");
  const accept = () => {
    notice.remove();
    offer[1]();
  };
  const notice = h(
    ".notice",
    { role: isFailure ? "alert" : "status", class: { failure: isFailure, passing: isPassing } },
    h("p", message, hint && h("small", hint)),
    offer && h("button.key", { onclick: accept }, offer[0]),
    h("button.plain", { onclick: () => notice.remove(), "aria-label": "Dismiss" }, "×"),
  );
  [...tray.children].find((other) => other.textContent === notice.textContent)?.remove();
  tray.append(notice);
  if (tray.children.length > MOST) tray.firstChild.remove();
  if (!stays) setTimeout(() => notice.remove(), ms);
}

/** A failure is stale once something else has been done; one that was `passing`, once the kernel is back. */
export function dismissFailures(kind = "failure") {
  for (const notice of document.querySelectorAll(`.notice.${kind}`)) notice.remove();
}
addEventListener("hashchange", () => dismissFailures());

/** An error in place, with its way out. */
export const problem = (error) =>
  h("p.problem", { role: "alert" }, error.message, error.hint && h("small", error.hint));

// So an action needs no handler of its own: whatever it throws is shown.
addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  if (error.name !== "AbortError")
    notify(error.message, { hint: error.hint, isFailure: true, isPassing: error.isPassing });
  if (error.name === "AbortError" || error.name === "Refusal") event.preventDefault();
});
addEventListener("error", (event) => event.error && notify(event.message, { isFailure: true }));
