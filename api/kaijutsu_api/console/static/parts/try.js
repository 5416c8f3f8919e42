// Starting a try, keeping one of its attempts, and giving them up.

import { runAloud } from "../kernel/aloud.js";
import { flags, kj } from "../kernel/api.js";
import { choiceField, field, openForm, textField } from "../page/dialog.js";
import { h } from "../page/dom.js";
import { plural, spelled, visible } from "../page/format.js";
import { notify } from "../page/notices.js";
import { go } from "../page/route.js";
import { split } from "../shell/words.js";

/** @typedef {{ id: string, label: string, try_id: string, try_label: string, cwd: string, passed: boolean }} Attempt */

/**
 * @param {{ id: string, label: string }} context
 * @param {string} job
 */
export function openTry(context, job) {
  openForm({
    title: "Try it several ways",
    note: `Each attempt is a fork of ${context.label}, with its own copy of the files. Yours change only when you keep one.`,
    fields: [
      field("Job", h("textarea", { name: "job", rows: 3, required: true }, job)),
      textField("Check", "check", { required: true, placeholder: "a command that exits with 0 if the job is done" }),
      textField("Attempts", "attempts", { type: "number", min: 1, max: 16, placeholder: "3, or 1 for each model" }),
      textField("Models", "models", { placeholder: "BACKEND/MODEL, with spaces between; or this context's" }),
      choiceField(
        "Sandbox",
        "sandbox",
        [
          ["", "on"],
          ["--no-sandbox", "off: the check runs what the models wrote, with your power"],
        ],
        "",
      ),
    ],
    verb: "Start",
    submit: async (/** @type {Record<string, string>} */ { job, models, sandbox, ...rest }) => {
      const cast = split(models).map((model) => `--model=${model}`);
      await startTry(context, [...flags(rest), ...cast, ...(sandbox ? [sandbox] : []), "--", job]);
    },
  });
}

/**
 * @param {{ id: string }} context
 * @param {string[]} words As `kj try` takes them.
 */
export async function startTry(context, words) {
  const [first] = await runAloud(["attempt", "start", `--context=${context.id}`, ...words]);
  go("attempts", first.try_id);
}

/**
 * @param {Attempt} attempt
 * @param {string[]} [conflicts] Those that a first try at keeping it has met.
 */
export function keep(attempt, conflicts = []) {
  const plain = `Its changes go into ${spelled(attempt.cwd)}, uncommitted. The other attempts are stopped, and their folders removed.`;
  const clash = `Nothing was kept, because ${plural(conflicts.length, "file")} changed in the same places meanwhile.`;
  openForm({
    title: `Keep ${attempt.label}`,
    note: conflicts.length ? clash : plain,
    fields: [
      !attempt.passed && h("p.problem", "It did not pass the check."),
      conflicts.map((path) => h("p.problem", h("code", visible(path)))),
    ],
    verb: conflicts.length ? "Keep it with conflict markers" : "Keep it",
    submit: async () => {
      const kept = await kj("attempt", "keep", attempt.id, ...(conflicts.length ? ["--markers"] : []));
      if (!kept.label) return keep(attempt, kept.conflicts);
      const marked = kept.conflicts.length ? [`Resolve the conflicts in ${kept.conflicts.join(", ")}.`] : [];
      const hint = spelled([...marked, ...kept.caveats].join(" "));
      notify(`Kept ${attempt.label}. Its conversation goes on here.`, { hint, stays: Boolean(hint) });
      go("context", kept.label, { write: 1 });
    },
  });
}

/**
 * @param {{ id: string, label: string }} given An attempt, or a whole try.
 * @param {() => void} ondone
 */
export function drop({ id, label }, ondone) {
  openForm({
    title: `Drop ${label}`,
    note: "Any work under way is stopped, and the files are removed. It can still be read, but not kept.",
    fields: [],
    verb: "Drop it",
    submit: async () => {
      const { caveats } = await kj("attempt", "drop", id);
      if (caveats.length) notify(caveats.join(" "), { stays: true });
      ondone();
    },
  });
}
