// The commands that the console carries out itself, with no file behind them. They are the chat's, as far as they can be.

import { runAloud } from "../kernel/aloud.js";
import { kj, Refusal } from "../kernel/api.js";
import { copy } from "../page/copy.js";
import { openForm, textField } from "../page/dialog.js";
import { h } from "../page/dom.js";
import { compact, percent, plural } from "../page/format.js";
import { notify } from "../page/notices.js";
import { go } from "../page/route.js";
import { createLike, writeIn } from "../parts/context.js";
import { costOf } from "../parts/figures.js";
import { openTry, startTry } from "../parts/try.js";
import { openCommandBar } from "../shell/command.js";
import { showKeys } from "../shell/help.js";
import { split } from "../shell/words.js";
import { openRewind, openUndo } from "./rewind.js";

/**
 * @typedef {object} Scene What a command acts on.
 * @property {any} context
 * @property {any[]} blocks
 * @property {import("./changes.js").Changes} changes
 * @property {AbortSignal} signal
 */
/**
 * @typedef {object} Builtin
 * @property {string} name
 * @property {string} hint What may follow the name. With none, nothing may.
 * @property {string} description
 * @property {(scene: Scene, words: string) => unknown} run It may give `{ prompt }`, which is then sent.
 */

/** @type {(detail: string, hint: string) => Refusal} */
export const refusal = (detail, hint) => new Refusal({ detail, hint, status: 400, code: null });

/** @type {[string, string, string, Builtin["run"]][]} */
const TABLE = [
  ["diff", "", "Show what this context has changed", ({ changes }) => changes.open(null)],
  ["rewind", "", "Go back to before the last prompt, files and all", rewind],
  ["undo", "", "Put back the files that were last changed", undo],
  ["fork", "[LABEL]", "Go on in a copy of this conversation", fork],
  ["try", "[JOB --check CMD]", "Try a job several ways, side by side", attempt],
  ["plan", "[JOB]", "Turn plan mode on or off, or plan a job", plan],
  ["review", "", "Review what this context has changed", review],
  ["model", "[MODEL]", "Choose the model", model],
  ["new", "", "Start a new context like this one", ({ context }) => createLike(context)],
  ["clear", "", "The same as /new; the old context is kept", ({ context }) => createLike(context)],
  ["resume", "[CONTEXT]", "Go to another context", (_, name) => (name ? go("context", name) : openCommandBar())],
  ["compact", "", "Go on from a summary, to free the window", summarise],
  ["cost", "", "Show the tokens and the cost so far", cost],
  ["context", "", "Show what fills the window", shares],
  ["copy", "", "Copy the last reply", copyReply],
  ["help", "", "List the keys", () => showKeys()],
];

/** @type {Builtin[]} */
export const BUILTINS = TABLE.map(([name, hint, description, run]) => ({ name, hint, description, run }));

/** @param {Scene} scene */
function rewind({ context, blocks, signal }) {
  const prompt = blocks.findLast(({ role, kind }) => role === "user" && kind === "text");
  if (!prompt) throw refusal("there is no prompt to go back to before", "send one first");
  openRewind(context.id, prompt, signal);
}

/** @param {Scene} scene */
async function undo({ context, signal }) {
  /** @type {{ prompts: import("./changes.js").Prompt[] }} */
  const { prompts } = await kj("rewind", context.id);
  const last = prompts.findLast(({ files }) => files.length);
  if (!last) throw refusal(`${context.label} has changed no file`, "/rewind takes the conversation back");
  openUndo(context.id, { id: last.block, content: last.content }, signal);
}

/**
 * @param {Scene} scene
 * @param {string} label
 */
async function fork({ context, signal }, label) {
  const made = await kj("fork", context.id, ...(label ? [`--name=${label}`] : []));
  if (!signal.aborted) writeIn(made);
}

/** @type {Builtin["run"]} */
function attempt({ context }, words) {
  return /(^|\s)--check\b/.test(words) ? startTry(context, asTryWords(split(words))) : openTry(context, words);
}

/**
 * The job needs no quotes: it is all that comes before the first flag.
 * @param {string[]} words
 */
function asTryWords(words) {
  const flag = words.findIndex((word) => /^(--\w|-n)/.test(word));
  return flag > 0 ? [...words.slice(flag), "--", words.slice(0, flag).join(" ")] : words;
}

/** @type {Map<string, boolean>} What a /plan that got no answer asked for, so that trying again does not switch back. */
const unanswered = new Map();

/** @type {Builtin["run"]} */
async function plan({ context }, job) {
  // The feed may not yet have told of the last /plan, so the kernel is asked.
  const isOn = Boolean(job) || (unanswered.get(context.id) ?? !(await kj("context", "info", context.id)).planning);
  unanswered.set(context.id, isOn);
  await kj("context", "plan", context.id, ...(isOn ? [] : ["--off"]));
  unanswered.delete(context.id);
  notify(isOn ? "Plan mode is on: the model only reads, and plans." : "Plan mode is off.");
  return { prompt: job };
}

/** @param {Scene} scene */
async function review({ context, signal }) {
  /** @type {{ patch: string }[]} */
  const files = await runAloud(["diff", context.id]);
  const whole = files.map((file) => file.patch).join("");
  if (!whole)
    throw refusal(`${context.label} has changed no file`, "`kj review` in a terminal takes any range of commits");
  const made = await runAloud(["review", "patch", `--title=what ${context.label} changed`, "--", whole]);
  if (!signal.aborted) go("review", made.context_id);
}

/** @type {Builtin["run"]} */
async function model({ context }, name) {
  const choose = async (/** @type {Record<string, string>} */ values) => {
    await kj("context", "set", context.id, `--model=${values.model}`);
    notify(`${context.label} is now played by ${values.model}.`);
  };
  if (name) return choose({ model: name });
  /** @type {{ name: string }[]} */
  const known = await kj("model", "list");
  openForm({
    title: "Choose the model",
    note: null,
    fields: [
      textField("Model", "model", { required: true, list: "models", placeholder: context.model ?? "BACKEND/MODEL" }),
      h(
        "datalist",
        { id: "models" },
        known.map((each) => h("option", { value: each.name })),
      ),
    ],
    verb: "Choose",
    submit: choose,
  });
}

/** @param {Scene} scene */
async function summarise({ context, signal }) {
  notify("A model is writing the summary.");
  const made = await runAloud(["fork", context.id, "--compact"]);
  notify(`A summary stands in for the past in ${made.label}. ${context.label} has it all.`);
  if (!signal.aborted) writeIn(made);
}

/** @param {Scene} scene */
async function cost({ context }) {
  const [used] = await kj("usage", context.id, "--by=total");
  if (!used?.calls) return notify("No model has been called here.");
  const input = `${compact(used.tokens - used.output_tokens)} tokens in, ${percent(used.cache_share ?? 0)} cached`;
  notify(`Cost: ${costOf(used)}`, {
    hint: `${plural(used.calls, "call")} · ${input} · ${compact(used.output_tokens)} out`,
  });
}

/** @param {Scene} scene */
async function shares({ context }) {
  const [{ window_used, context_window }, parts] = await Promise.all([
    kj("context", "info", context.id),
    kj("context", "prompt", context.id, "--shares"),
  ]);
  const whole = `${compact(window_used)}${context_window ? ` of ${compact(context_window)}` : ""} tokens`;
  const hint = Object.entries(parts).map(([part, share]) => `${part} ${share < 0.01 ? "<1%" : percent(share)}`);
  notify(window_used ? whole : "The next request", { hint: hint.join(" · "), stays: true });
}

/** @param {Scene} scene */
function copyReply({ blocks }) {
  const reply = blocks.findLast(({ role, kind, content }) => role === "model" && kind === "text" && content);
  if (!reply) throw refusal("there is no reply to copy yet", "send a prompt first");
  return copy(reply.content);
}
