// Saves what a track has played.

import { getFile } from "../kernel/api.js";
import { choiceField, openForm } from "../page/dialog.js";
import { h } from "../page/dom.js";

const FORMATS = [
  ["mid", "MIDI"],
  ["abc", "ABC notation"],
  ["wav", "WAV"],
];
const FILES = [
  ["one", "The whole band in one"],
  ["stems", "Also one for each player, in a ZIP file"],
];

/** @param {{ name: string }} track */
export function download({ name }) {
  /** @param {{ format: string, files: string }} values */
  async function submit({ format, files }) {
    const stems = files === "stems";
    const href = URL.createObjectURL(await getFile("/v1/console/export", { track: name, format, stems: String(stems) }));
    h("a", { href, download: `${name}.${stems ? "zip" : format}` }).click();
    URL.revokeObjectURL(href);
  }
  openForm({
    title: `Download ${name}`,
    note: "All that it has played, with its sections and chords and without its pauses. Only WAV has the clips.",
    fields: [choiceField("As", "format", FORMATS, "mid"), choiceField("Files", "files", FILES, "one")],
    verb: "Download",
    submit,
  });
}
