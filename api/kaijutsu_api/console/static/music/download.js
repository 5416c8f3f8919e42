// Saves what a track has played.

import { getFile } from "../kernel/api.js";
import { choiceField, openForm } from "../page/dialog.js";
import { h } from "../page/dom.js";

const FORMATS = [
  ["mid", "MIDI"],
  ["abc", "ABC notation"],
  ["wav", "WAV"],
];

/** @param {{ name: string }} track */
export function download({ name }) {
  /** @param {{ format: string }} values */
  async function submit({ format }) {
    const href = URL.createObjectURL(await getFile("/v1/console/export", { track: name, format }));
    h("a", { href, download: `${name}.${format}` }).click();
    URL.revokeObjectURL(href);
  }
  openForm({
    title: `Download ${name}`,
    note: "All that it has played, without its pauses. Only WAV has the clips.",
    fields: [choiceField("As", "format", FORMATS, "mid")],
    verb: "Download",
    submit,
  });
}
