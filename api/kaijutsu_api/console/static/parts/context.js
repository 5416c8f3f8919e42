// What several views show of a context, and do to one.

import { flags, kj } from "../kernel/api.js";
import { kernel, learn, stateOf } from "../kernel/state.js";
import { choiceField, openForm, textField } from "../page/dialog.js";
import { h } from "../page/dom.js";
import { ago } from "../page/format.js";
import { go, linkTo } from "../page/route.js";
import { isQuestion } from "./question.js";
import { offerSandbox } from "./trust.js";

const WORDS = { asking: "needs approval", running: "playing", queued: "queued", waiting: "waiting", failed: "failed" };
const SANDBOX = [
  ["", "if trusted"],
  ["--sandbox", "on"],
  ["--no-sandbox", "off"],
];

/** What it is doing, or else when it last did anything. */
export function statusOf(context) {
  if (context.state !== "open") return context.state;
  if (kernel.asks.some((ask) => ask.context_id === context.id && isQuestion(ask))) return "has a question";
  return WORDS[stateOf(context)] ?? ago(context.active_at);
}

export const modelOf = (context) => (context.model ?? "no model") + (context.scripted ? " (scripted)" : "");

export const lamp = (context) => h("i.lamp", { "data-state": stateOf(context) });

export const contextLine = (context, note = statusOf(context)) =>
  h("a.line", { href: linkTo("context", context.id) }, lamp(context), h("bdi.grows", context.label), h("small", note));

export const latestFirst = (a, b) => b.active_at.localeCompare(a.active_at);

export const openContext = (context) => go("context", context.id);
export const promote = (context) => kj("context", "promote", context.id);
export const demote = (context) => kj("context", "demote", context.id);

/** Opens a context that has just been made, with the focus in its message box, so that typing fires no shortcut. */
export function writeIn(context) {
  learn([context]);
  go("context", context.id, { write: 1 });
}

export const archive = (context) =>
  openForm({
    title: `Archive ${context.label}`,
    note: "Its turn is cancelled, it becomes read-only, and its label is freed. Revive brings it back.",
    fields: [],
    verb: "Archive",
    submit: () => kj("context", "archive", context.id, "--confirm"),
  });

/** Key bindings that act on whichever context `chosen` gives. */
export function contextKeys(chosen) {
  const actions = [
    ["Enter", "Open", openContext],
    ["p", "Promote", promote],
    ["d", "Demote", demote],
    ["f", "Fork", forkContext],
    ["A", "Archive", archive],
  ];
  return actions.map(([key, meaning, action]) => [[key], meaning, () => chosen() && action(chosen())]);
}

export const createContext = () => createLike({});

/** The form starts with the settings of `like`. */
export async function createLike(like) {
  const types = (await kj("cast", "list")).map((cast) => cast.role).filter((role) => role !== "transcriber");
  openForm({
    title: "New context",
    fields: [
      textField("Label", "label", { required: true, maxlength: 100 }),
      choiceField("Type", "type", types, like.type ?? "default"),
      textField("Model", "model", { value: like.model, placeholder: "BACKEND/MODEL, or empty for the cast's" }),
      textField("Folder", "cwd", { value: like.cwd, placeholder: "where its commands run, on the kernel's machine" }),
      choiceField("Sandbox", "sandbox", SANDBOX, like.sandbox ? "--sandbox" : ""),
    ],
    verb: "Create",
    submit: async ({ label, sandbox, ...rest }) => {
      if (rest.cwd && !sandbox) await offerSandbox(rest.cwd);
      writeIn(await kj("context", "create", ...flags(rest), ...(sandbox ? [sandbox] : []), "--", label));
    },
  });
}

export const forkAt = (context, version) =>
  forkContext(context, `The child has everything as it was at version ${version}.`, [`--at=${version}`]);

/** `cut` are the flags that say how much the child keeps. */
export function forkContext(context, note = "The child has everything so far.", cut = []) {
  openForm({
    title: `Fork ${context.label}`,
    note,
    fields: [
      textField("Label", "name", { maxlength: 100, placeholder: "made up if empty" }),
      textField("Prompt", "prompt", { placeholder: "starts the child, if given" }),
      textField("Model", "model", { placeholder: context.model }),
    ],
    verb: "Fork",
    submit: async (values) => writeIn(await kj("fork", context.id, ...cut, ...flags(values))),
  });
}
