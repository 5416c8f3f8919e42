// The files of a draft: their uploads, and their chips above the message box.

import { post } from "../kernel/api.js";
import { h, patch } from "../page/dom.js";
import { visible } from "../page/format.js";
import { dismissFailures } from "../page/notices.js";

/** @typedef {import("../kernel/draft.js").Attachment} Attachment */

export class Attachments {
  node = h(".attached.buttons");
  #draft;
  /** @type {Map<string, { file: File, upload: Promise<void> | null }>} What was picked since the page loaded. */
  #picked = new Map();

  /** @param {import("../kernel/draft.js").Draft} draft */
  constructor(draft) {
    this.#draft = draft;
  }

  /** @param {Iterable<File>} files */
  add(files) {
    for (const file of files) {
      const id = String(Math.random());
      const others = this.#draft.attachments.filter((other) => other.name !== file.name || !this.#hasFailed(other));
      this.#draft.attachments = [...others, { id, name: file.name, hash: null }];
      this.#upload(id, file);
    }
  }

  /** Waits for every upload, and refuses if a file would be left behind. */
  async finish() {
    const uploads = () => this.#draft.attachments.flatMap(({ id }) => this.#picked.get(id)?.upload ?? []);
    while (uploads().length) await Promise.allSettled(uploads());
    const failed = this.#draft.attachments.find(({ hash }) => !hash);
    if (failed) {
      const error = new Error(`${failed.name} was not uploaded, so nothing was sent`);
      throw Object.assign(error, { name: "Refusal", hint: "attach it again, or remove it" });
    }
  }

  show() {
    patch(
      this.node,
      this.#draft.attachments.map((each) => this.#chip(each)),
    );
  }

  /** @param {Attachment} attachment */
  #hasFailed = ({ id, hash }) => !hash && !this.#picked.get(id)?.upload;

  /**
   * @param {string} id
   * @param {File} file
   */
  #upload(id, file) {
    const path = `/v1/objects?${new URLSearchParams({ name: file.name })}`;
    const upload = post(path, file, { "content-type": file.type || "application/octet-stream" })
      .then((/** @type {{ hash: string }} */ { hash }) => {
        this.#draft.attachments = this.#draft.attachments.map((each) => (each.id === id ? { ...each, hash } : each));
        if (!this.#draft.attachments.some(this.#hasFailed)) dismissFailures();
      })
      .finally(() => {
        this.#picked.set(id, { file, upload: null });
        this.show();
      });
    this.#picked.set(id, { file, upload });
    this.show();
  }

  /** @param {Attachment} attachment */
  #chip(attachment) {
    const { id, name, hash } = attachment;
    const [hasFailed, file] = [this.#hasFailed(attachment), this.#picked.get(id)?.file];
    const remove = () => {
      this.#draft.attachments = this.#draft.attachments.filter((other) => other.id !== id);
      this.show();
    };
    return h(
      ".chip",
      { key: id, class: { failed: hasFailed } },
      h(
        "button.key.small",
        { onclick: remove, title: "Remove it" },
        h("bdi.grows", visible(name)),
        !hash && h("small", hasFailed ? "not uploaded" : "uploading…"),
        "×",
      ),
      hasFailed && file && h("button.key.small", { onclick: () => this.#upload(id, file) }, "Retry"),
    );
  }
}
