// A block in a few words.

import { oneLine } from "../page/format.js";

const LENGTH = 230;
// Markdown's emphasis, link targets and table rules.
const MARKS = /[`*[]|\](\([^)]*\)?)?|:?--+:?(?= *\|)/g;
// The shell obeys each of these.
const WORKDIR_NAMES = ["workdir", "cwd", "working_directory", "dir_path", "directory"];

/** A tool call's arguments. A model may have written anything, so what is not an object counts as none. */
export function inputOf(call) {
  try {
    const input = JSON.parse(call.content);
    return input?.constructor === Object ? input : {};
  } catch {
    return {};
  }
}

/** The argument that says most about a call. */
export function subjectOf(call) {
  const { command, pattern, path, url, question } = inputOf(call);
  return [command, pattern, path, url, question].find((value) => typeof value === "string") ?? call.content;
}

/** The folder that a command or a search was told to work in, as "in src", or else nothing. */
export function placeOf(call) {
  const input = inputOf(call);
  const names = call.detail?.tool === "shell" ? WORKDIR_NAMES : typeof input.pattern === "string" ? ["path"] : [];
  const folder = names.map((name) => input[name]).find((value) => value && typeof value === "string");
  return folder ? `in ${oneLine(folder, 80)}` : "";
}

export function gist(block) {
  if (block.kind === "tool_call")
    return `${block.detail?.tool} ${oneLine(subjectOf(block), 80)} ${placeOf(block)}`.trimEnd();
  const isStreaming = block.status === "running";
  const words = (isStreaming ? block.content.slice(-2000) : block.content.slice(0, 2000))
    .replace(/```[^]*?```/g, "…")
    .replace(MARKS, "")
    .replace(/[\s#|]+/g, " ");
  return isStreaming && words.length > LENGTH ? words.slice(-LENGTH).replace(/^\S*/, "…") : oneLine(words, LENGTH);
}
