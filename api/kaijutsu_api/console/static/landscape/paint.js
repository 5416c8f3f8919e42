// Paints the land, which seldom changes, and the lights over it, which fade.

import { h } from "../page/dom.js";
import { spelled } from "../page/format.js";
import { warmth } from "./heat.js";
import { cellIn, middleOf, TITLE_HEIGHT } from "./land.js";

/** @typedef {import("./land.js").Land} Land */
/** @typedef {import("./land.js").Box} Box */
/** @typedef {CanvasRenderingContext2D} Pen */

// Below this, in pixels, a folder's files are one wash of colour.
const SMALLEST_CELL = 2.5;
// A lit file is never smaller than this, whatever its cell.
const SMALLEST_LIGHT = 4;
// One context's lights within a square of this side share a halo.
const HALO_SPACING = 24;
const HALO_RADIUS = 64;

/**
 * A colour of the theme, as a canvas takes it.
 * @param {HTMLElement} within
 * @param {string} name
 */
function colourOf(within, name, hue = 0) {
  const probe = within.appendChild(h("i", { style: { "--hue": hue, color: `var(${name})` } }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/**
 * Clears a canvas, and gives a pen that works in the page's pixels.
 * @param {HTMLCanvasElement} canvas
 */
function freshPen(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** @type {(pen: Pen, box: Box, radius: number) => void} */
function fill(pen, { x, y, width, height }, radius) {
  if (Math.min(width, height) < 10) return pen.fillRect(x, y, width, height);
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
}

/**
 * A cell, less the street around it.
 * @param {Box} cell
 */
function tileOf({ x, y, width, height }) {
  const street = Math.min(3, Math.max(0.7, Math.min(width, height) / 7));
  return { x: x + street / 2, y: y + street / 2, width: width - street, height: height - street };
}

/**
 * The same for one name each time, and between 0 and 1, so that the ground has a grain.
 * @param {string} name
 */
function grainOf(name) {
  let hash = 7;
  for (let n = 0; n < name.length; n++) hash = Math.imul(hash ^ name.charCodeAt(n), 0x9e3779b1);
  return (hash >>> 24) / 255;
}

/** @type {(pen: Pen, name: string, x: number, y: number, room: number) => void} */
function letter(pen, name, x, y, room) {
  const text = spelled(name);
  const letters = [...text];
  const fits = Math.floor((letters.length * room) / pen.measureText(text).width);
  if (fits >= 4 || fits >= letters.length)
    pen.fillText(fits < letters.length ? `${letters.slice(0, fits - 1).join("")}…` : text, x, y, room);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Land} land
 */
export function paintLand(canvas, land) {
  const pen = freshPen(canvas);
  const frame = /** @type {HTMLElement} */ (canvas.parentElement);
  const [ink, dim, faint] = ["--ink", "--dim", "--faint"].map((name) => colourOf(frame, name));
  const typeface = getComputedStyle(frame).getPropertyValue("--mono");
  pen.fillStyle = ink;
  for (const { box, plot, files, depth, path } of land.folders.values()) {
    // Each level is a terrace, a shade above the one that it stands on.
    pen.globalAlpha = 0.03;
    if (depth) fill(pen, box, depth === 1 ? 7 : 4);
    const { width, height } = cellIn(plot, 0);
    const tone = 0.035 + 0.04 * grainOf(path);
    if (Math.min(width, height) < SMALLEST_CELL) {
      pen.globalAlpha = tone;
      fill(pen, plot, 2);
      continue;
    }
    files.forEach((name, place) => {
      pen.globalAlpha = tone + 0.04 * grainOf(name);
      fill(pen, tileOf(cellIn(plot, place)), 3);
    });
  }
  pen.globalAlpha = 1;
  pen.textBaseline = "middle";
  for (const { box, plot, files, name, depth, isTitled } of land.folders.values()) {
    if (isTitled) {
      [pen.font, pen.fillStyle] = depth === 1 ? [`600 11px ${typeface}`, dim] : [`10px ${typeface}`, faint];
      letter(pen, name, box.x + 6, box.y + TITLE_HEIGHT / 2 + 1, box.width - 12);
    }
    const { width, height } = cellIn(plot, 0);
    if (width < 56 || height < 26) continue;
    [pen.font, pen.fillStyle] = [`10px ${typeface}`, faint];
    files.forEach((file, place) => {
      const cell = cellIn(plot, place);
      letter(pen, file, cell.x + 7, cell.y + height - 12, width - 14);
    });
  }
}

/**
 * A soft disc of one colour, to be stamped at any size.
 * @param {string} colour
 */
function haloOf(colour) {
  const halo = new OffscreenCanvas(64, 64);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (halo.getContext("2d"));
  const glow = pen.createRadialGradient(32, 32, 0, 32, 32, 32);
  for (let n = 0; n <= 8; n++)
    glow.addColorStop(n / 8, `color-mix(in srgb, ${colour} ${(1 - n / 8) ** 2.4 * 100}%, transparent)`);
  pen.fillStyle = glow;
  pen.fillRect(0, 0, 64, 64);
  return halo;
}

/** @param {Box} cell */
function lightOf(cell) {
  const [tile, { x, y }] = [tileOf(cell), middleOf(cell)];
  const [width, height] = [tile.width, tile.height].map((side) => Math.max(SMALLEST_LIGHT, side));
  return { x: x - width / 2, y: y - height / 2, width, height };
}

/**
 * A write fills its cell and a read outlines it. Where several have written, each has a stripe.
 * @param {HTMLCanvasElement} canvas
 * @param {Land} land
 * @param {import("./heat.js").Touch[]} touches
 * @param {import("./heat.js").Hues} hues
 */
export function paintLights(canvas, land, touches, hues) {
  const pen = freshPen(canvas);
  const frame = /** @type {HTMLElement} */ (canvas.parentElement);
  const colours = new Map();
  for (const [id, own] of Map.groupBy(touches, (touch) => touch.context_id)) {
    colours.set(id, colourOf(frame, "--blaze", hues.of(id)));
    paintHalos(pen, haloOf(colours.get(id)), own, land);
  }
  pen.lineWidth = 1.25;
  for (const [path, all] of Map.groupBy(touches, (touch) => touch.path)) {
    const light = lightOf(land.cellOf(path));
    const isRoomy = Math.min(light.width, light.height) >= 10;
    const writes = all.filter((touch) => touch.since_write !== null);
    writes.forEach(({ context_id, since_write }, n) => {
      const width = light.width / writes.length;
      pen.fillStyle = colours.get(context_id);
      // A large cell would glare, and hide its name.
      pen.globalAlpha = (light.width < 56 ? 1 : 0.5) * (0.08 + 0.92 * warmth(since_write));
      fill(pen, { ...light, x: light.x + n * width, width }, 3);
    });
    for (const { context_id, since_read } of all.filter((touch) => touch.since_write === null).reverse()) {
      pen.strokeStyle = colours.get(context_id);
      pen.globalAlpha = 0.08 + 0.8 * warmth(since_read);
      pen.beginPath();
      pen.roundRect(light.x + 0.5, light.y + 0.5, light.width - 1, light.height - 1, isRoomy ? 3 : 0);
      pen.stroke();
    }
  }
}

/**
 * @param {Pen} pen
 * @param {OffscreenCanvas} halo
 * @param {import("./heat.js").Touch[]} touches One context's.
 * @param {Land} land
 */
function paintHalos(pen, halo, touches, land) {
  const spots = new Map();
  for (const { path, since_read, since_write } of touches) {
    const cell = land.cellOf(path);
    const { x, y } = middleOf(cell);
    const heat = Math.max(warmth(since_write), 0.3 * warmth(since_read));
    const square = `${Math.floor(x / HALO_SPACING)} ${Math.floor(y / HALO_SPACING)}`;
    if (heat > (spots.get(square)?.heat ?? 0.02))
      spots.set(square, { x, y, heat, side: Math.min(cell.width, cell.height) });
  }
  // A command that writes everywhere is a haze, and not a flood.
  const thinning = Math.min(1, Math.sqrt(40 / spots.size));
  for (const { x, y, heat, side } of spots.values()) {
    const radius = HALO_RADIUS * (0.45 + 0.55 * heat) * thinning + side * 0.8;
    pen.globalAlpha = 0.45 * heat * thinning;
    pen.drawImage(halo, x - radius, y - radius, 2 * radius, 2 * radius);
  }
}
