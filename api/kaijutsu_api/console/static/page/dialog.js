// Modal sheets and small forms.

import { h, patch } from "./dom.js";
import { problem } from "./notices.js";

export function openSheet(selector, label, ...children) {
  const sheet = h(`dialog${selector}`, { "aria-label": label, onclose: () => sheet.remove() }, children);
  document.body.append(sheet);
  sheet.showModal();
  return sheet;
}

/** A sheet that holds nothing to lose, so a click beside it closes it. */
export function openPopup(selector, label, ...children) {
  const sheet = openSheet(selector, label, h(".inside", children));
  sheet.addEventListener("click", (event) => event.target === sheet && sheet.close());
  return sheet;
}

/** Asks for some fields and passes their values to `submit`. If that fails, the form stays, with what was typed. */
export function openForm({ title, note, fields, verb, submit }) {
  const trouble = h("div");
  const caution = h("small.wraps", { role: "status" });
  const button = h("button.key.primary", verb);
  async function onsubmit(event) {
    event.preventDefault();
    if (button.disabled) return;
    button.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(form)));
      sheet.close();
    } catch (error) {
      // A sheet that was closed meanwhile can show nothing.
      if (!sheet.open) throw error;
      patch(trouble, problem(error));
    } finally {
      button.disabled = false;
    }
  }
  // Esc is too easily pressed to throw away what was written.
  function keepWriting(event) {
    if (![...form.querySelectorAll("textarea")].some(isChanged)) return;
    event.preventDefault();
    patch(caution, "What you wrote is not saved. Cancel discards it.");
  }
  const form = h(
    "form.inside",
    {
      onsubmit,
      onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
    },
    h("h2", title),
    note && h("p.dim", note),
    fields,
    trouble,
    h(".buttons", caution, h("button.key", { type: "button", onclick: () => sheet.close() }, "Cancel"), button),
  );
  const sheet = openSheet(".form", title, form);
  // A browser lets a page refuse only one `cancel` in a row, so the key is caught too.
  sheet.addEventListener("cancel", keepWriting);
  const onkeydown = (event) => event.key === "Escape" && !event.isComposing && keepWriting(event);
  addEventListener("keydown", onkeydown);
  sheet.addEventListener("close", () => removeEventListener("keydown", onkeydown));
}

const isChanged = (box) => box.value !== box.defaultValue.replace(/\r\n?/g, "\n");

export const field = (label, control) => h("label.field", h("span.legend", label), control);

export const textField = (label, name, attributes = {}) =>
  field(label, h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes }));

/** Each choice is a value, or [value, label]. */
export function choiceField(label, name, choices, chosen) {
  const option = ([value, text = value]) => h("option", { value, selected: value === chosen }, text);
  return field(
    label,
    h(
      "select",
      { name },
      choices.map((choice) => option([choice].flat())),
    ),
  );
}
