// Home: the dial of seats, and beside it the chosen context, what is waiting and who is here.

import { gist } from "../blocks/gist.js";
import { post } from "../kernel/api.js";
import { Follower } from "../kernel/follower.js";
import { HORIZON, kernel, seated, watch } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { visible, voice } from "../page/format.js";
import { bind, step } from "../page/keys.js";
import { eachFrame } from "../page/pace.js";
import { linkTo } from "../page/route.js";
import { Attention } from "../parts/attention.js";
import {
  archive,
  contextKeys,
  createContext,
  demote,
  forkContext,
  lamp,
  latestFirst,
  modelOf,
  openContext,
  promote,
  statusOf,
} from "../parts/context.js";
import { dial } from "../parts/dial.js";
import { roster } from "../parts/roster.js";
import { horizonPanel, listKeys, seatList } from "../parts/seats.js";

const SMALL_DIAL = 520;
const PHONE = matchMedia("(max-width: 640px), (max-height: 480px)");
const TAIL = 4;
// The arrow keys may pass several seats on their way to one.
const LINGER_MS = 150;
let chosenId = null;

export function mount(root, { signal }) {
  const [face, side] = [h(".face"), h("aside.side")];
  root.append(face, side);
  let showsHorizon = false;
  let preview = null;
  // In the list, whether the chosen context's row is unfolded.
  let isUnfolded = false;
  const attention = new Attention(draw, signal);
  const isUnread = (context) => attention.isUnread(context);

  const rings = () => ({ active: seated("active"), recent: seated("recent"), horizon: beyondHorizon() });
  const chosen = () => kernel.contexts.get(chosenId);
  const toggleHorizon = () => {
    showsHorizon = !showsHorizon;
    draw();
    side.querySelector(".sunk")?.scrollIntoView({ block: "nearest" });
  };

  function choose(context) {
    if (!context || context.id === chosenId) return;
    chosenId = context.id;
    showsHorizon = context.placement === "horizon";
    draw();
  }

  /** Along the ring, which for the horizon is its list. */
  function turn(by) {
    const ring = rings()[chosen()?.placement ?? "active"].filter(Boolean);
    choose(ring.at((ring.indexOf(chosen()) + by) % ring.length));
  }

  function cross(by) {
    const peopled = Object.values(rings()).filter((ring) => ring.some(Boolean));
    const ring =
      step(
        peopled,
        peopled.find((ring) => ring.includes(chosen())),
        by,
      ) ?? [];
    choose(ring[chosen()?.seat] ?? ring.find(Boolean));
  }

  function follow(id) {
    preview?.stop.abort();
    const mine = (preview = { id, stop: new AbortController() });
    const until = AbortSignal.any([signal, mine.stop.signal]);
    const start = () =>
      (mine.follower = new Follower(id, { last: TAIL * 3, onchange: eachFrame(drawSide, until), signal: until }));
    setTimeout(() => until.aborted || start(), LINGER_MS);
  }

  function draw() {
    const all = rings();
    chosenId = (chosen() ?? [...all.active, ...all.recent].find(Boolean))?.id;
    if (chosenId && preview?.id !== chosenId) follow(chosenId);
    root.classList.toggle("listed", PHONE.matches);
    const isSmall = Math.min(face.clientWidth, face.clientHeight) < SMALL_DIAL;
    const beyond = kernel.beyond;
    const acts = { choose, open: openContext, openHorizon: toggleHorizon };
    patch(face, !PHONE.matches && [dial(all, { chosenId, isSmall, isUnread, beyond, ...acts }), key()]);
    drawSide();
  }

  function toggleRow(context) {
    [isUnfolded, chosenId] = [!isUnfolded || context.id !== chosenId, context.id];
    draw();
  }

  function drawSide() {
    const unfolded = (context) => chosenPanel(context, preview.follower?.blocks ?? []);
    const listing = { openId: isUnfolded ? chosenId : null, isUnread, toggle: toggleRow, unfolded };
    const sunk = showsHorizon && horizonPanel(beyondHorizon(), chosenId);
    const lists = () => [
      attention.panel(),
      !chosen() && h("section", welcome()),
      listKeys(showsHorizon, toggleHorizon),
      sunk,
      ["active", "recent"].map((ring) => seatList(ring, seated(ring), listing)),
    ];
    patch(
      side,
      PHONE.matches ? lists() : [h("section", chosen() ? unfolded(chosen()) : welcome()), attention.panel(), sunk],
      elsewhere(),
      h("section", { key: "here" }, h("h2.legend", "Who is here"), roster(), signOut()),
    );
  }

  watch(draw, signal);
  addEventListener("resize", draw, { signal });
  bind(
    "The well",
    [
      [["ArrowRight", "j"], "Next seat", () => turn(1)],
      [["ArrowLeft", "k"], "Previous seat", () => turn(-1)],
      [["ArrowDown"], "Ring further in", () => cross(1)],
      [["ArrowUp"], "Ring further out", () => cross(-1)],
      ...contextKeys(chosen),
      [["h"], "Look beyond the horizon", toggleHorizon],
    ],
    signal,
  );
}

const beyondHorizon = () =>
  [...kernel.contexts.values()]
    .filter((context) => context.placement === "horizon" && context.state !== "archived")
    .sort(latestFirst)
    .slice(0, HORIZON);

const key = () =>
  h(
    ".rings",
    h("p.legend", h("b", "active"), " outer ring", h("kbd", "0…9")),
    h("p.legend", h("b", "recent"), " inner ring", h("kbd", "r 0…9")),
    h("button.key", { onclick: createContext }, "New context", h("kbd", { "aria-hidden": true }, "n")),
  );

function chosenPanel(context, blocks) {
  const said = blocks
    .filter((block) => !["instruction", "notification", "tool_result"].includes(block.kind))
    .slice(-TAIL);
  const button = (label, cap, action, disabled) =>
    h("button.key.small", { onclick: () => action(context), disabled }, label, h("kbd", { "aria-hidden": true }, cap));
  return [
    h(
      "h2.legend",
      context.placement,
      context.seat !== null && ` ${context.seat}`,
      h("small", lamp(context), statusOf(context)),
    ),
    h("h1", h("a", { href: linkTo("context", context.id) }, h("bdi", context.label))),
    h("p.dim", `${context.type} · ${modelOf(context)}`),
    about(context),
    h(
      ".tail",
      said.map((block) => h("p", { key: block.id, "data-kind": block.kind }, voice(block.author), " ", gist(block))),
    ),
    h(
      ".buttons",
      button("Open", "↵", openContext),
      button("Promote", "p", promote, context.placement === "active"),
      button("Demote", "d", demote, context.placement === "horizon"),
      button("Fork", "f", forkContext),
      button("Archive", "A", archive, context.state === "archived"),
    ),
  ];
}

/** Its gist, and its keywords as searches. Always an element, so that what follows it is patched in place. */
const about = (context) =>
  h(
    ".about",
    context.gist && [
      h("p", { dir: "auto" }, visible(context.gist)),
      h(
        "nav",
        { "aria-label": "Keywords" },
        context.keywords.map((q) => h("a", { href: linkTo("search", null, { q }) }, q)),
        h("a", { href: linkTo("search", context.id) }, "similar →"),
      ),
    ],
  );

const elsewhere = () =>
  h(
    "nav.buttons",
    { key: "elsewhere", "aria-label": "Other views" },
    h("a.key.small", { href: linkTo("landscape") }, "Landscape"),
    h("a.key.small", { href: linkTo("attempts") }, "Attempts"),
    h("a.key.small", { href: linkTo("schedules") }, "Schedules"),
    h("a.key.small", { href: linkTo("review") }, "Reviews"),
    h("a.key.small", { href: linkTo("rules") }, "Remembered rules"),
  );

const signOut = () =>
  h(
    ".split.me",
    h("small.grows", `You are ${kernel.me.name}`),
    h("button.plain.legend", { onclick: () => post("/v1/logout") }, "Sign out"),
  );

const welcome = () => [
  h("h1", "The well is still"),
  h(
    "p.dim",
    "Each context takes a seat here as it is played. Make one with New context, or run ",
    h("code", "kj run"),
    " in a project's folder.",
  ),
];
