// The panel beside a conversation: what it has used, its tasks, who is here, and its family.

import { taskLine } from "../blocks/kinds.js";
import { get, kj } from "../kernel/api.js";
import { kernel, learn, lookUp, reload } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { compact, dollars, percent, price, voice } from "../page/format.js";
import { linkTo } from "../page/route.js";
import { budgetButtons } from "../parts/budget.js";
import { archive, contextLine, latestFirst } from "../parts/context.js";
import { costOf, figures } from "../parts/figures.js";
import { roster } from "../parts/roster.js";

const MOST_TASKS = 100;
const MOST_FORKS = 12;

/** It asks for nothing until the conversation is `whole`. */
export function readout(contextId, whole, signal) {
  const [meters, live, tries, settings] = [h("section"), h(".contents"), h(".contents"), h("section")];
  const load = reload(async () => {
    await whole;
    if (signal.aborted) return;
    const info = await kj("context", "info", contextId);
    patch(meters, h("h2.legend", "Readout"), usage(info), budgetButtons(info, load));
    const shelve = h("button.key.small.archive", { onclick: () => archive(info) }, "Archive");
    patch(settings, h("h2.legend", "Setting"), setting(info), info.state !== "archived" && shelve);
    learn([info]);
    patch(tries, triesOf(await get(`/v1/console/tries/${contextId}`)));
    await lookUp({ parent: contextId, limit: MOST_FORKS });
    if (info.parent_id && !kernel.contexts.has(info.parent_id)) learn([await get(`/v1/contexts/${info.parent_id}`)]);
  }, signal);

  function show(context, blocks, setTask) {
    const tasks = blocks.filter((block) => block.kind === "task");
    const done = tasks.filter((task) => task.detail.task === "done").length;
    patch(
      live,
      tasks.length > 0 &&
        h(
          "section",
          { key: "tasks" },
          h("h2.legend", "Tasks", h("small", `${done}/${tasks.length}`)),
          tasks.length > MOST_TASKS && h("p.quiet", `The last ${MOST_TASKS}:`),
          nested(tasks)
            .slice(-MOST_TASKS)
            .map((task) => taskLine(task, setTask)),
        ),
      h("section", { key: "here" }, h("h2.legend", "Here"), roster(context.id)),
      family(context),
    );
  }
  return { node: h("aside.side", meters, tries, live, settings), show };
}

/** Each task, followed by its subtasks. */
function nested(tasks) {
  const ids = new Set(tasks.map((task) => task.id));
  const under = Map.groupBy(tasks, (task) => (ids.has(task.parent_id) ? task.parent_id : null));
  const below = (id) => (under.get(id) ?? []).flatMap((task) => [task, ...below(task.id)]);
  return below(null);
}

function usage(info) {
  const used = info.window_used ?? 0;
  const window = info.context_window ? `${compact(used)} of ${compact(info.context_window)}` : compact(used);
  return [
    gauge(
      "Window",
      info.context_window ? used / info.context_window : 0,
      window,
      used > 0.8 * info.context_window && "asking",
    ),
    gauge("From cache", info.cache_share ?? 0, info.cache_share === null ? "–" : percent(info.cache_share), "done"),
    info.budgets.map(budget),
    figures({ Tokens: compact(info.tokens), Cost: costOf(info) }),
  ];
}

/** A gauge for each limit that it has. */
function budget({ money, spent_money, tokens, spent_tokens }) {
  const limit = (most, spent, format, exactly = format) =>
    most !== null &&
    gauge("Budget", most ? spent / most : 1, `${format(spent)} of ${exactly(most)}`, spent >= 0.8 * most && "asking");
  return [limit(money, spent_money, dollars, price), limit(tokens, spent_tokens, compact)];
}

const gauge = (name, share, reading, state) =>
  h(
    ".gauge",
    h("p", h("span.legend", name), h("code", reading)),
    h(".bars", { "data-state": state, style: { "--share": share } }),
  );

function triesOf(tries) {
  const line = ({ id, label, state }) =>
    h("a.line", { href: linkTo("attempts", id) }, h("bdi.grows", label), h("small", state));
  const more = tries.length > MOST_FORKS && h("a.more", { href: linkTo("attempts") }, "earlier tries");
  return tries.length > 0 && h("section", h("h2.legend", "Attempts"), tries.slice(0, MOST_FORKS).map(line), more);
}

function family(context) {
  const parent = kernel.contexts.get(context.parent_id);
  const forks = [...kernel.contexts.values()]
    .filter((other) => other.parent_id === context.id && other.state !== "archived")
    .sort(latestFirst);
  if (!parent && !forks.length) return null;
  return h(
    "section",
    { key: "family" },
    h("h2.legend", h("a", { href: linkTo("forest", context.id) }, "Family")),
    parent && contextLine(parent, "parent"),
    forks.slice(0, MOST_FORKS).map((fork) => contextLine(fork)),
    forks.length >= MOST_FORKS && h("a.more", { href: linkTo("forest", context.id) }, "the forest has them all"),
  );
}

function setting({ id, performer, reviewer, cwd, sandbox, planning }) {
  const lines = {
    performer: voice(performer),
    reviewer: reviewer && voice(reviewer),
    folder: cwd && [
      h("span", { title: cwd }, cwd.split("/").at(-1) || cwd),
      h("a.more", { href: linkTo("landscape", id) }, "its landscape"),
    ],
    mode: [sandbox && "sandbox", planning && "plan"].filter(Boolean).join(", "),
  };
  return h(
    "dl.settings",
    Object.entries(lines).map(([name, value]) => value && [h("dt.legend", name), h("dd", value)]),
  );
}
