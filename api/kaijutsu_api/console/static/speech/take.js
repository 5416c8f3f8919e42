// One piece of speech, from the press of the button until its words are in a draft. It outlives the view that began it.

import { post } from "../kernel/api.js";
import { kernel } from "../kernel/state.js";
import { copy } from "../page/copy.js";
import { notify } from "../page/notices.js";
import { go } from "../page/route.js";
import { openMicrophone, Recording, release } from "./microphone.js";

/**
 * @typedef {object} Place The message box that a take belongs to: the latest that was opened for its context.
 * @property {() => boolean} isShown
 * @property {() => void} draw
 * @property {() => Promise<unknown>} refresh Reads the draft, which another seat may have changed.
 * @property {(words: string) => void} insert
 */

/** @type {Map<string, Take>} At most one for each context. */
export const takes = new Map();

/** @param {BeforeUnloadEvent} event */
const warnOfLoss = (event) => event.preventDefault();

/** @param {number} seconds */
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export class Take {
  /** @type {"opening" | "recording" | "transcribing" | "held" | "over"} One that is held waits for Retry or Discard. */
  state = "opening";
  /** @type {Recording | undefined} */
  recording;
  /** @type {{ message: string, hint?: string } | undefined} Why it is held. */
  failure;
  /** @type {AbortController | undefined} */
  #asking;
  #contextId;
  #label;

  /**
   * @param {string} contextId
   * @param {Place} place
   */
  constructor(contextId, place) {
    this.#contextId = contextId;
    this.#label = kernel.contexts.get(contextId)?.label ?? "another context";
    this.place = place;
    takes.set(contextId, this);
    addEventListener("beforeunload", warnOfLoss);
  }

  /** @param {number} maxSeconds */
  async record(maxSeconds) {
    this.place.draw();
    let microphone;
    try {
      microphone = await openMicrophone();
      // It was given up while the browser asked.
      if (this.state !== "opening") return;
      this.recording = new Recording(microphone, maxSeconds);
      this.#become("recording");
      await this.recording.ended;
    } catch (error) {
      this.discard();
      throw error;
    } finally {
      if (microphone) release(microphone);
    }
    if (takes.get(this.#contextId) !== this) return;
    if (this.recording.ending === "limit")
      notify(`The recording stopped at its limit of ${clock(maxSeconds)}.`, { stays: true });
    if (this.recording.ending === "unplugged")
      notify("The recording stopped, because the microphone went away.", { stays: true });
    await this.transcribe();
  }

  /** Lets go of the microphone, and keeps what was said. */
  finish() {
    if (this.state === "opening") this.discard();
    else this.recording?.stop();
  }

  /** Drops a recording that is under way. One that is whole is only no longer waited for. */
  cancel() {
    if (this.state !== "transcribing") return this.discard();
    this.#asking?.abort();
    this.#hold({ message: "the transcription was cancelled" });
  }

  discard() {
    if (this.state === "over") return;
    this.recording?.stop();
    takes.delete(this.#contextId);
    if (!takes.size) removeEventListener("beforeunload", warnOfLoss);
    this.#become("over");
  }

  async transcribe() {
    const { signal } = (this.#asking = new AbortController());
    this.#become("transcribing");
    let words;
    try {
      const wav = await this.recording?.wav();
      words = wav && (await post("/v1/transcriptions", wav, { "content-type": "audio/wav" }, signal)).text;
    } catch (/** @type {any} */ error) {
      if (!signal.aborted) this.#hold(error);
      return;
    }
    if (signal.aborted) return;
    if (words) return this.#deliver(words, signal);
    this.discard();
    notify("No words were heard.", { hint: "Check that the right microphone is chosen, and that it is not muted." });
  }

  /**
   * @param {string} words
   * @param {AbortSignal} signal
   */
  async #deliver(words, signal) {
    try {
      // The person may come back meanwhile, to a new box.
      for (let read; read !== this.place;) await (read = this.place).refresh();
      if (signal.aborted) return;
      this.place.insert(words);
      if (!this.place.isShown()) notify(`What you said is in your draft in ${this.#label}.`, { offer: this.#wayBack });
    } catch (/** @type {any} */ error) {
      const message = `What you said could not go in your draft: ${error.message}`;
      notify(message, { hint: words, offer: ["Copy", () => copy(words)], stays: true });
    }
    this.discard();
  }

  /** @param {{ message: string, hint?: string }} failure */
  #hold(failure) {
    this.failure = failure;
    this.#become("held");
    if (this.place.isShown()) return;
    const message = `What you said in ${this.#label} was not transcribed. You can retry it there.`;
    notify(message, { hint: failure.message, offer: this.#wayBack, stays: true });
  }

  /** @returns {[string, () => void]} */
  get #wayBack() {
    return ["Open", () => go("context", this.#contextId, { write: 1 })];
  }

  /** @param {Take["state"]} state */
  #become(state) {
    this.state = state;
    this.place.draw();
  }
}
