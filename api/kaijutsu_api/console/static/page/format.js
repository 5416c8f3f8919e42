// Numbers, times and names, as people read them.

import { h } from "./dom.js";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const EXACT = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumFractionDigits: 10 });
const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
];
// Controls, and the invisible characters that hide or reorder what is around them.
const INVISIBLE =
  /([\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}])/u;
const COLOURS = /\x1b\[[0-9;?]*[A-Za-z]/g;

export const compact = (number) => COMPACT.format(number);
export const percent = (share) => `${Math.round(share * 100)}%`;
// A price or a limit is given as it was set. A sum is rounded, but never to a cent when it is only a few.
export const price = (amount) => EXACT.format(amount);
export const dollars = (amount) => price(amount < 0.1 ? Number(amount).toPrecision(3) : Number(amount).toFixed(2));
export const clock = (time) => CLOCK.format(new Date(time));
export const moment = (time) => MOMENT.format(new Date(time));
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const secondsSince = (time) => Math.max(0, (Date.now() - new Date(time)) / 1000);

export function ago(time) {
  const seconds = secondsSince(time);
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? `${Math.floor(seconds / unit[1])}${unit[0]} ago` : "just now";
}

/** The start of a text's first line, with an ellipsis if that line was cut. */
export function oneLine(text, width) {
  const letters = [
    ...text
      .trimStart()
      .slice(0, width * 2 + 2)
      .split("\n", 1)[0],
  ];
  return letters.length > width ? `${letters.slice(0, width - 1).join("")}…` : letters.join("");
}

/** A program's output as a terminal would leave it: a carriage return starts its line again. */
export const linesOf = (output) =>
  output
    .replace(COLOURS, "")
    .trimEnd()
    .split(/\r*\n/)
    .map((line) => line.slice(line.lastIndexOf("\r") + 1));

/** Text with each invisible character spelled out, so that what a reviewer sees is what would run. */
export const visible = (text) =>
  text.split(INVISIBLE).map((part, place) => (place % 2 ? h("mark.invisible", codeOf(part)) : part));

/** The same as one string, for where there can be no nodes: a canvas, an option or a sentence. */
export const spelled = (text) =>
  text
    .split(INVISIBLE)
    .map((part, place) => (place % 2 ? `[${codeOf(part)}]` : part))
    .join("");

const codeOf = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

/** A hue for each name, the same on every screen, and clear of the lamps' amber and vermilion. */
export const hueOf = (name) => 105 + [...name].reduce((hash, letter) => (hash * 88 + letter.codePointAt(0)) % 241, 59);

/** A character's name, in their colour. */
export const voice = (name) => h("bdi.voice", { style: { "--hue": hueOf(name) } }, name);
