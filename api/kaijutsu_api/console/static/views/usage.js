// What the models have used: a chart of days, and who and what it went on.

import { kj } from "../kernel/api.js";
import { reload } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { compact, dollars, percent, voice } from "../page/format.js";
import { bind } from "../page/keys.js";
import { linkTo } from "../page/route.js";
import { costOf, figures, table } from "../parts/figures.js";
import { notYetRead } from "../parts/unknown.js";

const DAYS = 30;
const DAY_MS = 86_400_000;
const MOST_ROWS = 12;
const NOTHING = { known_cost: 0, unpriced_calls: 0, tokens: 0, cache_share: null, calls: 0 };
// Each series is [class, name, a day's amount].
const MEASURES = {
  tokens: {
    format: compact,
    series: [
      ["cached", "from cache", (day) => day.cache_read_tokens],
      ["fresh", "other input", (day) => day.input_tokens + day.cache_write_tokens],
      ["written", "output", (day) => day.output_tokens],
    ],
  },
  cost: { format: dollars, series: [["spent", "known cost", (day) => Number(day.known_cost)]] },
};

export function mount(root, { signal }) {
  let measure = "tokens";
  let usage = null;
  const whole = new Set();
  const ranked = (group, rows, name) =>
    ranking(group, rows, MEASURES[measure], name, !whole.has(group) && (() => whole.add(group) && draw()));
  root.append(notYetRead());
  const choose = (name) => {
    measure = name;
    if (usage) draw();
  };

  function draw() {
    const [[total], days, contexts, characters, models, [today]] = usage;
    if (!total) return patch(root, h("p.quiet.wide", "No model has been called yet."));
    const switcher = (name) =>
      h("button.key.small", { onclick: () => choose(name), "aria-pressed": name === measure }, name);
    const swatch = ([series, name]) => h(`span.legend.swatch.${series}`, name);
    patch(
      root,
      totals("Today", today ?? NOTHING),
      totals("All time", total),
      h(
        "section.wide",
        h("h2.legend", `The last ${DAYS} days`),
        h(".buttons", Object.keys(MEASURES).map(switcher), h(".swatches", MEASURES[measure].series.map(swatch))),
        chart(days, MEASURES[measure]),
      ),
      ranked("model", models, (row) => h("code", row.name)),
      ranked("character", characters, (row) => voice(row.name)),
      ranked("context", contexts, (row) => h("a", { href: linkTo("context", row.context_id) }, h("bdi", row.name))),
    );
  }

  reload(async () => {
    const midnight = new Date(new Date().setHours(0, 0, 0, 0)).toISOString();
    usage = await Promise.all([
      ...["total", "day", "context", "character", "model"].map((group) => kj("usage", `--by=${group}`)),
      kj("usage", "--by=total", `--since=${midnight}`),
    ]);
    draw();
  }, signal);
  bind("Usage", [[["m"], "Tokens or cost", () => choose(measure === "cost" ? "tokens" : "cost")]], signal);
}

const totals = (title, used) =>
  h(
    "section",
    { "aria-label": title },
    h("h2.legend", title),
    figures({
      Cost: costOf(used),
      Tokens: compact(used.tokens),
      "From cache": used.cache_share === null ? "–" : percent(used.cache_share),
      Calls: compact(used.calls),
    }),
  );

const amountOf = (row, series) => series.reduce((sum, [, , amount]) => sum + amount(row), 0);

/** The least round number that is at least this. */
function ceiling(number) {
  const unit = 10 ** Math.floor(Math.log10(number || 1));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((multiple) => multiple * unit >= number);
}

function chart(used, { format, series }) {
  // The kernel's day may be ahead of this one's.
  const last = Math.max(Date.now(), ...used.map((day) => Date.parse(day.name)));
  const dates = Array.from({ length: DAYS }, (_, n) =>
    new Date(last - (DAYS - 1 - n) * DAY_MS).toISOString().slice(0, 10),
  );
  const days = dates.map((date) => used.find((day) => day.name === date));
  const top = ceiling(Math.max(...days.map((day) => (day ? amountOf(day, series) : 0))));
  const column = (day, n) =>
    h(
      "div",
      { title: `${dates[n]}: ${format(day ? amountOf(day, series) : 0)}` },
      day && series.map(([name, , amount]) => h(`i.${name}`, { style: { "--share": amount(day) / top } })),
    );
  return h(
    ".chart",
    h(
      ".scale",
      [top, top / 2, 0].map((value) => h("small", format(value))),
    ),
    h(".columns", days.map(column)),
    h(
      ".days",
      [dates[0], dates[DAYS / 2], dates.at(-1)].map((date) => h("small", date)),
    ),
  );
}

/** With a `showAll`, it has only the first few. */
function ranking(group, rows, { series }, name, showAll) {
  const ranked = rows
    .toSorted((a, b) => amountOf(b, series) - amountOf(a, series))
    .slice(0, showAll ? MOST_ROWS : undefined);
  const bar = (row) => h("i", { style: { "--share": amountOf(row, series) / (amountOf(ranked[0], series) || 1) } });
  const columns = [
    [group, name],
    ["", bar, ".share"],
    ["tokens", (row) => compact(row.tokens), ".right"],
    ["cache", (row) => (row.cache_share === null ? "–" : percent(row.cache_share)), ".right"],
    ["cost", costOf, ".right"],
  ];
  return h(
    "section",
    h("h2.legend", `By ${group}`),
    table(columns, ranked),
    rows.length > ranked.length && h("button.key.further", { onclick: showAll }, `Show all ${rows.length}`),
  );
}
