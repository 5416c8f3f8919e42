// Search: a query with its filters, and what it found. Given a context instead, the contexts that are like it.

import { flags, kj } from "../kernel/api.js";
import { HORIZON, kernel } from "../kernel/state.js";
import { choiceField, field, openForm, textField } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { ago, percent, visible, voice } from "../page/format.js";
import { bind, step } from "../page/keys.js";
import { notify, problem } from "../page/notices.js";
import { amendAddress } from "../page/place.js";
import { go, linkTo } from "../page/route.js";
import { forkAt, latestFirst } from "../parts/context.js";

// The kernel gives no more than the most, and one hit of those is spent on knowing whether there are more.
const [PAGE, MOST] = [30, 199];
const WAYS = [["", "both ways"], "words", "meaning", ["exact", "exact text"], ["regex", "regular expression"]];
const KINDS = [["", "any"], "text", "thinking", "tool_call", "tool_result", "drift", "task", "error", "instruction"];

export async function mount(root, { id, options, signal }) {
  const [form, results] = [queryForm(options), h("section.results", { "aria-live": "polite" })];
  const links = () => [...results.querySelectorAll(".hit > a")];
  const move = (by) => step(links(), document.activeElement, by)?.focus();
  root.append(form, results);
  bind(
    "Search",
    [
      [["j", "ArrowDown"], "Next result", () => move(1)],
      [["k", "ArrowUp"], "Previous result", () => move(-1)],
      [["i"], "Change the query", () => form.elements.q.select()],
    ],
    signal,
  );
  if (!id && !options.q) return form.elements.q.focus();

  patch(results, h("p.quiet", "Searching…"));
  const show = async () => patch(results, await (id ? likenesses(id) : hits(options, showMore)).catch(problem));
  function showMore(limit) {
    options = { ...options, limit };
    amendAddress(linkTo("search", null, options));
    show();
  }
  await show();
}

function queryForm(options) {
  const filter = (label, name, placeholder) => textField(label, name, { value: options[name], placeholder });
  function onsubmit(event) {
    event.preventDefault();
    const before = location.hash;
    go(
      "search",
      null,
      [...new FormData(event.target)].filter(([, value]) => value),
    );
    // The same query again is still a request for what is there now.
    if (location.hash === before) dispatchEvent(new HashChangeEvent("hashchange"));
  }
  return h(
    "form",
    { role: "search", onsubmit },
    h(
      ".query",
      textField("Search every context", "q", { value: options.q, type: "search", required: true, maxlength: 2000 }),
      h("button.key.primary", "Search"),
    ),
    h(
      ".filters",
      choiceField("By", "by", WAYS, options.by),
      choiceField("Kind", "kind", KINDS, options.kind),
      filter("Under", "subtree", "a context"),
      filter("Author", "author", "anyone"),
      filter("Since", "since", "3d, or a day"),
      filter("Until", "until", "now"),
    ),
  );
}

async function hits({ q, by, kind, subtree, author, since, until, limit: wanted }, showMore) {
  const limit = Math.min(Math.floor(wanted) || PAGE, MOST);
  const way = WAYS.some((each) => by && [each].flat()[0] === by) ? [`--${by}`] : [];
  const found = await kj(
    "search",
    ...way,
    ...flags({ kind, subtree, author, since, until, limit: limit + 1 }),
    "--",
    q,
  );
  const more =
    limit < MOST
      ? h("button.key.further", { onclick: () => showMore(limit + PAGE) }, `More than these ${limit}`)
      : h("p.quiet", `These are the first ${limit}. Narrow the search to see the others.`);
  return [
    way.length === 0 && (await shortfall()),
    found.slice(0, limit).map(hit),
    found.length > limit && more,
    !found.length && h("p.quiet", "Nothing matches."),
  ];
}

/** What keeps meaning out of the results, or out of some of them. */
async function shortfall() {
  const { meaning, problem, hint, texts, texts_embedded } = await kj("index", "status");
  if (problem && meaning !== "off") return h("p.quiet", `By words alone: ${problem}; ${hint}.`);
  const share = texts_embedded / texts;
  return (
    meaning === "embedding" && share < 0.95 && h("p.quiet", `Meaning covers ${percent(share)} of the text so far.`)
  );
}

function hit(found) {
  const context = kernel.contexts.get(found.context_id) ?? { id: found.context_id, label: found.context };
  return h(
    "article.hit",
    h(
      "a",
      { href: linkTo("context", found.context_id, { block: found.block_id, find: findIn(found) }) },
      title(found, voice(found.author), ` · ${found.kind} · ${ago(found.created_at)}`),
      h("p", { "data-kind": found.kind, dir: "auto" }, marked(found.snippet, found.highlights)),
    ),
    h(
      ".buttons",
      h("button.key.small", { onclick: () => forkAt(context, found.version) }, "Fork"),
      h("button.key.small", { onclick: () => drift(found), disabled: !kernel.contexts.size }, "Drift"),
    ),
  );
}

/** The words by which the conversation finds the match. A hit by meaning has none, so its snippet's first stand in. */
const findIn = ({ highlights, snippet }) =>
  (highlights.toSorted((a, b) => b.length - a.length)[0] ?? /[\p{L}\p{N}][\p{L}\p{N} ]{7,40}/u.exec(snippet)?.[0] ?? "")
    .split("\n")[0]
    .slice(0, 200);

const title = ({ context, archived, matched }, ...notes) =>
  h(
    "header",
    h("bdi", context),
    h("small", archived && "archived · ", notes, ` · by ${matched.replace("both", "words and meaning")}`),
  );

function marked(snippet, highlights) {
  if (!highlights.length) return visible(snippet);
  const escaped = highlights
    .toSorted((a, b) => b.length - a.length)
    .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return snippet
    .split(new RegExp(`(${escaped.join("|")})`))
    .map((part, place) => (place % 2 ? h("mark.found", visible(part)) : visible(part)));
}

function drift(found) {
  const targets = [...kernel.contexts.values()]
    .filter(({ id, state }) => id !== found.context_id && state !== "archived")
    .sort(latestFirst);
  openForm({
    title: `Drift from ${found.context}`,
    fields: [
      choiceField(
        "To",
        "target",
        targets.map(({ id, label }) => [id, label]),
      ),
      ...(kernel.beyond > HORIZON ? [textField("Or to an older context, by its label", "other")] : []),
      field("Text, or empty for a model's summary", h("textarea", { name: "text", rows: 5 }, found.snippet)),
    ],
    verb: "Send",
    async submit({ target: chosen = "", other, text }) {
      const target = other || chosen;
      const sent = await kj(
        "drift",
        "push",
        ...(text ? [] : ["--summarize"]),
        "--",
        found.context_id,
        target,
        ...(text ? [text] : []),
      );
      notify(`Sent to ${sent.target}`, { offer: ["Open", () => go("context", target)] });
    },
  });
}

async function likenesses(id) {
  const [own, found] = await Promise.all([kj("context", "info", "--", id), kj("context", "similar", "--", id)]);
  const like = (other) =>
    h(
      "article.hit",
      h(
        "a",
        { href: linkTo("context", other.context_id) },
        title(other, percent(other.score)),
        h("p", { dir: "auto" }, visible(other.gist)),
      ),
    );
  return [
    h("h2.legend", "Like ", h("bdi", own.label)),
    found.map(like),
    !found.length && h("p.quiet", "No other context is like it."),
  ];
}
