// The forest: each context is a line through time that branches from its parent's, and drift crosses between lines.

import { get, kj } from "../kernel/api.js";
import { kernel, reload, stateOf, watch } from "../kernel/state.js";
import { h, patch, s } from "../page/dom.js";
import { plural } from "../page/format.js";
import { bind, step } from "../page/keys.js";
import { linkTo } from "../page/route.js";
import { contextKeys, lamp, statusOf } from "../parts/context.js";
import { notYetRead } from "../parts/unknown.js";

const ROW = 36;
const PAGE = 200;
const MOST = 10_000;
const BEND = 14;

export function mount(root, { id, signal }) {
  let [listed, total, drifts, limit, showsArchived, chosenId] = [[], null, [], PAGE, false, id];
  const plot = h(".timelines");
  const [head, names] = [h("header"), h(".names")];
  root.append(head, h(".grove", names, plot));
  const shown = () => listed.map((context) => ({ ...context, ...kernel.contexts.get(context.id) }));
  const chosen = () => shown().find((context) => context.id === chosenId);

  const load = reload(async () => {
    const asked = get("/v1/outline/forest", { archived: showsArchived, limit });
    const [forest, history] = await Promise.all([asked, kj("drift", "history")]);
    listed = forest.contexts.map((context, place) => ({ ...context, depth: forest.depths[place] }));
    [total, drifts] = [forest.total, history];
    draw();
  }, signal);
  const toggleArchived = () => {
    showsArchived = !showsArchived;
    load();
  };

  function showMore() {
    limit += PAGE;
    load();
  }

  function draw() {
    if (total === null) return patch(plot, notYetRead());
    const contexts = shown();
    patch(
      head,
      h("h2.legend.grows", `${plural(total, "context")} · ${plural(drifts.length, "drift")}`),
      h("span.legend.sample.fork", "fork"),
      h("span.legend.sample.drift", "drift"),
      h("button.key.small", { onclick: toggleArchived, "aria-pressed": showsArchived }, "Archived"),
      total > limit && limit < MOST && h("button.key.small", { onclick: showMore }, `Show ${PAGE} more`),
    );
    patch(names, contexts.map(name));
    patch(
      plot,
      contexts.length ? lines(contexts, drifts, plot.clientWidth) : h("p.quiet", "There are no contexts yet."),
    );
  }

  const name = (context) =>
    h(
      "a.line",
      {
        key: context.id,
        href: linkTo("context", context.id),
        class: { chosen: context.id === chosenId },
        style: { "--depth": Math.min(context.depth, 8) },
      },
      lamp(context),
      h("bdi.grows", context.label),
      h("small", statusOf(context)),
    );

  function choose(by) {
    chosenId = step(
      shown().map((context) => context.id),
      chosenId,
      by,
    );
    draw();
    names.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  }

  watch(draw, signal);
  addEventListener("resize", draw, { signal });
  bind(
    "The forest",
    [
      [["j", "ArrowDown"], "Next context", () => choose(1)],
      [["k", "ArrowUp"], "Previous context", () => choose(-1)],
      ...contextKeys(chosen),
      [["a"], "Show archived contexts", toggleArchived],
    ],
    signal,
  );
}

/** Time runs to the right in order of events, not to scale, so that a busy minute is as legible as a quiet week. */
function lines(contexts, allDrifts, width) {
  const rows = new Map(contexts.map((context, place) => [context.id, place * ROW + ROW / 2]));
  const drifts = allDrifts.filter(
    (drift) => rows.has(drift.source_id) && rows.has(drift.target_id) && drift.state !== "cancelled",
  );
  const times = [
    ...contexts.flatMap((context) => [context.created_at, context.active_at]),
    ...drifts.map((drift) => drift.created_at),
  ];
  const order = [...new Set(times)].sort((a, b) => new Date(a) - new Date(b));
  const places = new Map(
    order.map((time, place) => [time, 20 + (place * (width - 48)) / Math.max(1, order.length - 1)]),
  );

  // A line reaches as far as anything that leaves it.
  const reach = new Map(contexts.map((context) => [context.id, places.get(context.active_at)]));
  const extend = (id, time) => reach.set(id, Math.max(reach.get(id), places.get(time)));
  for (const context of contexts) extend(context.parent_id, context.created_at);
  for (const drift of drifts) for (const id of [drift.source_id, drift.target_id]) extend(id, drift.created_at);

  function branch(context) {
    const [x, y, above] = [places.get(context.created_at), rows.get(context.id), rows.get(context.parent_id)];
    const end = Math.max(reach.get(context.id), x + BEND);
    return s(
      "g.branch",
      { key: context.id, "data-state": stateOf(context), class: { closed: context.state !== "open" } },
      s("path.guide", { d: `M0 ${y}H${width}` }),
      s("path.life", {
        d: above ? `M${x} ${above}V${y - BEND}q0 ${BEND} ${BEND} ${BEND}H${end}` : `M${x} ${y}H${end}`,
      }),
      s("circle.joint", { cx: x, cy: above ?? y, r: 3.5 }),
      s("circle.tip", { cx: end, cy: y, r: 5 }),
    );
  }

  function crossing(drift) {
    const [x, from, to] = [places.get(drift.created_at), rows.get(drift.source_id), rows.get(drift.target_id)];
    const way = Math.sign(to - from);
    const bow = Math.min(26, 8 + Math.abs(to - from) / 8);
    return s(
      "a.crossing",
      {
        key: drift.id,
        href: linkTo("context", drift.target_id, drift.block_id ? { block: drift.block_id } : {}),
        class: { undelivered: drift.state !== "delivered" },
      },
      s("title", `${drift.kind} from ${drift.source} to ${drift.target}, ${drift.state}`),
      s("path.edge", { d: `M${x} ${from}C${x + bow} ${from + way * 8} ${x} ${(from + to) / 2} ${x} ${to - way * 10}` }),
      s("path.head", { d: `M${x} ${to - way * 3}l-4.5 ${-way * 9}h9z` }),
      s("circle.head", { cx: x, cy: from, r: 3 }),
    );
  }

  // Parents are drawn last, so that their lines lie over their children's stems.
  return s("svg", { width, height: contexts.length * ROW }, contexts.toReversed().map(branch), drifts.map(crossing));
}
