// How brightly each touch of a file shines, in which colour, and which touches are too close for comfort.

import { isLive, kernel } from "../kernel/state.js";

/**
 * @typedef {object} Touch
 * @property {string} context_id
 * @property {string} label
 * @property {string | null} try_id
 * @property {string} path
 * @property {number | null} since_read Seconds, by the kernel's clock.
 * @property {number | null} since_write
 * @property {number} touched
 */
/** @typedef {{ path: string, touches: Touch[] }} Collision */

const HALF_LIFE_SECONDS = 600;
// In this time a light fades by less than 2%.
const UNSEEN_SECONDS = 15;
const COLLIDES_WITHIN_SECONDS = 600;
// Far apart, and clear of the lamps' amber and vermilion.
const HUES = [200, 320, 140, 265, 105, 170, 350, 235, 293];

/** @param {number | null} seconds */
export const warmth = (seconds) => (seconds === null ? 0 : 0.5 ** (seconds / HALF_LIFE_SECONDS));

/** @param {Touch} touch */
export const ageOf = (touch) => Math.min(touch.since_read ?? Infinity, touch.since_write ?? Infinity);

/**
 * Whether they are the same touches, so little older that painting them again would show nothing new.
 * @param {Touch[]} before
 * @param {Touch[]} now
 */
export function looksAlike(before, now) {
  /** @type {(was: number | null, is: number | null) => boolean} */
  const hasOnlyAged = (was, is) => (was === null || is === null ? was === is : is >= was && is - was < UNSEEN_SECONDS);
  return (
    before.length === now.length &&
    before.every(
      (was, n) =>
        was.path === now[n].path &&
        was.context_id === now[n].context_id &&
        hasOnlyAged(was.since_read, now[n].since_read) &&
        hasOnlyAged(was.since_write, now[n].since_write),
    )
  );
}

/** A context keeps its hue while it is lit, and shares it only when there are more contexts than hues. */
export class Hues {
  /** @type {Map<string, number>} */
  #given = new Map();

  /** @param {string[]} lit */
  update(lit) {
    for (const id of this.#given.keys()) if (!lit.includes(id)) this.#given.delete(id);
    for (const id of lit.filter((id) => !this.#given.has(id))) {
      const taken = [...this.#given.values()];
      this.#given.set(id, HUES.find((hue) => !taken.includes(hue)) ?? HUES[taken.length % HUES.length]);
    }
  }

  /** @param {string} id */
  of(id) {
    return this.#given.get(id) ?? HUES[0];
  }
}

/**
 * The files that one context has just written and another has just read or written.
 * @param {Touch[]} touches
 * @returns {Collision[]}
 */
export function collisionsIn(touches) {
  const recent = touches.filter((touch) => ageOf(touch) < COLLIDES_WITHIN_SECONDS);
  return [...Map.groupBy(recent, ({ path }) => path)]
    .map(([path, all]) => ({ path, touches: all.filter((one) => all.some((other) => collide(one, other))) }))
    .filter((collision) => collision.touches.length);
}

/** @type {(one: Touch, other: Touch) => boolean} */
function collide(one, other) {
  if (one === other || (one.try_id && one.try_id === other.try_id)) return false;
  const hasWritten = [one, other].some(({ since_write }) => (since_write ?? Infinity) < COLLIDES_WITHIN_SECONDS);
  const [a, b] = [one, other].map(({ context_id }) => kernel.contexts.get(context_id));
  const hasEnded = [a, b].some((context) => context && context.state !== "open");
  // A fork that goes on from its parent, or a parent that looks over its child's work, only takes over from it.
  const isRelay = a && b && (a.parent_id === b.id || b.parent_id === a.id) && !(isLive(a) && isLive(b));
  return hasWritten && !hasEnded && !isRelay;
}
