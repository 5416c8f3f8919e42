// Which model plays each role, what is known of the models, and who is here.

import { kj } from "../kernel/api.js";
import { reload, watch } from "../kernel/state.js";
import { openForm, textField } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { compact, price } from "../page/format.js";
import { table } from "../parts/figures.js";
import { roster } from "../parts/roster.js";
import { notYetRead } from "../parts/unknown.js";

export function mount(root, { signal }) {
  const [casting, present, known] = [h("section", notYetRead()), h("section"), h("section.wide")];
  root.append(casting, present, known);

  const load = reload(async () => {
    const [casts, models] = await Promise.all([kj("cast", "list"), kj("model", "list")]);
    const change = (cast) =>
      h(
        "button.key.small",
        { onclick: () => recast(cast, models, load), "aria-label": `Recast ${cast.role}` },
        "Recast",
      );
    const clear = ({ role, source, effort, max_tokens, extra }) =>
      (source === "cast" || effort || max_tokens || extra) &&
      h(
        "button.key.small",
        { onclick: () => kj("cast", "clear", "--", role).then(load), "aria-label": `Clear ${role}` },
        "Clear",
      );
    const controls = (cast) => h(".split", clear(cast), change(cast));
    patch(casting, h("h2.legend", "Casts"), table([...CAST_COLUMNS, ["", controls, ".controls"]], casts));
    patch(
      known,
      h("h2.legend", "Models", h("small", "dollars for a million tokens")),
      models.length ? table(MODEL_COLUMNS, models) : h("p.quiet", "No model is known yet."),
    );
  }, signal);
  watch(() => patch(present, h("h2.legend", "Who is here"), roster()), signal);
}

const CAST_COLUMNS = [
  ["role", (cast) => h("b", cast.role)],
  [
    "played by",
    (cast) => [
      h("code", cast.model ?? "nobody"),
      " ",
      h("small", [cast.alias, cast.effort, cast.source === "default" && "default"].filter(Boolean).join(" · ")),
    ],
  ],
];

const priced = (name) => (model) => (model[name] === null ? "unknown" : price(model[name]));
const MODEL_COLUMNS = [
  ["model", (model) => h("code", model.name)],
  ["window", (model) => (model.context_window ? compact(model.context_window) : "unknown"), ".right"],
  ["input", priced("input_price"), ".right"],
  ["from cache", priced("cache_read_price"), ".right"],
  ["output", priced("output_price"), ".right"],
];

function recast({ role, model }, models, load) {
  openForm({
    title: `Recast ${role}`,
    note: "It plays every context of this type that names no model of its own.",
    fields: [
      textField("Model", "model", { required: true, list: "models", placeholder: model ?? "BACKEND/MODEL" }),
      h(
        "datalist",
        { id: "models" },
        models.map(({ name }) => h("option", { value: name })),
      ),
    ],
    verb: "Recast",
    submit: (values) => kj("cast", "set", "--", role, values.model).then(() => void load()),
  });
}
