// Starts the console: joins the kernel, then shows whichever view the address names.

import { connect, kernel, watch } from "./kernel/state.js";
import { h } from "./page/dom.js";
import { problem } from "./page/notices.js";
import { keepPlace } from "./page/place.js";
import { here } from "./page/route.js";
import { guardTaps } from "./page/taps.js";
import { mountAlerts } from "./shell/alerts.js";
import { mountFaceplate } from "./shell/faceplate.js";
import { resumeWanted, signIn } from "./shell/signin.js";
import { VIEWS } from "./views/index.js";

const stage = document.getElementById("stage");
let shown = new AbortController();
let hasEnded = false;

const viewAt = (place) => VIEWS.find(({ name }) => name === place.view) ?? VIEWS[0];
const moduleOf = ({ name }) => import(`./views/${name}.js`);
/** One that cannot be read says so when it is opened. */
const readAhead = (views) => Promise.allSettled(views.map(moduleOf));

async function show() {
  shown.abort();
  const { signal } = (shown = new AbortController());
  const place = here();
  const view = viewAt(place);
  const root = h(`.view.${view.name}`);
  try {
    const { mount } = await moduleOf(view);
    if (signal.aborted) return;
    stage.replaceChildren(root);
    keepPlace(root, signal);
    await mount(root, { ...place, signal });
  } catch (error) {
    if (!signal.aborted) showFailure(error, signal);
  }
}

/** A view that failed only because the kernel was away opens when it is back. */
function showFailure(error, signal) {
  const way = error.isPassing
    ? h("button.key", { onclick: show }, "Try again")
    : h("a.key", { href: "." }, "Back to the well");
  stage.replaceChildren(h(".empty", problem(error), way));
  if (!error.isPassing) return;
  let wasAway = false;
  watch(() => {
    if (kernel.link !== "live") wasAway = true;
    else if (wasAway) show();
  }, signal);
}

function showEnded() {
  // Drawing it again would empty its field.
  if (hasEnded) return;
  hasEnded = true;
  shown.abort();
  removeEventListener("hashchange", show);
  const upgrade = [h("h1", "The kernel runs another release now"), h("a.key", { href: "." }, "Load the console again")];
  stage.replaceChildren(h(".empty", kernel.link === "outdated" ? upgrade : signIn()));
}

guardTaps();
mountFaceplate(document.getElementById("faceplate"));
watch(() => ["signed out", "outdated"].includes(kernel.link) && showEnded());
readAhead([viewAt(here())]);
await connect();
resumeWanted();
mountAlerts();
addEventListener("hashchange", show);
await show();
// So that every view still opens while the server is away.
readAhead(VIEWS);
