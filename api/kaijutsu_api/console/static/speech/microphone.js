// Records the microphone. Each browser has a format of its own, so what it made is decoded here and goes on as WAV.

const RATE = 16_000;
const HEADER_BYTES = 44;
// Any shorter, and there may be nothing to decode.
const SHORTEST_MS = 300;
// About -46 dB. Whisper makes up words for silence.
const QUIETEST = 0.005;

/** @type {Record<string, [string, string]>} What to say for each of the browser's errors. */
const OBSTACLES = {
  NotAllowedError: ["the microphone is not allowed", "allow it for this site in the browser, and for the browser"],
  NotFoundError: ["there is no microphone", "plug one in, and try again"],
  NotReadableError: ["the microphone could not be opened", "another program may be using it"],
};

/** @type {(message: string, hint: string) => Error} */
const refusal = (message, hint) => Object.assign(new Error(message), { name: "Refusal", hint });

/** Asks for the microphone, which the caller must then record or `release`. */
export async function openMicrophone() {
  if (!isSecureContext)
    throw refusal("a browser lends its microphone only to a secure page", "open the console by https, or on 127.0.0.1");
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
  } catch (/** @type {any} */ error) {
    throw error.name in OBSTACLES ? refusal(...OBSTACLES[error.name]) : error;
  }
}

/** @param {MediaStream} microphone */
export function release(microphone) {
  for (const track of microphone.getTracks()) track.stop();
}

export class Recording {
  /** @type {"stopped" | "limit" | "unplugged"} Why it ended. */
  ending = "unplugged";
  #recorder;
  #analyser;
  #began = performance.now();
  #maxSeconds;
  /** @type {Blob[]} */
  #pieces = [];

  /**
   * @param {MediaStream} microphone
   * @param {number} maxSeconds
   */
  constructor(microphone, maxSeconds) {
    this.#maxSeconds = maxSeconds;
    this.#recorder = new MediaRecorder(microphone);
    this.#recorder.ondataavailable = ({ data }) => this.#pieces.push(data);
    this.#recorder.start();
    const audio = new AudioContext();
    this.#analyser = audio.createMediaStreamSource(microphone).connect(audio.createAnalyser());
    const limit = setTimeout(() => this.stop("limit"), maxSeconds * 1000);
    /** @type {Promise<number>} Its length in milliseconds, once it is over. */
    this.ended = new Promise((resolve) => {
      this.#recorder.onstop = () => {
        clearTimeout(limit);
        audio.close();
        resolve(performance.now() - this.#began);
      };
    });
  }

  get seconds() {
    return (performance.now() - this.#began) / 1000;
  }

  /** How loud it is now, from 0 to 1. */
  get level() {
    const samples = new Float32Array(2048);
    /** @type {AnalyserNode} */ (this.#analyser).getFloatTimeDomainData(samples);
    return Math.sqrt(samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0));
  }

  /** @param {"stopped" | "limit"} ending */
  stop(ending = "stopped") {
    if (this.#recorder.state === "inactive") return;
    this.ending = ending;
    this.#recorder.stop();
  }

  /** All of it as 16-bit mono WAV, or null if there was no sound. */
  async wav() {
    if ((await this.ended) < SHORTEST_MS) return null;
    const encoded = await new Blob(this.#pieces).arrayBuffer();
    // Decoding resamples to the context's rate.
    const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(encoded);
    // A timer fires a little late.
    const samples = new Float32Array(Math.min(sound.length, this.#maxSeconds * RATE));
    for (let channel = 0; channel < sound.numberOfChannels; channel++) {
      const heard = sound.getChannelData(channel);
      for (let n = 0; n < samples.length; n++) samples[n] += heard[n] / sound.numberOfChannels;
    }
    return samples.some((sample) => Math.abs(sample) > QUIETEST) ? wavOf(samples) : null;
  }
}

/** @param {Float32Array} samples */
function wavOf(samples) {
  const wav = new Uint8Array(HEADER_BYTES + 2 * samples.length);
  const view = new DataView(wav.buffer);
  wav.set(new TextEncoder().encode("RIFF....WAVEfmt ....................data"));
  view.setUint32(4, wav.length - 8, true);
  view.setUint32(16, 16, true); // The format's length
  view.setUint16(20, 1, true); // Uncompressed
  view.setUint16(22, 1, true); // Channels
  view.setUint32(24, RATE, true);
  view.setUint32(28, 2 * RATE, true); // Bytes a second
  view.setUint16(32, 2, true); // Bytes a sample
  view.setUint16(34, 16, true); // Bits a sample
  view.setUint32(40, 2 * samples.length, true);
  samples.forEach((sample, n) => view.setInt16(HEADER_BYTES + 2 * n, Math.max(-1, Math.min(1, sample)) * 0x7fff, true));
  return wav;
}
