// A small synthesiser: a timbre for each General MIDI family, and a drum kit. Each sound returns its source node.

import { DRUM_CHANNEL } from "./cues.js";

// By program, in eights. `bright` places the filter in harmonics; a `decay` in seconds makes it struck, not held.
const STRUCK = { wave: "triangle", bright: 9, decay: 0.7, level: 1 };
const BOWED = { wave: "sawtooth", bright: 5, attack: 0.06, level: 0.4 };
const BLOWN = { wave: "square", bright: 4, attack: 0.025, level: 0.35 };
const FAMILIES = [
  STRUCK,
  { wave: "sine", bright: 4, decay: 0.45, level: 1 },
  { wave: "square", bright: 3, level: 0.3 },
  { wave: "sawtooth", bright: 5, decay: 0.4, level: 0.6 },
  { wave: "sawtooth", bright: 3.5, decay: 0.9, level: 1 },
  BOWED,
  BOWED,
  { ...BOWED, bright: 7, attack: 0.03 },
  BLOWN,
  { wave: "sine", bright: 4, attack: 0.04, level: 0.8 },
  { ...BLOWN, bright: 8, attack: 0.005 },
  { ...BOWED, bright: 3, attack: 0.2 },
];
const RELEASE = 0.04;
const [KICKS, SNARES, TOMS, CYMBALS] = [
  [35, 36],
  [37, 38, 39, 40],
  [41, 43, 45, 47, 48, 50],
  [46, 49, 51, 52, 53, 55, 57, 59],
];
const noises = new WeakMap();

const frequencyOf = (pitch) => 440 * 2 ** ((pitch - 69) / 12);

/** Each of `settings` has the `cents`, `gain` and `pan` that hold from its `time`. */
export function playNote(destination, { pitch, velocity = 80, channel = 0, program }, start, end, settings = []) {
  const output = settings.length ? fader(destination, settings) : destination;
  const loudness = 0.3 * (velocity / 127) ** 1.5;
  if (channel === DRUM_CHANNEL) return drum(output, pitch, loudness, start);
  const { context } = output;
  const { wave, bright, level, attack = 0.004, decay } = FAMILIES[(program ?? 0) >> 3] ?? STRUCK;
  const frequency = Math.min(frequencyOf(pitch), context.sampleRate / 2);
  const source = new OscillatorNode(context, { type: wave, frequency });
  for (const { cents, time } of settings) source.detune.setValueAtTime(cents, time);
  const filter = new BiquadFilterNode(context, { frequency: Math.min(frequency * bright, context.sampleRate / 2) });
  const envelope = new GainNode(context, { gain: 0 });
  const peak = Math.min(start + attack, end);
  envelope.gain.setValueAtTime(0, start).linearRampToValueAtTime(loudness * level, peak);
  if (decay) envelope.gain.setTargetAtTime(0, peak, decay);
  envelope.gain.setTargetAtTime(0, end, RELEASE);
  return run([source, filter, envelope, output], start, end + RELEASE * 6);
}

export const playClick = (output, isDownbeat, start) =>
  strike(output, [new OscillatorNode(output.context, { frequency: isDownbeat ? 1760 : 1320 })], 0.25, 0.012, start);

/** `skipped` is how much of it has already gone by. */
export function playClip(output, buffer, { offset = 0, length, gain = 1 }, start, skipped) {
  const source = new AudioBufferSourceNode(output.context, { buffer });
  source.connect(new GainNode(output.context, { gain })).connect(output);
  source.start(start, offset + skipped, Math.max(0, (length ?? buffer.duration) - skipped));
  return source;
}

function fader(output, settings) {
  // Panned as stereo, a sound in the centre is as loud as one that is not panned at all.
  const level = new GainNode(output.context, { channelCount: 2, channelCountMode: "explicit" });
  const panner = new StereoPannerNode(output.context);
  for (const { gain, pan, time } of settings) {
    level.gain.setValueAtTime(gain, time);
    panner.pan.setValueAtTime(pan, time);
  }
  level.connect(panner).connect(output);
  return level;
}

function drum(output, pitch, loudness, start) {
  const { context } = output;
  if (KICKS.includes(pitch) || TOMS.includes(pitch)) {
    const frequency = KICKS.includes(pitch) ? 48 : frequencyOf(pitch);
    const skin = new OscillatorNode(context);
    skin.frequency.setValueAtTime(frequency * 3, start).setTargetAtTime(frequency, start, 0.018);
    return strike(output, [skin], loudness * 2.4, 0.09, start);
  }
  const isSnare = SNARES.includes(pitch);
  const filter = new BiquadFilterNode(
    context,
    isSnare ? { type: "bandpass", frequency: 2200, Q: 0.5 } : { type: "highpass", frequency: 7000 },
  );
  const hiss = new AudioBufferSourceNode(context, { buffer: noise(context), loop: true });
  return strike(
    output,
    [hiss, filter],
    loudness * (isSnare ? 1.8 : 0.7),
    isSnare ? 0.05 : CYMBALS.includes(pitch) ? 0.2 : 0.018,
    start,
  );
}

function strike(output, chain, loudness, decay, start) {
  const envelope = new GainNode(output.context, { gain: loudness });
  envelope.gain.setTargetAtTime(0, start, decay);
  return run([...chain, envelope, output], start, start + decay * 7);
}

function run(chain, start, end) {
  chain.reduce((from, to) => from.connect(to));
  chain[0].start(start);
  chain[0].stop(end);
  return chain[0];
}

function noise(context) {
  if (!noises.has(context)) {
    const buffer = context.createBuffer(1, context.sampleRate, context.sampleRate);
    buffer.copyToChannel(
      Float32Array.from({ length: buffer.length }, () => Math.random() * 2 - 1),
      0,
    );
    noises.set(context, buffer);
  }
  return noises.get(context);
}
