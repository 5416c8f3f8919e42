// The command bar: runs any verb as the terminal would, and goes to any context by name.

import { picture } from "../blocks/media.js";
import { get, post, utcOffset } from "../kernel/api.js";
import { HORIZON, kernel, lookUp } from "../kernel/state.js";
import { openPopup } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { visible } from "../page/format.js";
import { problem } from "../page/notices.js";
import { oneAtATime } from "../page/pace.js";
import { go, here } from "../page/route.js";
import { lamp, latestFirst, statusOf } from "../parts/context.js";
import { table } from "../parts/figures.js";
import { diff } from "../text/diff.js";
import { quote, split } from "./words.js";

const MOST_OFFERS = 8;
const LOOKS_APART_MS = 100;
const MOST_ROWS = 500;
const past = [];
let verbs = [];

export async function openCommandBar() {
  let [offers, place, recalled] = [[], -1, 0];
  const input = h("input", {
    placeholder: "a verb, or a context's name",
    "aria-label": "Command",
    autocapitalize: "off",
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => {
      recalled = 0;
      suggest();
      lookSoon();
    },
    onkeydown,
  });
  const [list, usage, answer] = [
    h("div", { role: "listbox", "aria-label": "Suggestions" }),
    h("div"),
    h(".answer", { role: "status" }),
  ];
  const sheet = openPopup(".command", "Command bar", h("form", { onsubmit }, h("b", "kj"), input), usage, list, answer);

  function read() {
    const line = input.value.replace(/^\s*(kj\s+)?/, "");
    const verb = verbs
      .filter(({ name }) => `${line} `.startsWith(`${name} `))
      .sort((a, b) => b.name.length - a.name.length)[0];
    return { line, verb };
  }

  /** The console holds only some of a large kernel's contexts, so the rest are asked for. */
  async function look() {
    if (kernel.beyond <= HORIZON) return;
    const { line, verb } = read();
    const known = kernel.contexts.size;
    await lookUp({ label: nameIn(line, verb), limit: MOST_OFFERS });
    if (kernel.contexts.size > known && input.value !== past.at(-1)) suggest();
  }
  const lookSoon = oneAtATime(look, LOOKS_APART_MS);

  function suggest() {
    const { line, verb } = read();
    offers = offersFor(line, verb).slice(0, MOST_OFFERS);
    // Enter runs a line that names a verb, and otherwise takes the first offer.
    place = verb || !line ? -1 : 0;
    patch(usage, verb && h("pre.usage", verb.usage));
    drawOffers();
  }

  function drawOffers() {
    const option = (offer, n) =>
      h(".line", { role: "option", "aria-selected": n === place, onclick: () => take(offer) }, offer.shown);
    patch(list, offers.map(option));
  }

  function take({ completion, contextId }) {
    if (contextId) {
      sheet.close();
      return go("context", contextId);
    }
    input.value = `${completion} `;
    input.focus();
    suggest();
  }

  function onkeydown(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Tab" && offers.length) take(offers[Math.max(0, place)]);
    else if (by && (recalled || (by < 0 && place < 0))) recall(-by);
    else if (by) {
      place = Math.max(-1, Math.min(offers.length - 1, place + by));
      drawOffers();
    } else return;
    event.preventDefault();
  }

  function recall(back) {
    recalled = Math.max(0, Math.min(past.length, recalled + back));
    input.value = recalled ? past.at(-recalled) : "";
    suggest();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (!read().verb && place <= 0) await look();
    if (offers[place]) return take(offers[place]);
    const line = input.value;
    if (line !== past.at(-1)) past.push(line);
    [offers, recalled] = [[], 0];
    drawOffers();
    input.select();
    patch(answer, h("p.dim", "Running…"));
    const shown = await run(line).catch(problem);
    if (line === past.at(-1)) patch(answer, shown);
  }

  suggest();
  if (!verbs.length) verbs = await get("/v1/verbs");
  if (!answer.hasChildNodes()) suggest();
}

const nameIn = (line, verb) => (verb ? line.slice(line.lastIndexOf(" ") + 1) : line);

function offersFor(line, verb) {
  const typed = nameIn(line, verb).toLowerCase();
  const contexts = [...kernel.contexts.values()]
    .filter(({ label, state }) => state !== "archived" && label.toLowerCase().includes(typed))
    .sort((a, b) => (b.label === typed) - (a.label === typed) || latestFirst(a, b));
  const shown = (context) => [lamp(context), h("bdi.grows", context.label), h("small", statusOf(context))];
  const named = verbs
    .filter(({ name }) => line && name !== verb?.name && ` ${name}`.includes(` ${line}`))
    .map(({ name, summary }) => ({ completion: name, shown: [h("code", name), h("span.dim.grows", summary)] }));
  if (!verb)
    return [
      ...contexts
        .slice(0, named.length ? 3 : MOST_OFFERS)
        .map((context) => ({ contextId: context.id, shown: shown(context) })),
      ...named,
    ];
  const before = line.slice(0, line.lastIndexOf(" ") + 1);
  const isAtArgument =
    line.length > verb.name.length && verb.usage.includes("CONTEXT") && (typed || before.trim() === verb.name);
  return [
    ...named,
    ...(isAtArgument ? contexts : []).map((context) => ({
      completion: before + quote(context.label),
      shown: shown(context),
    })),
  ];
}

async function run(line) {
  const words = split(line);
  const { view, id } = here();
  const { display, failure, notices, media } = await post("/v1/kj/display", {
    argv: words.slice(Number(words[0] === "kj")),
    context: view === "context" ? id : null,
    utc_offset: utcOffset(),
  });
  const shown = [
    notices.map((notice) => h("p.dim", notice)),
    media && picture(media, "Stored content"),
    drawn(display),
    failure && problem(failure),
  ];
  return shown.flat().some(Boolean) ? shown : h("p.dim", "Done.");
}

function drawn(display) {
  const text = display.text ?? display;
  if (display.is_diff) return diff(text);
  if (display.type !== "Table") return text && h("pre", visible(text));
  const { columns, rows, if_empty } = display;
  if (!rows.length) return h("p.dim", if_empty);
  const more = rows.length > MOST_ROWS && h("p.dim", `And ${rows.length - MOST_ROWS} more rows.`);
  return [
    table(
      columns.map((name, n) => [name, (row) => visible(row[n])]),
      rows.slice(0, MOST_ROWS),
    ),
    more,
  ];
}
