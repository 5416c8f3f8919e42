// What can be done to one block.

import { kj } from "../kernel/api.js";
import { forkContext } from "../parts/context.js";

export const toggleExcluded = (context, block) =>
  kj("block", block.excluded ? "include" : "exclude", context.id, block.id);

/** `place` counts blocks as they stood at `version`, so the fork is of that version too. */
export function forkAfter(context, { block, place }, version) {
  forkContext(context, `The child has everything up to and including block ${block.id}.`, [
    `--at=${version}`,
    `--include=:${place + 1}`,
  ]);
}
