// A person's draft in one context. It lives in the kernel, and in this browser only until the kernel has it.

import { get, post, put } from "./api.js";
import { kernel } from "./state.js";

const CHANGED_ELSEWHERE = "KJA05";
// A browser stores only a few megabytes for a site.
const LONGEST_SHELVED = 500_000;

export class Draft {
  #saved = { content: "" };
  // What was typed since, if anything.
  #unsaved;
  #queue = Promise.resolve();
  // A send that got no answer. Repeating it under the same key cannot send it twice.
  #doubtful = null;

  /** `onrival(text)` is given what another seat had saved, when this one's text is about to replace it. */
  constructor(contextId, onrival) {
    this.path = `/v1/contexts/${contextId}/draft`;
    this.shelf = `draft ${kernel.me.id} ${contextId}`;
    this.onrival = onrival;
    this.#unsaved = localStorage.getItem(this.shelf);
  }

  get text() {
    return this.#unsaved ?? this.#saved.content;
  }

  /** Null says that the kernel's copy is up to date. */
  set text(text) {
    this.#unsaved = text;
    if (text === null || text.length > LONGEST_SHELVED) localStorage.removeItem(this.shelf);
    else localStorage.setItem(this.shelf, text);
  }

  /** Saves what was typed here, or else takes up what was typed elsewhere. */
  sync() {
    return this.#inTurn(async () => {
      const content = this.#unsaved;
      if (content === null) {
        const theirs = await get(this.path);
        if (this.#unsaved === null) this.#saved = theirs;
      } else if (content !== this.#doubtful?.typed) {
        this.#saved = await this.#overAnyRival(content, (expect) => put(this.path, { content, expect }));
        if (this.text === content) this.text = null;
      }
    });
  }

  /**
   * Prompts the model, or with `drive` false only says it. What was typed meanwhile stays.
   * `expand` gives the prompt for a text that starts with a slash.
   */
  async send(drive, attachments, expand) {
    const content = this.text;
    const prompt = drive && content.startsWith("/") ? await expand(content) : content;
    const attempt = async (expect) => {
      if (this.#doubtful?.typed !== content)
        this.#doubtful = { key: freshKey(), typed: content, body: { content: prompt, expect, drive, attachments } };
      const { key, body } = this.#doubtful;
      const sent = await post(`${this.path}/send`, body, { "idempotency-key": key }).catch((error) => {
        if (!error.isPassing) this.#doubtful = null;
        throw error;
      });
      this.#doubtful = null;
      return sent.draft;
    };
    return this.#inTurn(async () => {
      const emptied = await this.#overAnyRival(content, attempt);
      const rest = this.text.startsWith(content) ? this.text.slice(content.length) : this.text;
      this.#saved = emptied;
      this.text = rest || null;
    });
  }

  async #overAnyRival(content, write) {
    try {
      return await write(this.#saved.version ?? 0);
    } catch (error) {
      if (error.code !== CHANGED_ELSEWHERE) throw error;
      const theirs = await get(this.path);
      if (!content.includes(theirs.content)) this.onrival(theirs.content);
      return write(theirs.version);
    }
  }

  #inTurn(work) {
    return (this.#queue = this.#queue.then(work, work));
  }
}

const freshKey = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");
