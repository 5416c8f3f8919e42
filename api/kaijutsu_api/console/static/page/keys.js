// The keyboard. A binding is [keys, what it does, action]; `keys` are alternatives, and a space makes a sequence.
// A fourth item gives what the keys would act on. A sequence holds only while that stays the same, and not inside a word.

const SEQUENCE_MS = 1500;
const layers = [];
// The sequence that has been begun: its keys so far, when, and what it would act on.
let begun = null;
let strayLetterAt = -Infinity;

/** Binds keys until the signal aborts. Later layers win. An action is given the key that was pressed. */
export function bind(title, bindings, signal) {
  const layer = { title, bindings };
  layers.unshift(layer);
  signal?.addEventListener("abort", () => layers.splice(layers.indexOf(layer), 1));
}

export const boundLayers = () => layers;

export const DIGITS = [..."0123456789"];

// Holding a key down may move, but must never answer one ask after another.
const REPEATING = /^(Arrow.*|[jk[\]{}])$/;

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey || event.isComposing || event.key === "Shift") return;
  const isChord = event.ctrlKey || event.metaKey;
  const isTyping = event.target.closest("textarea, select, input:not([type=range])");
  const isNative = event.target.closest(event.key.startsWith("Arrow") ? "input" : "a, button, summary");
  if (document.querySelector("dialog[open]") || (isTyping && !isChord)) return;
  if (isNative && /^(Enter| |Arrow.*)$/.test(event.key)) return;
  if (event.repeat && !REPEATING.test(event.key)) return;

  const isAlive = begun && event.timeStamp - begun.at < SEQUENCE_MS && begun.subject === begun.binding[3]?.();
  const typed = (isAlive ? `${begun.typed} ` : "") + (isChord ? "Ctrl+" : "") + event.key;
  const bindings = layers.flatMap((layer) => layer.bindings);
  const found = bindings.find(([keys]) => keys.includes(typed));
  const binding = !found && bindings.find(([keys]) => keys.some((key) => key.startsWith(`${typed} `)));
  const isInWord = binding && binding[3] && event.timeStamp - strayLetterAt < SEQUENCE_MS;
  begun = binding && !isInWord && { typed, at: event.timeStamp, binding, subject: binding[3]?.() };
  if (!found && !begun && !isChord && event.key.length === 1) strayLetterAt = event.timeStamp;
  if (found || begun) event.preventDefault();
  found?.[2](event.key);
});

/** The item `by` places from `current`, stopping at the ends. With no current one, the nearest end. */
export function step(items, current, by) {
  const place = items.indexOf(current);
  return place < 0 ? items.at(by > 0 ? 0 : -1) : items[Math.max(0, Math.min(items.length - 1, place + by))];
}
