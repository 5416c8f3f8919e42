// What a cue's pedal, controllers and pitch bend do to each of its notes. They act on no other cue's.

/**
 * @typedef {{ onset: number, length: number, channel?: number }} Note
 * @typedef {{ controller: number, onset: number, value: number, channel?: number }} Control
 * @typedef {{ onset: number, cents: number, gain: number, pan: number, heldUntil: number }} Setting
 */

const [DATA_ENTRY, VOLUME, PAN, EXPRESSION, SUSTAIN, BEND] = [6, 7, 10, 11, 64, 128];
// With both at 0, DATA_ENTRY sets how many semitones a full bend is. The others choose an instrument's own parameter.
const PARAMETER = [101, 100];
const OTHER_PARAMETER = [99, 98];
const PEDAL_DOWN = 64;

export class Controls {
  /** @type {Map<number, Setting[]>} */
  #byChannel = new Map();

  /** @param {{ notes: Note[], controls?: Control[] | null, length?: number }} payload */
  constructor({ notes, controls, length = 0 }) {
    const moves = (controls ?? []).toSorted((one, other) => one.onset - other.onset);
    const end = notes.reduce((last, note) => Math.max(last, note.onset + note.length), moves.at(-1)?.onset ?? 0);
    for (const [channel, own] of Map.groupBy(moves, (move) => move.channel ?? 0))
      this.#byChannel.set(channel, settingsOf(own, Math.max(end, length)));
  }

  /**
   * Where a note stops sounding, and its channel's settings from its start until then.
   * @param {Note} note
   */
  shape({ onset, length, channel = 0 }) {
    const settings = this.#byChannel.get(channel) ?? [];
    // A key comes up before a pedal that moves at the same instant.
    const atRelease = settings[countWhile(settings, (each) => each.onset < onset + length) - 1];
    const end = Math.max(onset + length, atRelease?.heldUntil ?? 0);
    const first = Math.max(0, countWhile(settings, (each) => each.onset <= onset) - 1);
    const last = countWhile(settings, (each) => each.onset < end);
    return { end, settings: settings.slice(first, last) };
  }
}

/**
 * How one channel stands after each of its moves.
 * @param {Control[]} moves
 * @param {number} end
 * @returns {Setting[]}
 */
function settingsOf(moves, end) {
  /** @type {Record<number, number>} */
  const values = { [VOLUME]: 100, [PAN]: 64, [EXPRESSION]: 127, [SUSTAIN]: 0, [BEND]: 0 };
  let range = 2;
  const settings = moves.map(({ controller, onset, value }) => {
    values[controller] = value;
    if (OTHER_PARAMETER.includes(controller)) for (const half of PARAMETER) values[half] = 127;
    if (controller === DATA_ENTRY && PARAMETER.every((half) => values[half] === 0)) range = value;
    return {
      onset,
      cents: (values[BEND] / 8192) * range * 100,
      gain: (values[VOLUME] / 100) * (values[EXPRESSION] / 127),
      pan: (values[PAN] - 64) / 64,
      heldUntil: values[SUSTAIN] >= PEDAL_DOWN ? end : 0,
    };
  });
  let lift = end;
  for (const setting of settings.toReversed())
    if (setting.heldUntil) setting.heldUntil = lift;
    else lift = setting.onset;
  return settings;
}

/**
 * How many of the first settings pass a test that all the rest fail.
 * @param {Setting[]} settings
 * @param {(setting: Setting) => boolean} passes
 */
function countWhile(settings, passes) {
  let [low, high] = [0, settings.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(settings[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}
