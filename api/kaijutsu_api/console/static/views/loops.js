// Each loop's tasks, turning green as the kernel's check passes them.

import { flags, kj } from "../kernel/api.js";
import { reload } from "../kernel/state.js";
import { openForm, textField } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { linesOf, oneLine, visible } from "../page/format.js";
import { every } from "../page/pace.js";
import { linkTo } from "../page/route.js";
import { notYetRead } from "../parts/unknown.js";

const MOST_LOOPS = 12;
const REFRESH_MS = 2000;
const STATUSES = { done: "done", in_progress: "in progress", open: "open" };

export function mount(root, { signal }) {
  let [shown, most] = [[], MOST_LOOPS];
  root.append(notYetRead());
  const refresh = reload(async () => {
    const all = await kj("loop", "list");
    const loops = all.slice(0, most);
    // One that has ended never changes.
    const kept = (id) => shown.find(({ loop }) => loop.id === id && loop.ended_at);
    shown = await Promise.all(loops.map(({ id }) => kept(id) ?? kj("loop", "show", id)));
    const none = h("p.quiet", "No loop has run. ", h("code", "kj loop PLAN --check CMD"), " starts one.");
    const resumed = new Set(all.map((loop) => loop.goes_on_from));
    patch(
      root,
      shown.length ? shown.map((progress) => card(progress, resumed.has(progress.loop.label), refresh)) : none,
      all.length > most && h("button.key", { onclick: showMore }, "Earlier loops"),
    );
  }, signal);
  function showMore() {
    most += MOST_LOOPS;
    refresh();
  }
  every(REFRESH_MS, () => shown.some(({ loop }) => !loop.ended_at) && refresh(), signal);
}

function card({ loop, tasks, passes }, isResumed, refresh) {
  const stop = () => kj("loop", "stop", loop.id).then(refresh);
  const mayResume = loop.ended_at && loop.state !== "done" && !isResumed;
  return h(
    "section.loop",
    { key: loop.id, "data-state": loop.state },
    h(
      "header",
      h("h2", h("a", { href: linkTo("context", loop.id) }, h("bdi", loop.label))),
      h("span.legend.state", loop.state.replaceAll("_", " ")),
      h("span.tally", `${loop.tasks_done} of ${loop.tasks}`),
      !loop.ended_at && h("button.key.small", { onclick: stop }, "Stop"),
      mayResume && h("button.key.small", { onclick: () => resume(loop, refresh) }, "Resume"),
    ),
    h(
      ".headway",
      { "aria-hidden": true },
      tasks.map((task) => h("i", { class: { [task.status]: true } })),
    ),
    h("p.quiet", h("code", visible(oneLine(loop.check_command, 120))), " in ", h("bdi", loop.cwd)),
    tasks.map((task) => [taskLine(task, passes), task.status !== "done" && whyFailed(task, passes)]),
    loop.ended_at && loop.state !== "done" && h("p.problem", loop.reason),
  );
}

function resume({ id, label }, refresh) {
  openForm({
    title: `Resume ${label}`,
    note: "A new loop goes on with the same tasks and check. Its limits count from nothing.",
    fields: [textField("Budget: $5, or 800k tokens", "budget", { placeholder: "as before" })],
    verb: "Resume",
    submit: (values) => kj("loop", "resume", id, ...flags(values)).then(() => void refresh()),
  });
}

/** The last check that it failed, and why there was none if a later pass went unchecked. */
function whyFailed({ number }, passes) {
  const ended = passes.filter(({ task, state }) => task === number && ["failed", "unchecked"].includes(state));
  const failed = ended.findLast(({ state }) => state === "failed");
  const why = ({ number, state, exit_code, output }) => {
    const said = linesOf(output ?? "")
      .slice(-8)
      .join("\n");
    const code = exit_code === null ? "" : ` with exit code ${exit_code}`;
    if (state === "unchecked") return h("p", `Pass ${number} was not checked: `, visible(said));
    return [
      h("p", `Pass ${number} failed the check${code}${said ? ":" : ", and it printed nothing."}`),
      said && h("pre", visible(said)),
    ];
  };
  return (
    ended.length > 0 &&
    h(".why", { key: `why ${number}` }, [...new Set([failed, ended.at(-1)])].filter(Boolean).map(why))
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
