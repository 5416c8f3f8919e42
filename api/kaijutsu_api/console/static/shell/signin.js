// The page for someone who is not signed in. It keeps the place that they came for until they are.

import { h } from "../page/dom.js";
import { notify } from "../page/notices.js";
import { here } from "../page/route.js";

const KEPT_MS = 60 * 60_000;

/** A login link may open in another tab, so this is kept where every tab finds it. */
function keepWanted() {
  if (here().view) localStorage.wanted = JSON.stringify({ link: location.hash, at: Date.now() });
}

/** Goes to the place that was wanted before signing in, unless the address names another. */
export function resumeWanted() {
  const { link, at } = JSON.parse(localStorage.wanted ?? "{}");
  localStorage.removeItem("wanted");
  if (link && !here().view && Date.now() - at < KEPT_MS) location.replace(link);
}

export function signIn() {
  keepWanted();
  addEventListener("hashchange", keepWanted);
  // On a home screen there is no address bar to open a link in.
  const field = /** @type {HTMLInputElement} */ (
    h("input", { "aria-label": "Login link", placeholder: "Or paste it here", autocomplete: "off", required: true })
  );
  /** @param {Event} event */
  const follow = (event) => {
    event.preventDefault();
    const code = field.value.trim().match(/\/login\/([\w-]+)$/)?.[1];
    if (code) location.assign(`/login/${code}`);
    else notify("That is not a login link.", { hint: "it ends in /login/ and a code" });
  };
  return [
    h("h1", location.search === "?login=failed" ? "That link is used or out of date" : "You are not signed in"),
    h("p", "Run ", h("code", "kj login"), " for a fresh link, and open it in this browser."),
    here().view === "ask" && h("p.quiet", "It will bring you back to this ask."),
    h("form.signin", { onsubmit: follow }, field, h("button.key", "Sign in")),
  ];
}
