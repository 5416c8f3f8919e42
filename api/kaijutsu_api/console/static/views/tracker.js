// The tracker: a column for each track, each moving at its own tempo past the one playhead.

import { get, kj } from "../kernel/api.js";
import { beatAt, Cues, DRUM_CHANNEL } from "../music/cues.js";
import { download } from "../music/download.js";
import { openForm, textField } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { hueOf, voice } from "../page/format.js";
import { bind, step } from "../page/keys.js";
import { every, oneAtATime } from "../page/pace.js";
import { linkTo } from "../page/route.js";
import { notYetRead } from "../parts/unknown.js";

// Pixels to a beat, which leaves a line of text for each sixteenth.
const BEAT = 56;
const BEATS_AROUND = 28;
const NAMES = "C- C# D- D# E- F- F# G- G# A- A# B-".split(" ");
const DRUMS = {
  35: "BD",
  36: "BD",
  37: "RS",
  38: "SD",
  39: "CP",
  40: "SD",
  42: "HH",
  44: "HH",
  46: "OH",
  49: "CY",
  51: "RD",
};

export function mount(root, { signal }) {
  let [bands, chosenName] = [null, null];
  const desk = h(".desk", notYetRead());
  root.append(desk);
  const chosen = () => bands?.find(({ track }) => track.name === chosenName)?.track;

  const load = oneAtATime(
    async () => {
      bands = await get("/v1/console/bands").catch((error) => (error.isPassing ? bands : Promise.reject(error)));
      if (bands) draw();
    },
    150,
    signal,
  );
  const cues = new Cues({ oncues: load, signal });
  const act = (...argv) => kj(...argv).then(() => void load());

  function draw() {
    chosenName = (chosen() ?? bands[0]?.track)?.name;
    const advice = h(
      ".empty",
      h("h1", "Nothing is playing"),
      h("p.dim", "Run ", h("code", "kj jam"), " to seat a band on a track."),
    );
    patch(desk, bands.length ? bands.map((band) => column(band, band.track.name === chosenName, act)) : advice);
    move();
  }

  function move() {
    bands?.forEach((band, place) => {
      const [transport, now] = [cues.transports.get(band.track.name), cues.now];
      moveColumn(desk.children[place], band, transport && now ? beatAt(transport, now) : band.track.playhead);
    });
  }

  function frame() {
    move();
    if (!signal.aborted) requestAnimationFrame(frame);
  }

  frame();
  load();
  every(1000, load, signal);
  function choose(by) {
    if (!bands) return;
    const names = bands.map(({ track }) => track.name);
    chosenName = step(names, chosenName, by);
    draw();
  }
  bind(
    "The tracker",
    [
      [["ArrowRight", "j"], "Next track", () => choose(1)],
      [["ArrowLeft", "k"], "Previous track", () => choose(-1)],
      [[" "], "Play or pause", () => chosen() && playOrPause(chosen(), act)],
      [["s"], "Stop", () => chosen() && act("transport", "stop", "--", chosenName)],
      [["e"], "Tempo, key, chords and style", () => chosen() && lead(chosen(), act)],
    ],
    signal,
  );
}

const playOrPause = (track, act) => act("transport", track.state === "playing" ? "pause" : "play", "--", track.name);

/** Pixels are counted from near the playhead, since a track may be millions of beats old. */
const originOf = (track) =>
  Math.max(0, Math.floor((track.playhead - BEATS_AROUND) / track.phrase_beats) * track.phrase_beats);

function moveColumn(node, { track }, beat) {
  node.querySelector(".strip").style.translate = `0 ${((originOf(track) - beat) * BEAT).toFixed(1)}px`;
  const place = `${Math.floor(beat / track.bar_beats) + 1}.${Math.floor(beat % track.bar_beats) + 1}`;
  const counter = node.querySelector("output");
  if (counter.textContent !== place) counter.textContent = place;
}

function column({ track, players, cells, clips, chords }, isChosen, act) {
  const names = [...new Set([...players.map((player) => player.name), ...cells.map((cell) => cell.player)])];
  const origin = originOf(track);
  const at = (beat, length = 0) => ({ "--top": `${(beat - origin) * BEAT}px`, "--length": `${length * BEAT}px` });
  const firstBar = Math.floor(origin / track.bar_beats);
  const bars = Array.from(
    { length: Math.ceil((2 * BEATS_AROUND + track.phrase_beats) / track.bar_beats) },
    (_, n) => firstBar + n,
  );
  const playerOf = (name) => players.find((player) => player.name === name);
  return h(
    "section.column",
    {
      key: track.name,
      class: { chosen: isChosen },
      style: { "--lanes": names.length || 1, "--beat": `${BEAT}px` },
      "data-state": track.state === "playing" ? "running" : "idle",
      "aria-label": track.name,
    },
    heading(track, act),
    h(
      ".chairs",
      names.map((name) => chair(track, name, playerOf(name), act)),
    ),
    h(
      ".window",
      h(
        ".strip",
        bars.map((bar) =>
          h(
            ".bar",
            { key: bar, style: at(bar * track.bar_beats, track.bar_beats) },
            h("small", bar + 1),
            h("b", chords[bar]),
          ),
        ),
        h(
          ".lanes",
          { key: "lanes" },
          names.map((name) =>
            lane(
              track,
              name,
              playerOf(name),
              cells.filter((cell) => cell.player === name),
              at,
            ),
          ),
        ),
        clips.map((clip) => h("small.clip", { style: at(clip.beat) }, `clip ${clip.content_hash.slice(0, 8)}`)),
      ),
    ),
  );
}

function heading(track, act) {
  const isPlaying = track.state === "playing";
  return h(
    "header",
    h(
      ".split",
      h("i.lamp", { "data-state": isPlaying ? "running" : "idle" }),
      h("a.grows", { href: linkTo("context", track.score_id), title: "The score" }, track.name),
      h("button.key.small", { onclick: () => download(track) }, "Download"),
      h("output"),
    ),
    h(
      ".split",
      h("button.key.small", { onclick: () => playOrPause(track, act) }, isPlaying ? "Pause" : "Play"),
      h(
        "button.key.small",
        { onclick: () => act("transport", "stop", "--", track.name), disabled: track.state === "stopped" },
        "Stop",
      ),
      h(
        "button.sheet.grows",
        { onclick: () => lead(track, act), title: "Lead the band" },
        [`${Number(track.bpm.toFixed(1))} bpm`, track.meter, track.key, track.style].filter(Boolean).join(" · "),
      ),
    ),
  );
}

function chair(track, name, player, act) {
  if (!player) return h(".chair", { key: name }, h("span.grows", voice(name)));
  const trouble = player.outcome !== "accepted" && player.outcome;
  return h(
    ".chair",
    { key: name },
    h("a.grows", { href: linkTo("context", player.context_id) }, voice(name)),
    h(
      "button.key.small",
      {
        "aria-label": `Mute ${name}`,
        "aria-pressed": player.muted,
        onclick: () => act("track", player.muted ? "unmute" : "mute", "--", track.name, name),
      },
      "M",
    ),
    h(
      "button.grows",
      { class: { trouble }, title: player.problem ?? "Give a direction", onclick: () => direct(player, act) },
      trouble || player.direction || (player.scripted ? "scripted" : player.model),
    ),
  );
}

/** A player's notes: named down the left, as in a tracker, and laid out by pitch beside that. */
function lane(track, name, player, cells, at) {
  const notes = cells.flatMap((cell) =>
    cell.notes.map((note) => ({ ...note, beat: cell.beat + note.onset, isRepeat: cell.source === "repeat" })),
  );
  // Whole octaves, so that the notes seldom shift sideways as phrases come and go.
  const low = 12 * Math.floor(notes.reduce((least, note) => Math.min(least, note.pitch), 127) / 12);
  const high = 12 * Math.floor(notes.reduce((most, note) => Math.max(most, note.pitch), 0) / 12) + 12;
  const near = notes.filter(
    ({ beat, length }) => beat + length > track.playhead - BEATS_AROUND && beat < track.playhead + BEATS_AROUND,
  );
  const isAwaited =
    player?.booked_phrase >= track.phrase &&
    player.booked_phrase !== null &&
    !cells.some((cell) => cell.phrase === player.booked_phrase);
  return h(
    ".lane",
    { key: name, class: { muted: player?.muted }, style: { "--hue": hueOf(name) } },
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
    isAwaited &&
      h(".awaited.legend", { style: at(player.booked_phrase * track.phrase_beats, track.phrase_beats) }, "booked"),
  );
}

/** By its lowest note, with a + if there are more. */
function nameOf(chord) {
  const { pitch, channel } = chord.reduce((lowest, note) => (note.pitch < lowest.pitch ? note : lowest));
  const name = channel === DRUM_CHANNEL ? (DRUMS[pitch] ?? pitch) : `${NAMES[pitch % 12]}${Math.floor(pitch / 12) - 1}`;
  return `${name}${chord.length > 1 ? "+" : ""}`;
}

function lead(track, act) {
  const was = { tempo: String(track.bpm), key: track.key, chords: track.chords.join(" | "), style: track.style ?? "" };
  async function submit(sheet) {
    const changed = Object.entries(sheet).filter(([name, value]) => value !== was[name]);
    if (changed.length)
      await act("track", "set", ...changed.map(([name, value]) => `--${name}=${value}`), "--", track.name);
  }
  const fields = Object.entries(was).map(([name, value]) => textField(name, name, { value }));
  openForm({
    title: `Lead ${track.name}`,
    note: "The players hear of it with their next prompt.",
    fields,
    verb: "Set",
    submit,
  });
}

function direct({ track, name, direction }, act) {
  openForm({
    title: `Direct ${name}`,
    fields: [textField("Direction", "direction", { value: direction, placeholder: "walk, and stay low" })],
    verb: "Direct",
    submit: (values) => act("track", "direct", "--", track, name, values.direction),
  });
}
