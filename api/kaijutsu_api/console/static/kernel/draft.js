// A person's draft in one context: its text, its files, and any send of it that got no answer.
//
// The text lives in the kernel, and in this browser only until the kernel has it. The rest lives in this browser.
// Each write names the version that it expects, so of all the tries at one message the kernel takes at most one.

import { get, post, put } from "./api.js";
import { snapshot } from "./follower.js";
import { kernel } from "./state.js";

const [UNFINISHED, CHANGED_ELSEWHERE] = ["KJA03", "KJA05"];
// A browser stores only a few megabytes for a site.
const LONGEST_SHELVED = 500_000;

/**
 * @typedef {{ id: string, name: string, hash: string | null }} Attachment It has a hash once it is uploaded.
 * @typedef {{ content: string, version: number }} Saved
 * @typedef {{ author: string, kind: string, content: string, version: number }} Block
 *
 * @typedef {object} Sending
 * @property {string} typed What was in the box.
 * @property {string} content What was sent for it.
 * @property {string[]} files The ids of its attachments.
 * @property {number} expect The draft's version.
 * @property {number} after A version of the context from before it.
 *
 * @typedef {object} Listeners
 * @property {(theirs: string) => void} onrival Another seat had saved this, and it is about to be replaced.
 * @property {() => void} onarrived A send that got no answer has turned out to have arrived.
 */

export class Draft {
  /** @type {Saved} */
  #saved = { content: "", version: 0 };
  /** @type {string | null} What was typed since, if anything. */
  #unsaved;
  /** @type {Attachment[]} */
  #attachments;
  /** @type {Sending[]} */
  #unanswered;
  // A send that is refused leaves its content as the kernel's draft, which is then no rival's.
  #offered = "";
  #arrivals = 0;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /**
   * @param {string} contextId
   * @param {Listeners} listeners
   */
  constructor(contextId, listeners) {
    this.contextId = contextId;
    this.listeners = listeners;
    this.path = `/v1/contexts/${contextId}/draft`;
    this.shelf = `draft ${kernel.me.id} ${contextId}`;
    this.#unsaved = localStorage.getItem(this.shelf);
    this.#attachments = JSON.parse(localStorage.getItem(`${this.shelf} files`) ?? "[]");
    this.#unanswered = JSON.parse(localStorage.getItem(`${this.shelf} sends`) ?? "[]");
    if (this.#unanswered.length) this.#saved.version = this.#unanswered[this.#unanswered.length - 1].expect;
  }

  /** @returns {string} */
  get text() {
    return this.#unsaved ?? this.#saved.content;
  }

  /** @param {string | null} text Null says that the kernel's copy is up to date. */
  set text(text) {
    shelve(this.shelf, (this.#unsaved = text));
  }

  get attachments() {
    return this.#attachments;
  }

  set attachments(files) {
    shelveList(`${this.shelf} files`, (this.#attachments = files));
  }

  /** Saves what was typed here, or else takes up what was typed elsewhere. */
  sync() {
    return this.#inTurn(async () => {
      const content = this.#unsaved;
      if (content === null) {
        const theirs = await get(this.path);
        if (this.#unsaved === null) this.#saved = theirs;
      } else if (!this.#unanswered.some(({ typed }) => typed === content)) {
        const isSaved = await this.#write(content, (expect) => put(this.path, { content, expect }));
        if (isSaved && this.text === content) this.text = null;
      }
    });
  }

  /**
   * Prompts the model, or only says it. What was typed or attached meanwhile stays.
   * @param {{ typed: string, content: string, drive: boolean, after: number }} message
   */
  send({ typed, content, drive, after }) {
    const [files, attachments] = [this.attachments.map(({ id }) => id), this.attachments.map(({ hash }) => hash)];
    /** @param {number} expect */
    const attempt = async (expect) => {
      const others = this.#unanswered;
      this.#offered = content;
      this.#keep([...others, { typed, content, files, expect, after }]);
      try {
        return (await post(`${this.path}/send`, { content, expect, drive, attachments })).draft;
      } catch (/** @type {any} */ error) {
        if (!error.isPassing) this.#keep(others);
        throw error;
      }
    };
    const arrivals = this.#arrivals;
    return this.#inTurn(async () => {
      // The feed settled it while this waited for its turn.
      if (this.#arrivals !== arrivals) return;
      this.text = this.#unsaved ?? this.#saved.content;
      if (await this.#write(typed, attempt)) this.#takeOut({ typed, files });
    });
  }

  /**
   * Looks among the context's blocks for a send that got no answer.
   * @param {Block[]} blocks
   */
  async hear(blocks) {
    if (!this.#foundIn(blocks)) return;
    await this.#inTurn(async () => this.#foundIn(blocks) && this.#settle(await get(this.path), blocks));
  }

  /** @param {Block[]} blocks */
  #foundIn(blocks) {
    return this.#unanswered.findLast(({ content, after }) =>
      blocks.some((block) => block.version > after && block.author === kernel.me.name && block.content === content),
    );
  }

  /**
   * The same words may have been sent just before, so the kernel's draft must have moved on too.
   * @param {Saved} theirs
   * @param {Block[]} blocks
   */
  #settle(theirs, blocks) {
    const arrived = this.#foundIn(blocks);
    if (!arrived || theirs.version <= arrived.expect) return false;
    this.#keep([]);
    this.#arrivals++;
    this.#saved = theirs;
    this.#takeOut(arrived);
    this.listeners.onarrived();
    return true;
  }

  /** @param {{ typed: string, files: string[] }} sent */
  #takeOut({ typed, files }) {
    const text = this.#unsaved ?? "";
    this.text = (text.startsWith(typed) ? text.slice(typed.length) : text) || null;
    this.attachments = this.attachments.filter(({ id }) => !files.includes(id));
  }

  /**
   * Writes over any rival's draft. False if it was not done, because an earlier send had arrived after all.
   * @param {string} typed
   * @param {(expect: number) => Promise<Saved>} attempt
   */
  async #write(typed, attempt) {
    try {
      this.#saved = await attempt(this.#saved.version);
    } catch (/** @type {any} */ error) {
      if (![CHANGED_ELSEWHERE, UNFINISHED].includes(error.code)) throw error;
      const theirs = await get(this.path);
      const { blocks } = this.#unanswered.length ? await snapshot(this.contextId, {}) : { blocks: [] };
      if (this.#settle(theirs, blocks)) return false;
      const ours = [typed, this.#offered, ...this.#unanswered.map(({ content }) => content)];
      if (!ours.some((text) => text.includes(theirs.content))) this.listeners.onrival(theirs.content);
      this.#saved = await attempt(theirs.version);
    }
    this.#keep(this.#unanswered.filter(({ expect }) => expect >= this.#saved.version));
    return true;
  }

  /** @param {Sending[]} unanswered */
  #keep(unanswered) {
    shelveList(`${this.shelf} sends`, (this.#unanswered = unanswered));
  }

  /** @param {() => Promise<unknown>} work */
  #inTurn(work) {
    return (this.#queue = this.#queue.then(work, work));
  }
}

/**
 * @param {string} name
 * @param {string | null} text
 */
function shelve(name, text) {
  if (text === null || text.length > LONGEST_SHELVED) localStorage.removeItem(name);
  else localStorage.setItem(name, text);
}

/**
 * @param {string} name
 * @param {object[]} items
 */
const shelveList = (name, items) => shelve(name, items.length ? JSON.stringify(items) : null);
