// The form that edits a block.

import { get, post } from "../kernel/api.js";
import { field, openForm } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { visible } from "../page/format.js";

const CHANGED_SINCE = "KJ409";

/**
 * If someone else has changed the block meanwhile, their text is shown, and saving again replaces it.
 * @param {{ id: string }} context
 * @param {{ id: number, version: number, content: string }} block
 */
export function edit(context, { id, version, content }) {
  // A text box gives back every line ending as \n.
  const ending = content.includes("\r\n") && !/(?<!\r)\n/.test(content) ? "\r\n" : "\n";
  const rival = h(".rival");

  /** @param {{ text: string }} values */
  async function submit({ text }) {
    const argv = ["block", "edit", context.id, String(id), "--content=-", `--expect=${version}`];
    try {
      await post("/v1/kj", { argv, input: text.replace(/\r?\n/g, ending) });
    } catch (/** @type {any} */ error) {
      if (error.code !== CHANGED_SINCE) throw error;
      const theirs = await get(`/v1/contexts/${context.id}/blocks/${id}`);
      version = theirs.version;
      patch(rival, h("span.legend", "As it is now"), h("pre.source", visible(theirs.content)));
      const hint = "take what you want from it, and Save again to replace it";
      throw Object.assign(new Error("Someone changed this block while you were editing it."), { hint });
    }
  }

  openForm({
    title: `Edit block ${id}`,
    note: "Its history keeps the old text.",
    fields: [field("Text", h("textarea", { name: "text", rows: 12 }, content)), rival],
    verb: "Save",
    submit,
  });
}
