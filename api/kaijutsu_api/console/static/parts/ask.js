// An ask as a card: what would run, what it would do, who is involved, and the answers.

import { flags, get, kj } from "../kernel/api.js";
import { kernel } from "../kernel/state.js";
import { choiceField, openForm, textField } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { ago, dollars, plural, visible, voice } from "../page/format.js";
import { notify } from "../page/notices.js";
import { linkTo } from "../page/route.js";
import { quote } from "../shell/words.js";
import { decline, hostsBody, isQuestion, questionBody, wantsOnlyHosts } from "./question.js";
import { body, destruction, headline } from "./stakes.js";

// Twice, so that words typed with the focus in the wrong place approve nothing.
const ALLOW_KEYS = "y y";

/** Each answer as [key, label, action]. Anyone but the reviewer may only try to take the ask back, or withdraw it. */
function answersTo(ask) {
  const { name, is_default_reviewer } = kernel.me;
  const toApprove = [
    [ALLOW_KEYS, "Allow", allow],
    ask.offers.length > 0 && ["a", "Always", always],
    ["d", "Deny", deny],
  ];
  const asReviewer = [...(isQuestion(ask) ? [["d", "Decline", decline]] : toApprove), ["s", "Escalate", escalate]];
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
  const subject = () => kernel.areAsksSteady && chosen()?.id;
  return Object.entries(meanings).map(([key, meaning]) => [[key], meaning, () => answer(key), subject]);
}

/**
 * With an `answer`, that lies over the buttons, so the card keeps its size.
 * @param {any} ask
 * @param {{ isChosen?: boolean, answer?: import("./cards.js").Answer }} [how]
 */
export function askCard(ask, { isChosen = true, answer } = {}) {
  const button = ([key, label, action]) =>
    h(
      "button.key",
      {
        key: label,
        class: { urgent: key === ALLOW_KEYS },
        disabled: Boolean(answer) || !kernel.areAsksSteady,
        onclick: () => once(ask, action),
      },
      label,
      key && h("kbd", { "aria-hidden": true }, key),
    );
  const effect = effectOf(ask);
  const how = {
    isMine: ask.reviewer === kernel.me.name,
    isDisabled: Boolean(answer) || !kernel.areAsksSteady,
    given: answer?.state === "allowed" ? answer.reason : null,
    once: (action) => once(ask, action),
  };
  return h(
    "article.ask",
    {
      key: ask.id,
      class: { chosen: isChosen && !answer, answered: answer },
      "aria-label": `Ask ${ask.id.slice(0, 8)}`,
    },
    h(
      "header",
      h("span.effect.legend", { "data-effect": effect }, effect),
      h("a.grows", { href: linkTo("context", ask.context_id, { block: ask.call_block_id }) }, h("bdi", ask.context)),
      h("small", `${ask.id.slice(0, 8)} · ${ago(ask.created_at)}`),
    ),
    isQuestion(ask) ? questionBody(ask, how) : [hostsBody(ask), particulars(ask)],
    h(
      ".buttons",
      ask.reviewer !== kernel.me.name && h("span.dim.grows", "Waiting for ", voice(ask.reviewer)),
      answersTo(ask).map(button),
      answer && verdict(answer, isQuestion(ask) ? { allowed: "answered", denied: "declined" } : {}),
    ),
  );
}

function effectOf(ask) {
  if (isQuestion(ask)) return "question";
  if (ask.effect === "destroy" || ask.previews.some((preview) => preview.is_destructive)) return "destroy";
  return wantsOnlyHosts(ask) ? "network" : ask.effect;
}

function verdict({ state, decided_by, reason }, words) {
  return h(
    "p.answer",
    { role: "status" },
    h("span.verdict.legend", { "data-verdict": state }, words[state] ?? state),
    h("span.grows", { title: reason }, decided_by && ["by ", voice(decided_by)], reason && [": ", visible(reason)]),
  );
}

// The asks whose answer is on its way. A second tap meanwhile would only be refused.
const answering = new Set();

async function once(ask, action) {
  if (answering.has(ask.id)) return;
  answering.add(ask.id);
  try {
    await action(ask);
  } finally {
    setTimeout(() => answering.delete(ask.id), 500);
  }
}

/** The source is never shortened: this is what a reviewer approves from. */
export function particulars(ask) {
  const who = (part, name) => name && h("div", h("dt.legend", part), h("dd", voice(name)));
  // A newline in a file's name must not pass for a line of ours.
  const item = (selector, line) => h(selector, visible(line.replaceAll("\n", "\\n")));
  const lines = [
    consequences(ask).map((line) => item("li", line)),
    ask.previews.map(({ summary, is_destructive }) => item(is_destructive ? "li.destroys" : "li.stake", summary)),
    // A long script scrolls away, and these stay beside the buttons.
    destruction(ask).map((line) => item("li.destroys", line)),
    ask.referrals.map((referral) => item("li.stake", passedOn(referral))),
  ];
  return [
    body(ask),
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

const passedOn = ({ kind, referred_by, reviewer, reason }) =>
  `${kind} by ${referred_by}${kind === "escalated" ? ` to ${reviewer}` : ""}: ${reason || "no reason given"}`;

function coldCache({ resume_tokens, resume_cost }) {
  const price = resume_cost === null ? "an unknown price" : `about ${dollars(resume_cost)}`;
  return `the prompt cache has gone cold: resuming sends ${plural(resume_tokens, "token")} afresh, at ${price}`;
}

const allow = (ask) => kj("ledger", "allow", ask.id);

function always(ask) {
  const families = ask.statements.filter(({ family, verdict }) => family && verdict === "ask");
  const family = [...new Set(families.map((statement) => `${statement.family.map(quote).join(" ")} …`))].join(", ");
  const scopes = {
    session: "In this context",
    schedule: "In every run of this schedule",
    project: "In this folder",
    always: "Everywhere",
  };
  const kinds = new Map(ask.offers.map((offer) => (offer.family ? ["yes", family] : ["", "Exactly this"])));
  const places = new Map(ask.offers.map(({ remember }) => [remember, scopes[remember]]));
  const words = h("p.rule", { role: "status" });
  const describe = () => {
    const [what, where] = [...choices.querySelectorAll("select")].map((select) => select.value);
    const offer = ask.offers.find((each) => each.remember === where && each.family === Boolean(what));
    patch(words, visible([offer.allows, offer.caveat].filter(Boolean).join(" ")));
  };
  const choices = h(
    ".choices",
    {
      onchange: describe,
      // A sentence with an "a" in it opens this form, and the Enter that ends it must not allow.
      onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
    },
    choiceField("What", "family", [...kinds], wantsOnlyHosts(ask) ? "yes" : ""),
    choiceField("Where", "remember", [...places], "project"),
  );
  describe();
  openForm({
    title: "Allow, and remember",
    fields: [h("pre.source", visible(headline(ask))), choices, words],
    verb: "Allow",
    submit: ({ family, remember }) =>
      kj("ledger", "allow", ask.id, ...flags({ remember }), ...(family ? ["--family"] : [])),
  });
}

function deny(ask) {
  openForm({
    title: "Deny",
    note: "Nothing runs, and the turn goes on.",
    fields: [
      h("pre.source", visible(headline(ask))),
      textField("Reason", "reason", { placeholder: "the model is told" }),
    ],
    verb: "Deny",
    submit: (values) => kj("ledger", "deny", ask.id, ...flags(values)),
  });
}

async function escalate(ask) {
  const others = await get(`/v1/console/reviewers/${ask.id}`);
  if (!others.length) {
    const hint = "`kj login --as NAME` lets another person in.";
    return notify("Nobody else can answer this ask.", { hint, isFailure: true });
  }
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
