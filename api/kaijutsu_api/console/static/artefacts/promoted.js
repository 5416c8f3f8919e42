// One version of a promoted file, with what lay behind it.

import { h } from "../page/dom.js";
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
 * @property {string} promoted_by
 * @property {string} promoted_at
 */

/** @param {Promoted} kept */
export function promotedCard(kept) {
  const ref = `${kept.name}@${kept.version}`;
  const metrics = Object.entries(kept.metrics).map(([name, value]) => `${name} ${Number(value.toPrecision(6))}`);
  const facts = Object.entries({
    "Made as": `${kept.path} in ${kept.context}${kept.is_altered ? ", and changed after that" : ""}`,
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
