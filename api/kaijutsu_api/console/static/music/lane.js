// One player's lane in the tracker: its notes, named down the left and laid out by pitch beside that.

import { h } from "../page/dom.js";
import { hueOf } from "../page/format.js";
import { DRUM_CHANNEL } from "./cues.js";

/**
 * @typedef {{ pitch: number, onset: number, length: number, channel: number }} Note
 * @typedef {{ phrase: number, beat: number, beats: number }} Phrase
 * @typedef {Phrase & { player: string, source: string, played: Note[] }} Cell
 * @typedef {object} Band
 * @property {{ playhead: number, phrase: number }} track
 * @property {{ name: string, muted: boolean, booked_phrase: number | null }[]} players
 * @property {Cell[]} cells
 * @property {Phrase[]} phrases
 * @property {{ player: string, phrase: number, repairs: string[] }[]} mended
 */

export const BEATS_AROUND = 28;
const NAMES = "C- C# D- D# E- F- F# G- G# A- A# B-".split(" ");
/** @type {Record<number, string>} */
const DRUMS = {
  35: "BD",
  36: "BD",
  37: "RS",
  38: "SD",
  39: "CP",
  40: "SD",
  41: "FT",
  42: "HH",
  43: "FT",
  44: "HH",
  45: "LT",
  46: "OH",
  47: "MT",
  48: "MT",
  49: "CY",
  50: "HT",
  51: "RD",
};

/**
 * @param {Band} band
 * @param {string} name
 * @param {(beat: number, length?: number) => object} at The style that places something at a beat.
 */
export function lane({ track, players, phrases, mended, ...band }, name, at) {
  const player = players.find((each) => each.name === name);
  const cells = band.cells.filter((cell) => cell.player === name);
  const notes = cells.flatMap((cell) =>
    cell.played.map((note) => ({ ...note, beat: cell.beat + note.onset, isRepeat: cell.source === "repeat" })),
  );
  // Whole octaves, so that the notes seldom shift sideways as phrases come and go.
  const low = 12 * Math.floor(notes.reduce((least, note) => Math.min(least, note.pitch), 127) / 12);
  const high = 12 * Math.floor(notes.reduce((most, note) => Math.max(most, note.pitch), 0) / 12) + 12;
  const near = notes.filter(
    ({ beat, length }) => beat + length > track.playhead - BEATS_AROUND && beat < track.playhead + BEATS_AROUND,
  );
  const awaited = phrases.find(
    ({ phrase }) =>
      phrase === player?.booked_phrase && phrase >= track.phrase && !cells.some((cell) => cell.phrase === phrase),
  );
  /** @type {(cell: Cell) => boolean} */
  const isMended = (cell) =>
    cell.source === "reply" && mended.some((each) => each.player === name && each.phrase === cell.phrase);
  /** @type {(kind: string, phrase: Phrase) => HTMLElement} */
  const mark = (kind, { beat, beats }) => h(`.${kind}.legend`, { style: at(beat, beats) }, kind);
  return h(
    ".lane",
    { key: name, class: { muted: player?.muted }, style: { "--hue": hueOf(name) } },
    cells.filter((cell) => cell.source === "take").map((cell) => mark("locked", cell)),
    cells.filter(isMended).map((cell) => mark("mended", cell)),
    near.map((note) =>
      h("i", {
        class: { repeat: note.isRepeat },
        style: {
          ...at(note.beat, note.channel === DRUM_CHANNEL ? 0.14 : note.length),
          "--pitch": (note.pitch - low) / (high - low),
        },
      }),
    ),
    [...Map.groupBy(near, (note) => Math.round(note.beat * 4))].map(([, chord]) =>
      h("span", { style: at(chord[0].beat) }, nameOf(chord)),
    ),
    awaited && h(".awaited.legend", { style: at(awaited.beat, awaited.beats) }, "booked"),
  );
}

/**
 * By its lowest note, with a + if there are more.
 * @param {Note[]} chord
 */
function nameOf(chord) {
  const { pitch, channel } = chord.reduce((lowest, note) => (note.pitch < lowest.pitch ? note : lowest));
  const name = channel === DRUM_CHANNEL ? (DRUMS[pitch] ?? pitch) : `${NAMES[pitch % 12]}${Math.floor(pitch / 12) - 1}`;
  return `${name}${chord.length > 1 ? "+" : ""}`;
}
