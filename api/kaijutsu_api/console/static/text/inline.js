// Markdown within a line: code, emphasis and links. HTML stays text, and an image becomes a link to itself.

import { h } from "../page/dom.js";
import { isCjk, withoutSentence } from "./cjk.js";

const TOKEN = new RegExp(
  [
    /\\[!-/:-@[-`{-~\n]/,
    /`+|\*+|_+|~~|!?\[/,
    /\](?:\( *(?<target><[^<>\n]{0,2000}>|(?:[^\s()]|\([^\s()]{0,200}\)){0,2000})(?: +"[^"\n]{0,200}")? *\))?/,
    /<(?<bracketed>(?:https?|mailto):[^\s<>]{1,2000})>/,
    /\bhttps?:\/\/(?:[^\s<>()[\]`]|\([^\s()]{0,200}\)){0,2000}(?:[^\s<>()[\]`.,;:!?'"*_~]|\([^\s()]{0,200}\))/,
    /&(?:#\d{1,6}|#x[\da-f]{1,5}|amp|lt|gt|quot|apos|nbsp);/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gi",
);
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" };
// Bounds both the time to match marks and the depth of what they make.
const MOST_OPEN = 24;

export function inline(text) {
  const line = new Line();
  const unclosed = new Set();
  const tokens = new RegExp(TOKEN);
  let done = 0;
  for (let match; (match = tokens.exec(text)); done = tokens.lastIndex) {
    const [token] = match;
    line.add(text.slice(done, match.index));
    if (token[0] === "\\") line.add(token[1]);
    else if (token[0] === "&") line.add(entity(token.slice(1, -1).toLowerCase()));
    else if (token[0] === "]") line.closeLink(token, match.groups.target);
    else if (token.endsWith("[")) line.open(token);
    else if ("*_~".includes(token[0]))
      line.emphasise(token, letterBefore(text, match.index), letterAt(text, tokens.lastIndex));
    else if (token[0] === "<") line.add(link(match.groups.bracketed, [match.groups.bracketed]));
    else if (token[0] !== "`") {
      const address = withoutSentence(token);
      line.add(link(address, [address]));
      tokens.lastIndex = match.index + address.length;
    } else {
      const end = unclosed.has(token) ? -1 : findRun(text, token, tokens.lastIndex);
      if (end < 0) unclosed.add(token);
      line.add(end < 0 ? token : codeSpan(text.slice(tokens.lastIndex, end)));
      if (end >= 0) tokens.lastIndex = end + token.length;
    }
  }
  line.add(text.slice(done));
  return line.parts;
}

/** The parts so far, among which some marks still wait for their other halves. */
class Line {
  parts = [];
  #waiting = [];

  add(part) {
    this.parts.push(part);
  }

  open(mark) {
    if (this.#waiting.length < MOST_OPEN) this.#waiting.push(this.parts.length);
    this.add(mark);
  }

  closeLink(token, target) {
    const start = this.#waiting.findLast((place) => this.parts[place].endsWith("["));
    if (start === undefined || target === undefined) {
      this.#waiting = this.#waiting.filter((place) => place !== start);
      return this.add(token);
    }
    const label = this.#takeAfter(start);
    const isImage = this.#waiting.pop() === start && this.parts.pop() === "![";
    this.add(link(target.replace(/^<|>$/g, ""), isImage ? ["image: ", ...label] : label));
  }

  emphasise(run, before, after) {
    const isInWord = run[0] === "_" && isLetter(before) && isLetter(after);
    const isUnspaced = run[0] !== "_" && (isCjk(before) || isCjk(after));
    const leans = (inner, outer) =>
      !isInWord && /\S/.test(inner) && (isLetter(inner) || !isLetter(outer) || isUnspaced);
    while (run && leans(before, after)) {
      const start = this.#waiting.findLast((place) => this.parts[place][0] === run[0]);
      if (start === undefined) break;
      const used = Math.min(2, run.length, this.parts[start].length);
      const wrapped = h(run[0] === "~" ? "s" : used === 2 ? "strong" : "em", this.#takeAfter(start));
      this.parts[start] = this.parts[start].slice(used);
      if (!this.parts[start]) this.#waiting.pop();
      this.add(wrapped);
      run = run.slice(used);
    }
    if (run && leans(after, before)) this.open(run);
    else this.add(run);
  }

  #takeAfter(start) {
    this.#waiting = this.#waiting.filter((place) => place <= start);
    return this.parts.splice(start + 1);
  }
}

const letterBefore = (text, at) => [...text.slice(Math.max(0, at - 2), at)].at(-1) ?? " ";
const letterAt = (text, at) => [...text.slice(at, at + 2)][0] ?? " ";
const isLetter = (character) => /[^\s\p{P}\p{S}]/u.test(character);

function findRun(text, run, from) {
  const runs = /`+/g;
  runs.lastIndex = from;
  for (let match; (match = runs.exec(text));) if (match[0] === run) return match.index;
  return -1;
}

function codeSpan(code) {
  const flat = code.replaceAll("\n", " ");
  return h("code", flat.startsWith(" ") && flat.endsWith(" ") && flat.trim() ? flat.slice(1, -1) : flat);
}

const entity = (name) => ENTITIES[name] ?? String.fromCodePoint(Number(name.replace("#", "0")) || 0xfffd);

/** Only the web and mail are linked. Any other target, such as a file's path, is shown on hover. */
function link(target, label) {
  const plain = label.map((part) => (part.nodeName === "A" ? part.textContent : part));
  if (!/^(https?:\/\/|mailto:)/i.test(target)) return h("span.unlinked", { title: target }, plain);
  return h("a", { href: target, title: target, target: "_blank", rel: "noopener noreferrer" }, plain);
}
