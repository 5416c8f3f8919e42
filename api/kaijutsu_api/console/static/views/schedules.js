// Each schedule, when it is next due, and its latest runs. #/schedules/NAME is one of them, with more of its runs.

import { kj } from "../kernel/api.js";
import { reload } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { compact, dollars, oneLine, plural, visible } from "../page/format.js";
import { notify } from "../page/notices.js";
import { every } from "../page/pace.js";
import { linkTo } from "../page/route.js";
import { notYetRead } from "../parts/unknown.js";

const [FIRST_FEW, PAGE] = [3, 30];
// A due time that is skipped changes nothing that the feed reports.
const REFRESH_MS = 5000;
const TIME = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});
const UNITS = /** @type {const} */ ([
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
]);
/** @type {Record<string, string>} */
const CAUSES = { hand: "by hand", trigger: "triggered" };

/**
 * @typedef {object} Schedule
 * @property {string} name
 * @property {"active" | "paused" | "done"} state
 * @property {string | null} reason
 * @property {string | null} cron
 * @property {number | null} every_seconds
 * @property {string | null} starts_at
 * @property {string} zone
 * @property {string[]} next_times
 * @property {string} kind
 * @property {string | null} prompt
 * @property {string | null} plan
 * @property {string} cwd
 *
 * @typedef {object} Run
 * @property {number} id
 * @property {string} cause
 * @property {string} due_at
 * @property {string} state
 * @property {string | null} reason
 * @property {string | null} context_id
 * @property {string | null} ask_id
 * @property {boolean} is_quiet
 * @property {string | null} note
 * @property {string | null} changed
 * @property {number | null} tokens
 * @property {string | null} cost
 */

/**
 * @param {HTMLElement} root
 * @param {{ id: string, signal: AbortSignal }} place
 */
export function mount(root, { id, signal }) {
  let most = id ? PAGE : FIRST_FEW;
  root.append(notYetRead());
  const refresh = reload(async () => {
    /** @type {Schedule[]} */
    const all = await kj("schedule", "list");
    const cards = await Promise.all(all.filter(({ name }) => !id || name === id).map(withRuns));
    const none = id ? "No schedule has that name. " : "Nothing is scheduled. ";
    patch(
      root,
      id && h("nav.buttons", h("a.key.small", { href: linkTo("schedules") }, "All schedules")),
      cards.length ? cards : h("p.quiet", none, h("code", "kj schedule add"), " makes one."),
    );
  }, signal);
  every(REFRESH_MS, refresh, signal);

  /** @param {Schedule} schedule */
  async function withRuns(schedule) {
    /** @type {Run[]} */
    const runs = await kj("schedule", "runs", `--limit=${most + 1}`, "--", schedule.name);
    const earlier = id
      ? h("button.key.small", { onclick: showEarlier }, "Earlier runs")
      : h("a.key.small", { href: linkTo("schedules", schedule.name) }, "Earlier runs");
    return h(
      "section.schedule",
      { key: schedule.name, "data-state": schedule.state },
      heading(schedule, refresh),
      runs.slice(0, most).map(runLine),
      !runs.length && h("p.quiet", "It has not been due yet."),
      runs.length > most && h(".buttons", earlier),
    );
  }

  function showEarlier() {
    most += PAGE;
    refresh();
  }
}

/**
 * @param {Schedule} schedule
 * @param {() => void} refresh
 */
function heading(schedule, refresh) {
  const { name, state, reason, next_times, kind, prompt, plan, cwd } = schedule;
  const pause = () => kj("schedule", "pause", "--", name).then(refresh);
  const resume = () => kj("schedule", "resume", "--", name).then(refresh);
  const runNow = async () => {
    const run = await kj("schedule", "run", "--", name).finally(refresh);
    if (run.reason) notify(`It did not start: ${run.reason}`);
  };
  return [
    h(
      "header",
      h("h2", h("a", { href: linkTo("schedules", name) }, h("bdi", name))),
      h("span.legend.state", state),
      h(
        ".buttons",
        h("button.key.small", { onclick: runNow }, "Run now"),
        state === "active" && h("button.key.small", { key: "pause", onclick: pause }, "Pause"),
        state === "paused" && h("button.key.small", { key: "resume", onclick: resume }, "Resume"),
      ),
    ),
    h("p.when", rhythm(schedule), state === "active" && next_times.length > 0 && ` · next ${when(next_times[0])}`),
    h("p.dim", `A ${kind} in `, h("bdi", cwd), ": ", visible(oneLine(prompt ?? plan ?? "", 200))),
    state === "paused" && reason && h("p.problem", visible(reason)),
  ];
}

/** @param {string} time */
const when = (time) => TIME.format(new Date(time));

/** @param {Schedule} schedule */
function rhythm({ cron, every_seconds, starts_at, zone }) {
  if (cron) return [h("code", cron), ` in ${zone}`];
  if (!every_seconds) return starts_at ? `Once, ${when(starts_at)}` : "When it is triggered";
  const [unit, length] = UNITS.find(([, length]) => every_seconds % length === 0) ?? ["second", 1];
  return `Every ${every_seconds === length ? unit : plural(every_seconds / length, unit)}`;
}

/** @param {Run} run */
function runLine({ id, cause, due_at, state, reason, context_id, ask_id, is_quiet, note, changed, tokens, cost }) {
  const href = ask_id ? linkTo("ask", ask_id) : context_id && linkTo("context", context_id);
  const spent = Number(cost) ? dollars(Number(cost)) : tokens && `${compact(tokens)} tokens`;
  const said = reason ?? (is_quiet ? "Nothing to report." : note);
  return h(
    `${href ? "a" : "div"}.run`,
    { key: id, href, "data-state": state },
    h("span.legend.state", state),
    h("time", { datetime: due_at }, when(due_at)),
    h("small", [CAUSES[cause], changed, spent].filter(Boolean).join(" · ")),
    said && h("p.dim", visible(oneLine(said, 300))),
  );
}
