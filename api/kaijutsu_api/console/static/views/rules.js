// The approvals that are remembered, each in full.

import { kj } from "../kernel/api.js";
import { reload } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { ago, visible, voice } from "../page/format.js";
import { linkTo } from "../page/route.js";
import { notYetRead } from "../parts/unknown.js";

/**
 * @typedef {object} Rule
 * @property {number} id
 * @property {"session" | "schedule" | "project" | "always"} scope
 * @property {string | null} context
 * @property {string | null} cwd
 * @property {string | null} source
 * @property {string} allows
 * @property {string} learned_by
 * @property {string} created_at
 */

const SCOPES = { session: "In one context", schedule: "In one schedule", project: "In one folder", always: "Everywhere" };

/**
 * @param {HTMLElement} root
 * @param {{ signal: AbortSignal }} place
 */
export function mount(root, { signal }) {
  const list = h("section", notYetRead());
  root.append(h("h2.legend", "Remembered rules", h("small", h("a", { href: linkTo("ledger") }, "the ledger"))), list);
  const load = reload(async () => {
    /** @type {Rule[]} */
    const rules = await kj("ledger", "rules");
    const none = h("p.quiet", "Nothing is remembered. Always, on an ask's card, makes a rule.");
    patch(list, rules.length ? rules.map((rule) => card(rule, load)) : none);
  }, signal);
}

/**
 * @param {Rule} rule
 * @param {() => unknown} onforgotten
 */
function card({ id, scope, context, cwd, source, allows, learned_by, created_at }, onforgotten) {
  const facts = {
    context: context && h("bdi", context),
    folder: cwd && h("code", visible(cwd)),
    allowed: ["by ", voice(learned_by), `, ${ago(created_at)}`],
  };
  return h(
    "article.remembered",
    { key: id },
    h(
      ".split",
      h("span.legend.grows", SCOPES[scope]),
      h("button.key.small", { onclick: () => kj("ledger", "forget", id).then(onforgotten) }, "Forget"),
    ),
    h("p.allows", visible(allows)),
    source && h("pre.source", visible(source)),
    h(
      "dl.settings",
      Object.entries(facts).map(([name, value]) => value && [h("dt.legend", name), h("dd", value)]),
    ),
  );
}
