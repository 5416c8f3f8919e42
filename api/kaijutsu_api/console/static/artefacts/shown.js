// How each kind of file is drawn. Nothing in one can run: SVG is only ever an image, and HTML is in a sandbox.

import { get } from "../kernel/api.js";
import { h, Island, island, patch } from "../page/dom.js";
import { visible } from "../page/format.js";
import { problem } from "../page/notices.js";
import { code } from "../text/code.js";
import { markdown } from "../text/markdown.js";
import { editionOf, endingOf, fileUrl } from "./files.js";
import { player } from "./player.js";

/** @typedef {import("./files.js").Made} Made */
/** @typedef {{ is_cut: boolean, text: string | null, rows: string[][] | null }} Start */

const READ_AS_TEXT = ["md", "markdown", "txt", "rst", "ipynb", "csv", "tsv", "jsonl", "ndjson"];
// How Markdown draws an image, which it never loads.
const IMAGE = "image: ";

/** @param {Made | undefined} file */
const ifThere = (file) => (file && (file.state !== "deleted" || file.hash) ? file : undefined);

/**
 * talk.vtt and talk.chapters.vtt go with talk.mp4.
 * @param {Made} file
 * @param {Map<string, Made>} byPath
 */
export function sidecarsOf(file, byPath) {
  if (!["video", "audio"].includes(file.kind)) return {};
  const stem = file.path.replace(/\.[^.]+$/, "");
  return { captions: ifThere(byPath.get(`${stem}.vtt`)), chapters: ifThere(byPath.get(`${stem}.chapters.vtt`)) };
}

/**
 * @param {string} context
 * @param {Made} file
 * @param {Map<string, Made>} byPath All that the context made.
 */
export function shown(context, file, byPath) {
  const [src, ending] = [fileUrl(context, file), endingOf(file.path)];
  const undrawn = !["model", "code", "other"].includes(file.kind) && h("small.cut", "It is not drawn here. Save it to open it.");
  if (/^(gz|bz2|xz|zst)$/.test(ending)) return undrawn;
  if (file.kind === "video" || file.kind === "audio") {
    const { captions, chapters } = sidecarsOf(file, byPath);
    return player({
      kind: file.kind,
      src,
      captions: captions && fileUrl(context, captions),
      chapters: chapters && fileUrl(context, chapters),
    });
  }
  if (file.kind === "chart") return picture(src, file.path);
  if (ending === "html" || ending === "htm") {
    return [
      h("iframe", { sandbox: true, src, title: file.path, loading: "lazy" }),
      h("small.cut", "Its scripts do not run here, and it loads no other file."),
    ];
  }
  return file.kind !== "code" && READ_AS_TEXT.includes(ending) ? preview({ context, file, byPath }) : undrawn;
}

/**
 * @param {string} src
 * @param {string} alt
 */
const picture = (src, alt) =>
  h("a.drawn", { href: src, target: "_blank", rel: "noopener" }, h("img", { src, alt, loading: "lazy" }));

class Preview extends Island {
  /** @type {{ context: string, file: Made, byPath: Map<string, Made> }} */
  // @ts-expect-error `island` sets it before the first `draw`.
  value;
  #edition = "";
  /** @type {Start | null} */
  #start = null;
  /** @type {unknown} */
  #failure = null;

  draw() {
    if (this.#edition !== editionOf(this.value.file)) this.#read();
    const start = this.#start;
    if (this.#failure) patch(this, problem(this.#failure));
    else if (start) {
      const cut = start.rows ? "These are its first rows." : "This is its start. Save it for the rest.";
      patch(this, start.rows ? table(start.rows) : this.#text(start.text ?? ""), start.is_cut && h("small.cut", cut));
    }
  }

  async #read() {
    const { context, file } = this.value;
    const edition = (this.#edition = editionOf(file));
    const [outcome] = await Promise.allSettled([get(`/v1/console/artefacts/${context}/preview`, { path: file.path })]);
    if (edition !== this.#edition) return;
    [this.#start, this.#failure] = outcome.status === "fulfilled" ? [outcome.value, null] : [null, outcome.reason];
    this.draw();
    // It is read again at the next drawing, such as when the kernel is back.
    if (outcome.status === "rejected" && outcome.reason.isPassing) this.#edition = "";
  }

  /** @param {string} text */
  #text(text) {
    const { context, file, byPath } = this.value;
    if (!endingOf(file.path).startsWith("m")) return h("pre.page", visible(text));
    const prose = h(".prose.page", markdown(text, code));
    for (const mention of prose.querySelectorAll("span.unlinked")) {
      const target = beside(file.full_path, mention.title);
      const image = mention.textContent.startsWith(IMAGE) && ifThere([...byPath.values()].find((made) => made.full_path === target));
      if (image && image.kind === "chart")
        mention.replaceWith(picture(fileUrl(context, image), mention.textContent.slice(IMAGE.length)));
    }
    return prose;
  }
}

const preview = island("kj-preview", Preview);

/**
 * The path that a link in a file leads to.
 * @param {string} path
 * @param {string} link
 */
function beside(path, link) {
  // Unlike decodeURIComponent, this forgives a stray percent sign.
  const target = new URLSearchParams(`to=${link.replace(/[+&]/g, encodeURIComponent)}`).get("to") ?? "";
  const parts = target.startsWith("/") ? [] : path.split("/").slice(0, -1);
  for (const part of target.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** @param {string[][]} rows */
function table([columns = [], ...rows]) {
  const row = (/** @type {string} */ tag, /** @type {string[]} */ cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, visible(cell))),
    );
  const body = rows.map((cells) => row("td", cells));
  return h(".rows", { tabindex: 0 }, h("table", h("thead", row("th", columns)), h("tbody", body)));
}
