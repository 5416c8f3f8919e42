// What a model asks of a person, other than leave to run something: an answer, or the way to a host.

import { flags, kj } from "../kernel/api.js";
import { openForm, textField } from "../page/dialog.js";
import { h } from "../page/dom.js";
import { visible } from "../page/format.js";

/** @typedef {{ id: string, tool: string, options: { question: string, choices: string[], is_numbered: boolean } }} Question */
/** @typedef {{ statements: { verdict: string, family: string[] | null }[], options: { hosts?: string[] } }} Command */

/** @type {Map<string, string>} What has been typed in answer to each, since a card is gone once it has scrolled away. */
const typed = new Map();

/** @param {{ tool: string }} ask */
export const isQuestion = (ask) => ask.tool === "ask";

/**
 * @param {Question} ask
 * @param {object} how
 * @param {boolean} how.isMine Whether this person is the one to answer.
 * @param {boolean} how.isDisabled
 * @param {string | null | undefined} how.given Its answer, once it has one.
 * @param {(action: () => Promise<unknown>) => unknown} how.once
 */
export function questionBody({ id, options }, { isMine, isDisabled, given, once }) {
  const disabled = isDisabled || !isMine;
  const answer = (/** @type {string} */ words) =>
    once(() => kj("ledger", "answer", "--", id, words).then(() => typed.delete(id)));
  const choice = (/** @type {string} */ words, /** @type {number} */ n) =>
    h(
      "button.key.choice",
      { disabled, "aria-pressed": words === given, onclick: () => answer(words) },
      options.is_numbered && h("small", { "aria-hidden": true }, n + 1),
      h("span", visible(words)),
    );
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const words = typed.get(id)?.trim();
    if (words && !disabled) answer(words);
  };
  return [
    h("p.question", visible(options.question)),
    options.choices.length > 0 && h(".offered", options.choices.map(choice)),
    isMine &&
      h(
        "form.own.field",
        { onsubmit },
        h("input", {
          "aria-label": "Your answer",
          placeholder: options.choices.length ? "Or in your own words" : "Your answer",
          autocomplete: "off",
          value: typed.get(id) ?? "",
          oninput: (/** @type {{ target: HTMLInputElement }} */ { target }) => typed.set(id, target.value),
        }),
        h("button.key.primary", { disabled }, "Answer"),
      ),
  ];
}

/** @param {Question} ask */
export function decline(ask) {
  openForm({
    title: "Decline to answer",
    note: "The turn goes on without an answer.",
    fields: [
      h("p.question", visible(ask.options.question)),
      textField("Reason", "reason", { placeholder: "the model is told" }),
    ],
    verb: "Decline",
    submit: (/** @type {Record<string, string>} */ values) => kj("ledger", "deny", ask.id, ...flags(values)),
  });
}

/**
 * The hosts that a confined command names, and that nothing allows yet.
 * @param {Command} ask
 */
export const hostsWanted = ({ statements, options }) =>
  (options.hosts ?? []).filter((host) =>
    statements.some(({ verdict, family }) => verdict === "ask" && family?.[0] === "connect" && family[1] === host),
  );

/**
 * Whether the network is all that it asks for.
 * @param {Command} ask
 */
export function wantsOnlyHosts(ask) {
  const { length } = hostsWanted(ask);
  return length > 0 && length === ask.statements.filter(({ verdict }) => verdict === "ask").length;
}

/** @param {Command} ask */
export function hostsBody(ask) {
  const hosts = hostsWanted(ask);
  return (
    hosts.length > 0 &&
    h(
      ".hosts",
      h("p.dim", "It wants to reach"),
      hosts.map((host) => h("code", visible(host))),
      h("p.dim", "Allow opens the way for this one command, which can send there whatever it can read."),
    )
  );
}
