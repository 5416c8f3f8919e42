// A review: the diff in reading order with its notes beside it. Choosing lines starts a chat about them in a fork.

import { flags, kj } from "../kernel/api.js";
import { reload } from "../kernel/state.js";
import { copyButton } from "../page/copy.js";
import { field, openForm } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { ago, plural, visible } from "../page/format.js";
import { linkTo } from "../page/route.js";
import { writeIn } from "../parts/context.js";
import { table } from "../parts/figures.js";
import { markdown } from "../text/markdown.js";
import { code } from "../text/code.js";

const GRADES = [null, "nit", "minor", "worth fixing", "serious", "blocker"];
// In lines. A long file starts folded unless it has a note, and so does any that would make too long a page.
const [LONG_FILE, LONG_PAGE] = [600, 6000];
// On a narrow screen, a note on many lines comes after this many of them.
const LINES_ABOVE_NOTE = 6;
const COLUMN = { old: 0, new: 1 };

export async function mount(root, { id, signal }) {
  if (!id) return patch(root, await listing());
  const [outline, opening, files] = [h("nav", { "aria-label": "Reading order" }), h("header"), h(".files")];
  const chooser = h(".chooser");
  root.append(outline, h("main", opening, files, chooser));
  let drawn;

  function draw(brief) {
    patch(opening, summary(brief));
    // Drawing afresh loses the lines that were chosen, so it waits for something new to show.
    const state = JSON.stringify(brief.notes);
    if (state === drawn) return;
    drawn = state;
    const notes = Map.groupBy(brief.notes, (note) => note.path);
    const choose = choosing(chooser, brief.review);
    const every = brief.themes.flatMap((theme) => theme.files);
    const open = unfolded(every, notes);
    const sections = new Map(
      every.map((file) => [file, fileSection(file, notes.get(file.path) ?? [], open.has(file), choose)]),
    );
    const entry = (file) =>
      h(
        "button",
        { onclick: () => Object.assign(sections.get(file), { open: true }).scrollIntoView(), title: file.path },
        h("bdi.grows", visible(file.path.split("/").at(-1))),
        worst(notes.get(file.path)),
      );
    const each = (draw) => brief.themes.flatMap((theme, n) => [heading(theme, n), ...theme.files.map(draw)]);
    outline.replaceChildren(...each(entry));
    files.replaceChildren(...each((file) => sections.get(file)));
  }

  let brief = await kj("review", "show", "--", id);
  draw(brief);
  reload(async () => {
    if (brief.parts.some((turn) => !turn.ended_at)) draw((brief = await kj("review", "show", "--", id)));
  }, signal);
}

/** The files with the gravest notes have the first claim on the page. */
function unfolded(files, notes) {
  const claim = ({ path }) => (notes.has(path) ? 1 + gravest(notes.get(path)) : 0);
  let lines = 0;
  const fits = (file) => {
    const size = file.hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0);
    const isOpen = (notes.has(file.path) || size <= LONG_FILE) && lines < LONG_PAGE;
    if (isOpen) lines += size;
    return isOpen;
  };
  return new Set(files.toSorted((a, b) => claim(b) - claim(a)).filter(fits));
}

async function listing() {
  const reviews = await kj("review", "list");
  const columns = [
    ["review", (made) => h("a", { href: linkTo("review", made.context_id) }, h("bdi", made.context))],
    ["of", (made) => visible(made.title)],
    ["made", (made) => ago(made.created_at), ".right"],
  ];
  return h("main", reviews.length ? table(columns, reviews) : h("p.quiet", "There are none. kj review makes one."));
}

const heading = ({ layer, folder }, n) => h("h2.legend", `${n + 1} ${layer}`, folder && h("small", visible(folder)));
const grade = (severity, label = "") => h("b.grade", { "data-severity": severity }, `S${severity}${label}`);

const gravest = (notes) => Math.max(0, ...notes.map((note) => note.severity ?? 0));
const worst = (notes = []) => gravest(notes) > 0 && grade(gravest(notes));

function summary({ review, themes, parts, notes, warnings, summary: said }) {
  const counted = [5, 4, 3, 2, 1].map((n) => [n, notes.filter((note) => note.severity === n).length]);
  return [
    h("h1", visible(review.title)),
    h(
      "p.tally",
      h("span", plural(themes.flatMap((theme) => theme.files).length, "file")),
      counted.map(([severity, count]) => count > 0 && grade(severity, ` × ${count}`)),
      parts.some((turn) => !turn.ended_at) && [h("i.lamp", { "data-state": "running" }), "A model is reading it"],
      !parts.length && h("span", "No model was asked"),
      h("a", { href: linkTo("context", review.context_id) }, review.context),
      h("small", "To ask about some lines, press the first one's number, then the last's with Shift or a finger."),
    ),
    parts.filter((turn) => turn.ended_at && turn.state !== "completed").map(unfinished),
    said && h(".prose", markdown(said, code)),
    warnings.length > 0 &&
      h(
        "details",
        h("summary", plural(warnings.length, "warning")),
        warnings.map((warning) => h("p.dim", visible(warning))),
      ),
  ];
}

const unfinished = ({ context, context_id, state, error, hint }) =>
  h(
    "p.problem",
    { role: "alert" },
    "This review is not whole, so a file with no notes may not have been read. The model's turn in ",
    h("a", { href: linkTo("context", context_id) }, h("bdi", context)),
    state === "failed" ? [" failed: ", visible(error ?? "")] : ` was ${state}.`,
    hint && h("small", hint),
  );

function card({ severity, side, line, end_line, text }) {
  const place = line && `${side} ${line}${end_line > line ? `–${end_line}` : ""}`;
  return h(
    ".note",
    { "data-severity": severity ?? 0 },
    h("p", severity ? grade(severity, ` ${GRADES[severity]}`) : h("span.legend", "note"), h("small", place)),
    h(".prose", markdown(text, code)),
  );
}

function fileSection(file, notes, isOpen, choose) {
  const facts = [
    file.old_path ? `${file.status} from ${file.old_path}` : file.status,
    file.is_binary && "binary",
    file.new_mode && `mode ${file.new_mode}`,
    file.hunks.length > 0 && `+${file.added} −${file.removed}`,
    notes.length > 0 && plural(notes.length, "note"),
  ];
  const whole = notes.filter((note) => !note.line);
  function fill() {
    if (!section.open || section.children.length > 1) return;
    if (whole.length) section.append(h(".whole", whole.map(card)));
    section.append(...file.hunks.flatMap((hunk) => hunkOf(file, hunk, notes, choose)));
  }
  const section = h(
    "details.file",
    { open: isOpen, ontoggle: fill },
    h(
      "summary",
      h("code", visible(file.path.replaceAll("\n", "\\n"))),
      h("small", visible(facts.filter(Boolean).join(" · "))),
      worst(notes),
      file.hunks.length > 0 && copyButton(`Copy the diff of ${file.path}`, () => patchOf(file)),
    ),
  );
  fill();
  return section;
}

function patchOf({ path, old_path, status, hunks }) {
  const named = (name) => (/["\\\n\t]/.test(name) ? JSON.stringify(name) : name);
  const line = ([before, after, text, endsBare]) =>
    `${before === null ? "+" : after === null ? "-" : " "}${text}${endsBare ? "\n\\ No newline at end of file" : ""}`;
  return [
    `--- ${status === "added" ? "/dev/null" : named(`a/${old_path ?? path}`)}`,
    `+++ ${status === "deleted" ? "/dev/null" : named(`b/${path}`)}`,
    ...hunks.flatMap(({ header, lines }) => [header, ...lines.map(line)]),
    "",
  ].join("\n");
}

/** Cut where each note begins. The note stands level with its first line, or on a narrow screen just under its lines. */
function hunkOf(file, { header, lines }, notes, choose) {
  const at = (side, number) => (number ? lines.findIndex((line) => line[COLUMN[side]] === number) : -1);
  const spans = notes
    .map((note) => ({ note, first: at(note.side, note.line), last: at(note.side, note.end_line) }))
    .filter(({ first }) => first >= 0);
  const rows = lines.map(([before, after, text, endsBare], n) => {
    const onclick = (event) => choose(file, lines, rows, n, event.shiftKey || event.pointerType === "touch");
    const isNoted = spans.some(({ first, last }) => first <= n && n <= last);
    return h(
      before === null ? ".added" : after === null ? ".removed" : ".same",
      { class: { noted: isNoted } },
      h(
        "button",
        { onclick, "aria-label": after ? `New line ${after}` : `Old line ${before}` },
        h("i", before),
        h("i", after),
      ),
      h(
        "span",
        before === null ? "+" : after === null ? "-" : " ",
        visible(text),
        endsBare && h("small", " no newline at end"),
      ),
    );
  });
  const cuts = [...new Set([0, ...spans.map(({ first }) => first)])].sort((a, b) => a - b);
  return cuts.map((cut, n) => {
    const [own, end] = [spans.filter(({ first }) => first === cut), cuts[n + 1] ?? rows.length];
    const under = Math.min(end, cut + LINES_ABOVE_NOTE, Math.max(cut, ...own.map(({ last }) => last)) + 1);
    return h(
      ".stretch",
      h(".diff", n === 0 && h(".hunk", h("span", visible(header))), rows.slice(cut, under)),
      h(
        "aside",
        own.map(({ note }) => card(note)),
      ),
      h(".diff", rows.slice(under, end)),
    );
  });
}

/** From one line to another, by the numbers of one side if both have them. */
function placeOf(...ends) {
  const shared = ["new", "old"].find((side) => ends.every((line) => line[COLUMN[side]]));
  const sides = ends.map((line) => shared ?? (line[COLUMN.new] ? "new" : "old"));
  const [first, last] = ends.map((line, n) => line[COLUMN[sides[n]]]);
  if (!shared) return { sides, range: `${first}-${last}`, words: `${sides[0]} ${first} to ${sides[1]} ${last}` };
  const range = first === last ? first : `${first}-${last}`;
  return { sides, range, words: `${shared} ${first === last ? "line" : "lines"} ${range}` };
}

/** Returns what a press on a line's number calls. A choice stays within one hunk. */
function choosing(bar, review) {
  let [anchor, marked] = [null, []];
  function clear() {
    for (const row of marked) row.classList.remove("picked");
    anchor = null;
    patch(bar);
  }
  clear();
  return (file, lines, rows, n, extend) => {
    const kept = extend && anchor?.rows === rows ? anchor : { rows, n };
    clear();
    anchor = kept;
    const [from, to] = [Math.min(anchor.n, n), Math.max(anchor.n, n) + 1];
    marked = rows.slice(from, to);
    for (const row of marked) row.classList.add("picked");
    const { sides, range, words } = placeOf(lines[from], lines[to - 1]);
    const title = `${file.path}, ${words}`;
    async function submit({ question }) {
      const given = flags({ side: sides[0], "end-side": sides[1], prompt: question });
      writeIn(await kj("review", "ask", ...given, "--", review.context_id, file.path, range));
    }
    const fields = [field("Question", h("textarea", { name: "question", required: true, rows: 4, autofocus: true }))];
    const ask = () => openForm({ title, note: "The chat is a fork of the review.", fields, verb: "Ask", submit });
    patch(
      bar,
      h("code.grows", visible(title)),
      h("button.key", { onclick: clear }, "Clear"),
      h("button.key.primary", { onclick: ask }, "Ask about this"),
    );
  };
}
