// #/artefacts/CONTEXT is what a context made, drawn as it appears. #/artefacts is every file that was promoted.

import { shown, sidecarsOf } from "../artefacts/shown.js";
import { fileUrl, sizeOf } from "../artefacts/files.js";
import { askToPromote, promotedCard } from "../artefacts/promoted.js";
import { withNotices } from "../kernel/aloud.js";
import { kj } from "../kernel/api.js";
import { isLive, kernel, reload } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { ago, moment, visible } from "../page/format.js";
import { every } from "../page/pace.js";
import { linkTo } from "../page/route.js";
import { notYetRead } from "../parts/unknown.js";

/** @typedef {import("../artefacts/files.js").Made} Made */
/** @typedef {import("../artefacts/promoted.js").Promoted} Promoted */

const KINDS = {
  video: "Videos",
  report: "Reports",
  chart: "Charts",
  table: "Tables",
  audio: "Audio",
  model: "Models",
  code: "Code",
  other: "Other files",
};
const PAGE = 12;
// A file that a running command writes is no event of the feed.
const REFRESH_MS = 3000;

/**
 * @param {HTMLElement} root
 * @param {{ id: string, signal: AbortSignal }} place
 */
export async function mount(root, { id, signal }) {
  root.append(notYetRead());
  if (!id) return void reload(async () => patch(root, everyPromoted(await kj("artefact", "versions"))), signal);

  const context = await kj("context", "info", "--", id);
  /** @type {Record<string, number>} */
  const most = {};
  /** @type {[Made[], string[], Promoted[]]} */
  let [made, gaps, promoted] = [[], [], []];

  const refresh = reload(async () => {
    const listing = withNotices(["artefact", "list", context.id]);
    [{ result: made, notices: gaps }, promoted] = await Promise.all([listing, kj("artefact", "versions")]);
    draw();
  }, signal);
  every(REFRESH_MS, () => isLive(kernel.contexts.get(context.id) ?? context) && refresh(), signal);

  function draw() {
    const byPath = new Map(made.map((file) => [file.path, file]));
    const sidecars = new Set(made.flatMap((file) => Object.values(sidecarsOf(file, byPath))));
    const own = promoted.filter((version) => version.context_id === context.id);
    const sections = Object.entries(KINDS).map(([kind, title]) => {
      const files = made.filter((file) => file.kind === kind && !sidecars.has(file));
      files.sort((a, b) => Date.parse(b.made_at) - Date.parse(a.made_at));
      const limit = most[kind] ?? PAGE;
      function showMore() {
        most[kind] = limit * 3;
        draw();
      }
      return (
        files.length > 0 &&
        h(
          "section",
          { key: kind, "data-kind": kind, "aria-label": title },
          h("h2.legend", title),
          h(
            ".files",
            files.slice(0, limit).map((file) => card(context, file, byPath, own, refresh)),
          ),
          files.length > limit && h("button.key", { onclick: showMore }, `${files.length - limit} more`),
        )
      );
    });
    patch(
      root,
      h(
        "header",
        { key: "head" },
        h("h1.grows", "Made by ", h("a", { href: linkTo("context", context.id) }, h("bdi", context.label))),
        h("a.key.small", { href: linkTo("artefacts") }, "Promoted"),
      ),
      gaps.map((gap) => h("p.gap", { key: gap, role: "status" }, visible(gap))),
      made.length ? sections : h("p.quiet", "It has made no files yet. They appear here as it does."),
    );
  }
}

/**
 * @param {{ id: string, label: string }} context
 * @param {Made} file
 * @param {Map<string, Made>} byPath
 * @param {Promoted[]} promoted
 * @param {() => unknown} refresh
 */
function card(context, file, byPath, promoted, refresh) {
  const kept = promoted.filter(({ path }) => path === file.path);
  const promote = () => askToPromote(context.id, file, kept[0]?.name ?? "", refresh);
  const isThere = file.state !== "deleted" || Boolean(file.hash);
  const since = `${file.state} since${file.changed_by ? `, by ${file.changed_by}` : ""}`;
  const facts = [
    file.size !== null && sizeOf(file.size),
    ago(file.made_at),
    file.made_by !== context.label && `by ${file.made_by}`,
    file.is_unsure && "author unsure",
    ...kept.map(({ name, version }) => `kept as ${name}@${version}`),
  ];
  return h(
    "article.artefact",
    { key: file.path, "data-state": file.state, "aria-label": file.path },
    h(
      "header",
      h(
        ".named",
        h("h3", h("bdi", visible(file.path))),
        h("small", { title: moment(file.made_at) }, facts.filter(Boolean).join(" · ")),
        file.state !== "present" && h("small.since", since, file.hash && "; this is the copy that was saved"),
      ),
      isThere && h("button.key.small", { onclick: promote }, "Promote"),
      isThere && h("a.key.small", { href: fileUrl(context.id, file), download: file.path.split("/").at(-1) }, "Save"),
    ),
    isThere && shown(context.id, file, byPath),
  );
}

/** @param {Promoted[]} versions */
function everyPromoted(versions) {
  const command = h("code", "kj artefact promote CONTEXT PATH --name NAME");
  return [
    h("header", h("h1", "Promoted")),
    versions.length ? versions.map(promotedCard) : h("p.quiet", "Nothing is promoted. ", command, " keeps a file."),
  ];
}
