// Each loop's tasks, turning green as the kernel's check passes them.

import { kj } from "../kernel/api.js";
import { reload } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { linesOf, oneLine, visible } from "../page/format.js";
import { every } from "../page/pace.js";
import { linkTo } from "../page/route.js";

const MOST_LOOPS = 12;
const REFRESH_MS = 2000;
const STATUSES = { done: "done", in_progress: "in progress", open: "open" };

export function mount(root, { signal }) {
  let shown = [];
  const refresh = reload(async () => {
    const loops = (await kj("loop", "list")).slice(0, MOST_LOOPS);
    // One that has ended never changes.
    const kept = (id) => shown.find(({ loop }) => loop.id === id && loop.ended_at);
    shown = await Promise.all(loops.map(({ id }) => kept(id) ?? kj("loop", "show", id)));
    const none = h("p.quiet", "No loop has run. ", h("code", "kj loop PLAN --check CMD"), " starts one.");
    patch(root, shown.length ? shown.map((progress) => card(progress, refresh)) : none);
  }, signal);
  every(REFRESH_MS, () => shown.some(({ loop }) => !loop.ended_at) && refresh(), signal);
}

function card({ loop, tasks, passes }, refresh) {
  const stop = () => kj("loop", "stop", loop.id).then(refresh);
  const latest = passes.findLast((pass) => pass.output !== null);
  return h(
    "section.loop",
    { key: loop.id, "data-state": loop.state },
    h(
      "header",
      h("h2", h("a", { href: linkTo("context", loop.id) }, h("bdi", loop.label))),
      h("span.legend.state", loop.state.replaceAll("_", " ")),
      h("span.tally", `${loop.tasks_done} of ${loop.tasks}`),
      !loop.ended_at && h("button.key.small", { onclick: stop }, "Stop"),
    ),
    h(
      ".headway",
      { "aria-hidden": true },
      tasks.map((task) => h("i", { class: { [task.status]: true } })),
    ),
    h("p.quiet", h("code", visible(oneLine(loop.check_command, 120))), " in ", h("bdi", loop.cwd)),
    tasks.map((task) => taskLine(task, passes)),
    loop.ended_at && loop.state !== "done" && h("p.problem", loop.reason),
    latest?.state === "failed" && h("pre", visible(linesOf(latest.output).slice(-8).join("\n"))),
  );
}

function taskLine({ number, title, status }, passes) {
  return h(
    ".task",
    { key: number, "data-task": status },
    h("i.tick", { role: "img", "aria-label": STATUSES[status] }),
    h("span", oneLine(title, 300)),
    h(".passes", passes.filter((pass) => pass.task === number).map(passLink)),
  );
}

const passLink = ({ number, state, commit, context_id }) =>
  h(
    `a.${state}`,
    { href: linkTo("context", context_id), title: `pass ${number}` },
    commit ? commit.slice(0, 8) : state,
  );
