// An ask as a card: what would run, what it would do, who is involved, and the answers.

import { flags, kj } from "../kernel/api.js";
import { kernel } from "../kernel/state.js";
import { choiceField, openForm, textField } from "../page/dialog.js";
import { h } from "../page/dom.js";
import { ago, dollars, plural, visible, voice } from "../page/format.js";
import { linkTo } from "../page/route.js";
import { quote } from "../shell/words.js";
import { diff } from "../text/diff.js";

// Twice, so that words typed with the focus in the wrong place approve nothing.
const ALLOW_KEYS = "y y";

/** Each answer as [key, label, action]. Anyone but the reviewer may only try to take the ask back, or withdraw it. */
function answersTo(ask) {
  const { name, is_default_reviewer } = kernel.me;
  const asReviewer = [
    [ALLOW_KEYS, "Allow", allow],
    ask.can_remember && ["a", "Always", always],
    ["d", "Deny", deny],
    ["s", "Escalate", escalate],
  ];
  const asOther = [
    is_default_reviewer && [null, "Reclaim", () => kj("ledger", "reclaim", ask.id)],
    [ask.requester, ask.performer].includes(name) && [null, "Withdraw", () => kj("ledger", "cancel", ask.id)],
  ];
  return (ask.reviewer === name ? asReviewer : asOther).filter(Boolean);
}

/** Key bindings that answer whichever ask `chosen` gives. */
export function answerKeys(chosen) {
  const answer = (pressed) => {
    const ask = chosen();
    if (ask && kernel.areAsksSteady) answersTo(ask).find(([key]) => key === pressed)?.[2](ask);
  };
  const meanings = { [ALLOW_KEYS]: "Allow the ask", a: "Allow it, and remember", d: "Deny it", s: "Escalate it" };
  return Object.entries(meanings).map(([key, meaning]) => [[key], meaning, () => answer(key)]);
}

export function askCard(ask, { isChosen = true } = {}) {
  const button = ([key, label, action]) =>
    h(
      "button.key",
      { class: { urgent: key === ALLOW_KEYS }, disabled: !kernel.areAsksSteady, onclick: () => action(ask) },
      label,
      isChosen && key && h("kbd", { "aria-hidden": true }, key),
    );
  return h(
    "article.ask",
    { key: ask.id, class: { chosen: isChosen }, "aria-label": `Ask ${ask.id.slice(0, 8)}` },
    h(
      "header",
      h("span.effect.legend", { "data-effect": ask.effect }, ask.effect),
      h("a.grows", { href: linkTo("context", ask.context_id, { block: ask.call_block_id }) }, h("bdi", ask.context)),
      h("small", `${ask.id.slice(0, 8)} · ${ago(ask.created_at)}`),
    ),
    particulars(ask),
    h(
      ".buttons",
      ask.reviewer !== kernel.me.name && h("span.dim.grows", "Waiting for ", voice(ask.reviewer)),
      answersTo(ask).map(button),
    ),
  );
}

/** The source is never shortened: this is what a reviewer approves from. */
export function particulars(ask) {
  const who = (part, name) => name && h("div", h("dt.legend", part), h("dd", voice(name)));
  // A newline in a file's name must not pass for a line of ours.
  const lines = consequences(ask).map((line) => h("li", visible(line.replaceAll("\n", "\\n"))));
  return [
    ask.tool === "edit" ? h(".source", diff(ask.source.replaceAll("\r", "␍"))) : h("pre.source", visible(ask.source)),
    h("ul.consequences", lines),
    h("dl.identities", who("requester", ask.requester), who("performer", ask.performer), who("reviewer", ask.reviewer)),
  ];
}

function consequences(ask) {
  const doings = ask.statements.filter(({ verdict, effect }) => verdict !== "allow" || effect !== "read");
  return [
    ...new Set(doings.map(({ effect, summary }) => `${effect}: ${summary}`)),
    ...ask.warnings,
    ...(ask.resume_tokens ? [coldCache(ask)] : []),
    ...Object.entries(ask.variables).map(([name, value]) => `$${name} is ${value === null ? "unset" : quote(value)}`),
    `${ask.tool} in ${ask.cwd}${ask.sandboxed ? ", in the sandbox" : ""}`,
  ];
}

function coldCache({ resume_tokens, resume_cost }) {
  const price = resume_cost === null ? "an unknown price" : `about ${dollars(resume_cost)}`;
  return `the prompt cache has gone cold: resuming sends ${plural(resume_tokens, "token")} afresh, at ${price}`;
}

const allow = (ask) => kj("ledger", "allow", ask.id);

function always(ask) {
  const families = ask.statements.filter(({ family, verdict }) => family && verdict === "ask");
  const family = [...new Set(families.map((statement) => `${statement.family.map(quote).join(" ")} …`))].join(", ");
  const scopes = [
    ["session", "In this context"],
    ["project", "In this folder"],
    ["always", "Everywhere"],
  ];
  openForm({
    title: "Allow, and remember",
    fields: [
      h("pre.source", visible(ask.source)),
      choiceField("What", "family", [["", "Exactly this"], ...(family ? [["yes", family]] : [])]),
      choiceField("Where", "remember", scopes, "project"),
    ],
    verb: "Allow",
    submit: ({ family, remember }) =>
      kj("ledger", "allow", ask.id, ...flags({ remember }), ...(family ? ["--family"] : [])),
  });
}

function deny(ask) {
  openForm({
    title: "Deny",
    note: "Nothing runs, and the turn goes on.",
    fields: [h("pre.source", visible(ask.source)), textField("Reason", "reason", { placeholder: "the model is told" })],
    verb: "Deny",
    submit: (values) => kj("ledger", "deny", ask.id, ...flags(values)),
  });
}

async function escalate(ask) {
  const others = (await kj("character", "list"))
    .filter(({ name, retired_at }) => !retired_at && name !== ask.reviewer && name !== ask.performer)
    .sort((a, b) => b.is_default_reviewer - a.is_default_reviewer || (b.kind === "human") - (a.kind === "human"));
  openForm({
    title: "Escalate",
    fields: [
      choiceField(
        "To",
        "to",
        others.map(({ name }) => name),
      ),
      textField("Reason", "reason"),
    ],
    verb: "Escalate",
    submit: (values) => kj("ledger", "escalate", ask.id, ...flags(values)),
  });
}
