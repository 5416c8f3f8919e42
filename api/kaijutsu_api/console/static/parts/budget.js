// Setting and lifting a context's budget.

import { flags, kj } from "../kernel/api.js";
import { openForm, textField } from "../page/dialog.js";
import { h } from "../page/dom.js";

/** @typedef {{ context_id: string, money: string | number | null, tokens: number | null }} Budget */

/**
 * @param {{ id: string, label: string, budgets: Budget[] }} context With every budget that it counts against.
 * @param {() => unknown} onchange
 */
export function budgetButtons({ id, label, budgets }, onchange) {
  const own = budgets.find((budget) => budget.context_id === id);
  /**
   * The kernel keeps a limit that is not given, so one that is set cannot be left empty.
   * @param {string} name
   * @param {"money" | "tokens"} flag
   */
  function limit(name, flag) {
    const value = own?.[flag] ?? null;
    const step = flag === "money" ? "any" : 1;
    return textField(name, flag, { type: "number", min: 0, step, required: value !== null, value: value && +value });
  }
  const set = () =>
    openForm({
      title: `Budget for ${label}`,
      note: "It limits this context and all below it. Changing it keeps what has been spent.",
      fields: [limit("Dollars", "money"), limit("Tokens", "tokens")],
      verb: "Set",
      submit: (/** @type {object} */ values) => kj("budget", "set", id, ...flags(values)).then(() => void onchange()),
    });
  return h(
    ".buttons.budget",
    h("button.key.small", { onclick: set }, own ? "Change budget" : "Set a budget"),
    own && h("button.key.small", { onclick: () => kj("budget", "remove", id).then(onchange) }, "Lift budget"),
  );
}
