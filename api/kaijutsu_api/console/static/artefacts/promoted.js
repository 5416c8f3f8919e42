// Promoting a file, and one version of a promoted file with what lay behind it.

import { runAloud } from "../kernel/aloud.js";
import { kj } from "../kernel/api.js";
import { choiceField, openForm, textField } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { moment, visible } from "../page/format.js";
import { sizeOf } from "./files.js";

/**
 * @typedef {object} Promoted
 * @property {string} name
 * @property {number} version
 * @property {string} kind
 * @property {string} path
 * @property {number} size
 * @property {string} context
 * @property {string} context_id
 * @property {string | null} prompt
 * @property {string | null} command
 * @property {{ path: string }[]} inputs
 * @property {Record<string, number>} metrics
 * @property {string | null} metrics_command
 * @property {boolean} is_altered
 * @property {boolean} is_unsure
 * @property {string} promoted_by
 * @property {string} promoted_at
 */

/** @typedef {import("./files.js").Made} Made */

/**
 * @param {string} context
 * @param {Made} file
 * @param {string} name What it was last kept as, or nothing.
 * @param {() => unknown} onchange Called when it is kept, or is found to have changed.
 */
export function askToPromote(context, file, name, onchange) {
  const choice = h("div", { hidden: file.state !== "changed" }, file.state === "changed" && versionField(file));

  /** Nothing tells the page of a change by hand, and the kernel's refusal names flags that the form does not have. */
  async function offerVersions() {
    /** @type {Made[]} */
    const made = await kj("artefact", "list", context);
    const now = made.find(({ path }) => path === file.path);
    if (now?.state !== file.state) onchange();
    if (now?.state !== "changed") return;
    choice.hidden = false;
    patch(choice, versionField(now));
    const hint = "choose which to keep, and press Promote again";
    throw Object.assign(new Error("It has changed since this page listed it, so nothing was kept."), { hint });
  }

  openForm({
    title: `Promote ${visible(file.path)}`,
    note: "It is kept as the name's next version, with its prompt, command, inputs and metrics.",
    fields: [textField("Name", "name", { value: name, required: true }), choice],
    verb: "Promote",
    async submit(/** @type {{ name: string, version?: string }} */ chosen) {
      const flags = [`--name=${chosen.name}`, ...(chosen.version ? [chosen.version] : [])];
      try {
        await runAloud(["artefact", "promote", ...flags, "--", context, file.path]);
      } catch (/** @type {any} */ error) {
        if (!error.isPassing && !chosen.version) await offerVersions();
        throw error;
      }
      onchange();
    },
  });
}

/** @param {Made} file */
function versionField({ hash }) {
  const versions = [["--as-is", "As it is now, marked as altered"]];
  if (hash) versions.unshift(["--as-made", "As the context left it"]);
  return choiceField("It has changed since. Keep it", "version", versions, versions[0][0]);
}

/** @param {Promoted} kept */
export function promotedCard(kept) {
  const ref = `${kept.name}@${kept.version}`;
  const metrics = Object.entries(kept.metrics).map(([name, value]) => `${name} ${Number(value.toPrecision(6))}`);
  const facts = Object.entries({
    "Made as": `${kept.path} in ${kept.context}${kept.is_altered ? ", and changed after that" : ""}`,
    Unsure: kept.is_unsure && "Someone else was at work in the folder, and may have written it",
    Prompt: kept.prompt,
    Command: kept.command,
    Inputs: kept.inputs.map(({ path }) => path).join(", "),
    Metrics: metrics.join(", "),
    "Printed by": kept.metrics_command !== kept.command && kept.metrics_command,
  });
  return h(
    "article.artefact",
    { key: ref, "aria-label": ref },
    h(
      "header",
      h(
        ".named",
        h("h3", ref),
        h("small", [kept.kind, sizeOf(kept.size), kept.promoted_by, moment(kept.promoted_at)].join(" · ")),
      ),
      h("a.key.small", { href: `/v1/console/promoted/${ref}`, download: true }, "Save"),
    ),
    h(
      "dl.behind",
      facts.map(([name, fact]) => fact && [h("dt.legend", name), h("dd", visible(fact))]),
    ),
  );
}
