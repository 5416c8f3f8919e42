// Plays every cue in this browser. Sounds wait by beat and are handed to Web Audio only just ahead, so a change of
// tempo moves those already cued.

import { objectUrl } from "../kernel/api.js";
import { notify } from "../page/notices.js";
import { Controls } from "./controls.js";
import { beatAt, Cues, NOTES, SPEECH, STOP, timeAt, TRANSPORT } from "./cues.js";
import { playClick, playClip, playNote } from "./synth.js";

const TICK_MS = 50;
const AHEAD = 0.4;
// In a hidden tab, a browser may run timers only once a second.
const AHEAD_UNSEEN = 1.3;
const LATEST = 0.03;
// The two clocks are compared at each tick, and a smaller change than this is only noise in that.
const SLIP = 0.03;

export class Listener {
  /** Each is { cue, onset, play }, and once it is handed over, has a `source` and its `start` too. */
  #sounds = new Set();
  #nextClick = new Map();
  #skew = NaN;

  /** It must be made during a click or a key press, or the browser keeps it silent. */
  constructor(signal) {
    this.audio = new AudioContext();
    this.output = new DynamicsCompressorNode(this.audio, { threshold: -10 });
    this.output.connect(this.audio.destination);
    this.cues = new Cues({
      oncues: (cues) => {
        cues.forEach((cue) => this.#hear(cue));
        this.#tick();
      },
      onlost: () => {
        this.#forget(() => true);
        this.cues.transports.clear();
        this.#nextClick.clear();
      },
      signal,
    });
    const timer = setInterval(() => this.#tick(), TICK_MS);
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      this.#forget(() => true);
      this.audio.close();
    });
  }

  #hear(cue) {
    const { mime, payload, channel, player } = cue;
    if (mime === TRANSPORT) this.#follow(channel, payload.state);
    else if (mime === STOP) this.#forget((other) => other.channel === channel && (!player || other.player === player));
    else if (mime === NOTES) this.#addNotes(cue);
    else if (mime === SPEECH) this.#addSpeech(cue);
    else if (mime.startsWith("audio/")) this.#addClip(cue);
    else notify(`The console cannot play a cue of type ${mime}`);
  }

  /** Only the pause before the words is kept, which leaves room for a notice's sound. */
  #addSpeech(cue) {
    const { text, parts } = cue.payload;
    const onset = cue.beat === null && typeof parts?.[0] === "number" ? parts[0] : 0;
    this.#sounds.add({ cue, onset, play: () => speak(text), mayBeLate: true });
  }

  #addNotes(cue) {
    const controls = new Controls(cue.payload);
    for (const note of cue.payload.notes) {
      // What a pause will cut has no time yet.
      const timeOf = (onset, start) => Math.max(start, this.#timeOf(cue, onset) ?? start + onset - note.onset);
      const play = (start) => {
        const { end, settings } = controls.shape(note);
        const timed = settings.map((setting) => ({ ...setting, time: timeOf(setting.onset, start) }));
        return playNote(this.output, note, start, timeOf(end, start), timed);
      };
      this.#sounds.add({ cue, onset: note.onset, play });
    }
  }

  async #addClip(cue) {
    const sound = { cue, onset: 0, mayBeLate: true };
    this.#sounds.add(sound);
    try {
      const bytes = await (await fetch(objectUrl(cue.content_hash))).arrayBuffer();
      const buffer = await this.audio.decodeAudioData(bytes);
      sound.play = (start, late) => playClip(this.output, buffer, cue.payload ?? {}, start, late);
    } catch {
      this.#sounds.delete(sound);
      notify(`This browser could not fetch or decode a clip of type ${cue.mime}`, { isFailure: true });
    }
  }

  /** What has not begun is taken back, to be timed by the new map. What has, ends unless the track plays on. */
  #follow(channel, state) {
    if (state === "deleted") return this.#forget((cue) => cue.channel === channel);
    for (const sound of this.#sounds) {
      if (sound.cue.channel !== channel || !sound.source) continue;
      const hasBegun = sound.start <= this.audio.currentTime;
      if (!hasBegun || state !== "playing") silence(sound);
      if (hasBegun && state !== "playing") this.#sounds.delete(sound);
    }
  }

  #forget(isMeant) {
    for (const sound of this.#sounds)
      if (isMeant(sound.cue)) {
        silence(sound);
        this.#sounds.delete(sound);
      }
  }

  /** On the audio clock; null while its track is held before it. */
  #timeOf(cue, onset) {
    if (cue.beat === null) return cue.at + onset + this.#skew;
    const transport = this.cues.transports.get(cue.channel);
    const time = transport?.state === "playing" ? timeAt(transport, cue.beat + onset) : null;
    return time === null ? null : time + this.#skew;
  }

  #tick() {
    const [now, kernelNow] = [this.audio.currentTime, this.cues.now];
    if (this.audio.state !== "running" || Number.isNaN(kernelNow)) return;
    const skew = now - (this.audio.outputLatency ?? 0) - kernelNow;
    if (!(Math.abs(skew - this.#skew) < SLIP)) this.#skew = skew;
    const ahead = document.hidden ? AHEAD_UNSEEN : AHEAD;
    for (const [channel, transport] of this.cues.transports) this.#addClicks(channel, transport, kernelNow, ahead);

    for (const sound of this.#sounds) {
      if (sound.source || !sound.play) continue;
      const due = this.#timeOf(sound.cue, sound.onset);
      if (due === null ? this.#wasSkipped(sound, kernelNow) : now - due > LATEST && !sound.mayBeLate)
        this.#sounds.delete(sound);
      else if (due !== null && due < now + ahead) this.#begin(sound, Math.max(due, now), Math.max(0, now - due));
    }
  }

  #wasSkipped({ cue, onset }, time) {
    const transport = this.cues.transports.get(cue.channel);
    return transport && cue.beat + onset < beatAt(transport, time);
  }

  #begin(sound, start, late) {
    Object.assign(sound, { start, source: sound.play(start, late) });
    sound.source.onended = () => this.#sounds.delete(sound);
  }

  /** Each beat is clicked once, however often the transport is announced. */
  #addClicks(channel, transport, time, ahead) {
    if (!transport.metronome || transport.state === "deleted") this.#nextClick.delete(channel);
    if (!transport.metronome || transport.state !== "playing") return;
    let beat = Math.max(this.#nextClick.get(channel) ?? 0, Math.ceil(beatAt(transport, time)));
    for (; beat <= beatAt(transport, time + ahead); beat++) {
      const isDownbeat = beat % transport.bar_beats === 0;
      this.#sounds.add({
        cue: { channel, beat },
        onset: 0,
        play: (start) => playClick(this.output, isDownbeat, start),
      });
    }
    this.#nextClick.set(channel, beat);
  }
}

function silence(sound) {
  if (sound.source) {
    sound.source.onended = null;
    sound.source.stop();
  }
  sound.source = null;
}

/** Only with a voice on this machine, since any other would send the words to its maker. */
function speak(text) {
  const local = speechSynthesis.getVoices().filter((voice) => voice.localService);
  const voice = local.find((each) => each.default) ?? local[0];
  const source = { stop: () => speechSynthesis.cancel() };
  const onend = () => source.onended?.();
  if (voice) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, onend }));
  else {
    notify(text);
    setTimeout(onend);
  }
  return source;
}
