// The microphone button of a message box, and the strip above the box that says what it is doing.

import { get } from "../kernel/api.js";
import { h, patch, s } from "../page/dom.js";
import { bind } from "../page/keys.js";
import { dismissFailures, notify, problem } from "../page/notices.js";
import { every } from "../page/pace.js";
import { clock, Take, takes } from "./take.js";

// No feed tells of casts.
const LOOK_MS = 10_000;
const METER_MS = 100;
// Scripts that put no space between words, and their punctuation.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3000-\u303f\u30fc\uff00-\uffef]/u;

/** @type {{ model: string | null, max_seconds: number }} As last heard, so that the next box starts with its button. */
let transcriber = { model: null, max_seconds: 0 };

export class Dictation {
  button = h("button.plain.microphone", { "aria-label": "Dictate", onclick: () => this.#toggle() }, icon());
  strip = h(".dictation");
  #contextId;
  #box;
  #draft;
  #signal;
  #isWritable = true;
  /** @type {AbortController | undefined} */
  #bound;
  /** @type {import("./take.js").Place} */
  #place = {
    isShown: () => !this.#signal.aborted && this.#isWritable,
    draw: () => this.#draw(),
    refresh: () => this.#draft.refresh(),
    insert: (words) => this.#insert(words),
  };

  /**
   * @param {string} contextId
   * @param {HTMLTextAreaElement} box
   * @param {{ refresh: () => Promise<unknown>, write: (text: string) => void }} draft
   * @param {AbortSignal} signal
   */
  constructor(contextId, box, draft, signal) {
    this.#contextId = contextId;
    this.#box = box;
    this.#draft = draft;
    this.#signal = signal;
    if (this.#take) this.#take.place = this.#place;
    box.selectionStart = box.value.length;
    addEventListener("keydown", (event) => this.#onkeydown(event), { capture: true, signal });
    addEventListener("focus", () => this.#look(), { signal });
    every(LOOK_MS, () => this.#look(), signal);
    signal.addEventListener("abort", () => {
      this.#bound?.abort();
      this.#take?.finish();
    });
    this.#draw();
    this.#look();
  }

  /**
   * The microphone is never on without its strip in the view.
   * @param {boolean} isWritable
   */
  show(isWritable) {
    if (isWritable === this.#isWritable) return;
    this.#isWritable = isWritable;
    if (!isWritable) this.#take?.finish();
  }

  /** Whether a send must not go, since it would leave words behind. It ends a recording instead. */
  holdsSend() {
    const take = this.#take;
    if (take?.state === "transcribing") notify("Nothing was sent, since what you said is still being transcribed.");
    else if (take?.state === "recording") take.finish();
    else return false;
    return true;
  }

  get #take() {
    return takes.get(this.#contextId);
  }

  async #look() {
    try {
      transcriber = await get("/v1/transcriber");
    } catch (/** @type {any} */ error) {
      // The faceplate says when the kernel is away, or the login has ended.
      if (!error.isPassing && ![401, 426].includes(error.status)) throw error;
    }
    this.#draw();
  }

  #toggle() {
    if (this.#take) return this.#take.finish();
    if (!this.#isWritable) return;
    dismissFailures();
    const take = new Take(this.#contextId, this.#place);
    const recorded = new AbortController();
    every(METER_MS, () => take.state === "recording" && this.#draw(), recorded.signal);
    return take.record(transcriber.max_seconds).finally(() => recorded.abort());
  }

  /** @param {KeyboardEvent} event */
  #onkeydown(event) {
    if (event.key !== "Escape" || event.isComposing || document.querySelector("dialog[open]")) return;
    if (!this.#take || this.#take.state === "held" || !this.#isWritable) return;
    event.preventDefault();
    event.stopPropagation();
    this.#take.cancel();
  }

  /** @param {string} words */
  #insert(words) {
    const box = this.#box;
    const [before, after] = [box.value.slice(0, box.selectionEnd), box.value.slice(box.selectionEnd)];
    const upToCaret = before + spaceBetween(before, words) + words;
    this.#draft.write(upToCaret + spaceBetween(words, after) + after);
    box.setSelectionRange(upToCaret.length, upToCaret.length);
    if (!after) box.scrollTop = box.scrollHeight;
    // On a phone the keyboard would come up unasked.
    if (this.#hasFocus && !matchMedia("(pointer: coarse)").matches) box.focus();
  }

  get #hasFocus() {
    return document.activeElement === this.button || this.strip.contains(document.activeElement);
  }

  #draw() {
    if (this.#signal.aborted) return;
    const [take, hadFocus] = [this.#take, this.#hasFocus];
    const isOn = take?.state === "opening" || take?.state === "recording";
    this.button.hidden = this.strip.hidden = !(transcriber.model || take);
    this.button.ariaPressed = String(isOn);
    this.button.ariaDisabled = String(Boolean(take) && !isOn);
    this.button.title = `Dictate for up to ${clock(transcriber.max_seconds)}, heard by ${transcriber.model} (Ctrl+M)`;
    this.strip.dataset.take = take?.state ?? "none";
    // The status is there even when it is empty, since a screen reader announces only a change to one.
    patch(
      this.strip,
      h("p.legend", { role: "status", key: "status" }, take && STATUS[take.state]),
      take && partsOf(take),
    );
    if (hadFocus && !this.#hasFocus) this.button.focus();
    this.#bindKey(Boolean(transcriber.model));
  }

  /** @param {boolean} isCast */
  #bindKey(isCast) {
    if (isCast === Boolean(this.#bound)) return;
    this.#bound?.abort();
    this.#bound = isCast ? new AbortController() : undefined;
    if (this.#bound) bind("Voice", [[["Ctrl+m"], "Dictate, or finish", () => this.#toggle()]], this.#bound.signal);
  }
}

const STATUS = {
  opening: "Waiting for the microphone",
  recording: "Recording",
  transcribing: "Transcribing",
  held: "Not transcribed",
  over: "",
};

/** @param {Take} take */
function partsOf(take) {
  /** @type {(label: string, onclick: () => unknown) => Element} */
  const button = (label, onclick) => h("button.key.small", { key: label, onclick }, label);
  const { state, recording, failure } = take;
  if (state === "held")
    return [button("Retry", () => take.transcribe()), button("Discard", () => take.discard()), problem(failure)];
  const cancel = button("Cancel", () => take.cancel());
  if (state !== "recording" || !recording) return cancel;
  return [
    h(".level", { key: "level", "aria-hidden": true, style: { "--level": recording.level.toFixed(2) } }),
    h("time", { key: "time", role: "timer" }, `${clock(recording.seconds)} / ${clock(transcriber.max_seconds)}`),
    cancel,
    button("Done", () => take.finish()),
  ];
}

/**
 * @param {string} left
 * @param {string} right
 */
function spaceBetween(left, right) {
  const isJoined = !left || !right || /[\s([{]$/.test(left) || /^[\s.,;:!?)\]}]/.test(right);
  return isJoined || UNSPACED.test(left.slice(-1) + right[0]) ? "" : " ";
}

function icon() {
  return s(
    "svg",
    { viewBox: "0 0 20 20", "aria-hidden": true },
    s("rect", { x: 7.25, y: 2, width: 5.5, height: 10, rx: 2.75 }),
    s("path", { d: "M4.25 9.25a5.75 5.75 0 0 0 11.5 0M10 15v3" }),
  );
}
