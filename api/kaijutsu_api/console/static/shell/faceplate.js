// The strip that is always there: tabs, the ten ACTIVE seats, who is here, and the keys that work everywhere.

import { kernel, seated, stateOf, watch } from "../kernel/state.js";
import { Listener } from "../music/listener.js";
import { h, patch } from "../page/dom.js";
import { bind, DIGITS } from "../page/keys.js";
import { notify } from "../page/notices.js";
import { go, here, linkTo } from "../page/route.js";
import { createContext } from "../parts/context.js";
import { badges } from "../parts/roster.js";
import { VIEWS } from "../views/index.js";
import { openCommandBar } from "./command.js";
import { showKeys } from "./help.js";

const KEYED = VIEWS.filter((view) => view.key);
const TABS = KEYED.filter(({ hasTab = true }) => hasTab);
const root = document.documentElement;
let listening = null;

export function mountFaceplate(node) {
  root.dataset.theme = localStorage.theme ?? "";
  const draw = () => {
    patch(node, faceplate(toggleListening));
    root.dataset.link = kernel.link;
    const place = kernel.contexts.get(here().id)?.label;
    document.title = `${kernel.asks.length ? `(${kernel.asks.length}) ` : ""}${place ? `${place} · ` : ""}Kaijutsu`;
  };
  function toggleListening() {
    listening?.abort();
    listening = listening ? null : new AbortController();
    if (listening) new Listener(listening.signal);
    draw();
  }
  watch(draw);
  addEventListener("hashchange", draw);
  bind("Everywhere", [
    [[":", "/", "Ctrl+k"], "Run a verb, or find a context", () => openCommandBar()],
    [DIGITS, "Go to an ACTIVE seat", (digit) => jump("active", digit)],
    [DIGITS.map((digit) => `r ${digit}`), "Go to a RECENT seat", (digit) => jump("recent", digit)],
    ...KEYED.map(({ name, key }) => [[`g ${key}`], `View: ${name}`, () => go(name)]),
    [["Escape"], "Back to the well", () => go("well")],
    [["n"], "New context", createContext],
    [["L"], "Listen to the cues", toggleListening],
    [["t"], "Dark or light", switchTheme],
    [["?"], "These keys", showKeys],
  ]);
}

function faceplate(toggleListening) {
  const place = here();
  const tab = ({ name }) =>
    h(
      "a.legend",
      { href: linkTo(name), "aria-current": (place.view || TABS[0].name) === name ? "page" : null },
      name,
      name === "ledger" && kernel.asks.length > 0 && h("b.count", kernel.asks.length),
    );
  const pad = (context, seat) =>
    context
      ? h(
          "a.pad",
          { href: linkTo("context", context.id), title: context.label, "aria-current": context.id === place.id },
          h("i.lamp", { "data-state": stateOf(context) }),
          seat,
        )
      : h("span.pad", h("i.lamp"), seat);
  return [
    h(
      "a.brand",
      { href: linkTo("well") },
      // Lazy, or else each drawing's copy would be fetched, though it is thrown away.
      h("img", { loading: "lazy", src: import.meta.resolve("../icon.svg"), alt: "" }),
      h("span", "kaijutsu"),
    ),
    h("nav.tabs", { "aria-label": "Views" }, TABS.map(tab)),
    h("nav.pads", { "aria-label": "ACTIVE seats" }, seated("active").map(pad)),
    h(
      ".corner",
      badges(),
      h("span.link.legend", { role: "status" }, h("i.lamp"), h("span", kernel.link)),
      h("button.key.listen", { onclick: toggleListening, "aria-pressed": Boolean(listening) }, "Listen"),
      h("button.key", { onclick: () => openCommandBar(), "aria-label": "Command bar" }, "kj", h("kbd", ":")),
      h("button.plain.theme", { onclick: switchTheme, "aria-label": "Dark or light" }),
      h("button.plain.keyboard", { onclick: showKeys, "aria-label": "Keys" }, "?"),
    ),
  ];
}

function jump(ring, digit) {
  const context = seated(ring)[digit];
  if (context) go("context", context.id);
  else notify(`${ring.toUpperCase()} seat ${digit} is empty`);
}

function switchTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
}
