// One context's blocks: a snapshot, then every change after it.

import { get, kj } from "./api.js";
import { follow } from "./socket.js";

// The newest page is small, so that the end of a long context is on the screen before the rest has been read.
const [FIRST_PAGE, PAGE] = [100, 10_000];
// Ahead of a restored database, or behind the pruning.
const LOST_PLACE = [4409, 4410];

/**
 * `{ version, blocks, endings }`, now or `at` a version; all of them or the `last` few, which have no endings.
 * `onpage` sees each step on the way.
 */
export async function snapshot(id, { at = null, last = null, onpage = null }) {
  const read = (query) => get(`/v1/contexts/${id}/blocks`, { newest: true, ...(at && { at }), ...query });
  const newest = await read({ limit: last ?? (onpage ? FIRST_PAGE : PAGE) });
  const { version } = newest;
  if (last) return { version, blocks: newest.items };
  async function readAll() {
    let [blocks, cursor] = [newest.items, newest.next];
    onpage?.({ version, blocks });
    while (cursor) {
      const page = await read({ limit: PAGE, cursor });
      [blocks, cursor] = [page.items.concat(blocks), page.next];
      onpage?.({ version, blocks });
    }
    return blocks;
  }
  // Both are waited for, so that a page of a failed reading never comes after those of the next.
  const readings = [readAll(), kj("turn", "changes", id, `--at=${version}`)];
  await Promise.allSettled(readings);
  const [blocks, endings] = await Promise.all(readings);
  return { version, blocks, endings: new Map(endings.map((ending) => [ending.block, ending])) };
}

export class Follower {
  version = 0;
  /** In order. A block changes in place; the array is replaced when blocks come, go or move. */
  blocks = [];
  /** The line on its files with which a turn ended, by the block that it comes after. */
  endings = new Map();
  isWhole = false;
  /** Why the turn is waiting to try again, if it is. */
  retry = null;
  /** Goes up whenever what the model has read may have come apart from the blocks, or together with them. */
  revisions = 0;
  #byId = new Map();

  /** One that `attends` puts the person on this context's roster. */
  constructor(id, { last, attends, onchange, onrewound, signal }) {
    const take = (taken, isWhole = false) => {
      Object.assign(this, taken, { isWhole });
      this.revisions++;
      this.#byId = new Map(this.blocks.map((block) => [block.id, block]));
      onchange();
    };
    let hasPlace = false;
    follow(`/v1/contexts/${id}/feed`, {
      prepare: async () => {
        if (!hasPlace) take(await snapshot(id, { last, onpage: this.isWhole ? null : take }), true);
        hasPlace = true;
        return { after: this.version, ...(attends && { seat: "console" }) };
      },
      onmessage: ({ version, events }) => {
        this.#apply(events);
        this.version = version;
        if (events.length) onchange();
        const rewind = events.findLast(({ change, detail }) => change === "context" && detail.state === "restored");
        if (rewind?.detail.fork) onrewound?.(rewind.detail, this.#byId.get(rewind.detail.prompt));
      },
      onclose: (code) => (hasPlace &&= !LOST_PLACE.includes(code)),
      signal,
    });
  }

  #apply(events) {
    let hasMoved = false;
    for (const { change, block_id: id, text, created_at, ...fields } of events) {
      if (change === "turn") this.retry = "retry_in" in fields.detail ? fields.detail : null;
      if (change === "turn" && fields.detail.changed) {
        const last = [...this.#byId.values()].reduce((a, b) => (a?.position > b.position ? a : b), null);
        this.endings.set(last?.id, fields.detail);
      }
      if (change === "created") this.#byId.set(id, { id, content: "", created_at });
      const block = this.#byId.get(id);
      if (change === "context" || ["done", "error"].includes(block?.status)) this.revisions++;
      if (!block) continue;
      if (change === "removed") this.#byId.delete(id);
      else if (change !== "updated") block.content = change === "appended" ? block.content + text : text;
      hasMoved ||= change === "removed" || Boolean(fields.position && fields.position !== block.position);
      // A streamed append carries nothing but its text.
      Object.assign(block, fields.position ? fields : { version: fields.version });
    }
    if (hasMoved) this.blocks = [...this.#byId.values()].sort((a, b) => (a.position < b.position ? -1 : 1));
  }
}
