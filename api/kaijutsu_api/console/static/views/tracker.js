// The tracker: a column for each track, each moving at its own tempo past the one playhead.

import { get, kj, kjOn } from "../kernel/api.js";
import { beatAt, Cues } from "../music/cues.js";
import { download } from "../music/download.js";
import { feelOf, formRow, revealSection, sectionAt } from "../music/form.js";
import { BEATS_AROUND, lane } from "../music/lane.js";
import { openForm, openPopup, textField } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { voice } from "../page/format.js";
import { bind, step } from "../page/keys.js";
import { every, oneAtATime } from "../page/pace.js";
import { amendAddress } from "../page/place.js";
import { linkTo } from "../page/route.js";
import { notYetRead } from "../parts/unknown.js";

// Pixels to a beat, which leaves a line of text for each sixteenth.
const BEAT = 56;

export function mount(root, { id, signal }) {
  let [bands, chosenName, drawnBars] = [null, id, ""];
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

  /** A call in another section is another call, even if the last got no answer. */
  function call(name, what) {
    const band = bands.find(({ track }) => track.name === name);
    const present = sectionAt(band.form, barOf(band));
    const argv = ["track", "call", "--", name, what];
    return kjOn(`${present?.section} ${present?.first_bar}`, argv).then(() => void load());
  }

  function draw() {
    chosenName = (chosen() ?? bands[0]?.track)?.name;
    const advice = h(
      ".empty",
      h("h1", "Nothing is playing"),
      h("p.dim", "Run ", h("code", "kj jam"), " to seat a band on a track."),
    );
    const bars = bands.map(barOf);
    const columns = bands.map((band, place) => column(band, bars[place], band.track.name === chosenName, act, call));
    patch(desk, columns.length ? columns : advice);
    [...desk.children].forEach(revealSection);
    drawnBars = String(bars);
    move();
  }

  function beatOf({ track }) {
    const [transport, now] = [cues.transports.get(track.name), cues.now];
    return transport && now ? beatAt(transport, now) : track.playhead;
  }

  const barOf = (band) => Math.floor(beatOf(band) / band.track.bar_beats);
  const move = () => bands?.forEach((band, place) => moveColumn(desk.children[place], band, beatOf(band)));

  function frame() {
    // The form moves on at the bar line, and not at the next reading.
    if (bands && String(bands.map(barOf)) !== drawnBars) draw();
    else move();
    if (!signal.aborted) requestAnimationFrame(frame);
  }

  frame();
  load();
  every(1000, load, signal);
  function choose(by) {
    if (!bands) return;
    const names = bands.map(({ track }) => track.name);
    chosenName = step(names, chosenName, by);
    // Or else, after a reload, the keys would lead the first track.
    amendAddress(linkTo("tracker", chosenName));
    draw();
  }
  bind(
    "The tracker",
    [
      [["ArrowRight", "j"], "Next track", () => choose(1)],
      [["ArrowLeft", "k"], "Previous track", () => choose(-1)],
      [[" "], "Play or pause", () => chosen() && playOrPause(chosen(), act)],
      [["s"], "Stop", () => chosen() && act("transport", "stop", "--", chosenName)],
      [["e"], "Tempo, key, chords, style and swing", () => chosen() && lead(chosen(), act)],
      [["N"], "Call the next section", () => chosen() && call(chosenName, "next")],
      [["H"], "Hold this section", () => chosen() && call(chosenName, "hold")],
      [["E"], "Call the ending", () => chosen() && call(chosenName, "end")],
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

function column(band, presentBar, isChosen, act, call) {
  const { track, players, cells, clips, chords, form } = band;
  const section = sectionAt(form, presentBar);
  const names = [...new Set([...players.map((player) => player.name), ...cells.map((cell) => cell.player)])];
  const origin = originOf(track);
  const at = (beat, length = 0) => ({ "--top": `${(beat - origin) * BEAT}px`, "--length": `${length * BEAT}px` });
  const firstBar = Math.floor(origin / track.bar_beats);
  const bars = Array.from(
    { length: Math.ceil((2 * BEATS_AROUND + track.phrase_beats) / track.bar_beats) },
    (_, n) => firstBar + n,
  );
  const opening = (bar) => form.find((each) => each.first_bar === bar)?.section;
  return h(
    "section.column",
    {
      key: track.name,
      class: { chosen: isChosen },
      style: { "--lanes": names.length || 1, "--beat": `${BEAT}px` },
      "data-state": track.state === "playing" ? "running" : "idle",
      "aria-label": track.name,
    },
    heading(track, section, act),
    formRow(track, form, presentBar, (what) => call(track.name, what)),
    h(
      ".chairs",
      names.map((name) => chair(band, name, section, act)),
    ),
    h(
      ".window",
      h(
        ".strip",
        bars.map((bar) =>
          h(
            ".bar",
            { key: bar, class: { opens: opening(bar) }, style: at(bar * track.bar_beats, track.bar_beats) },
            h("small", bar + 1),
            h("b", chords[bar]),
            opening(bar) && h("em", opening(bar)),
          ),
        ),
        h(
          ".lanes",
          { key: "lanes" },
          names.map((name) => lane(band, name, at)),
        ),
        clips.map((clip) => h("small.clip", { style: at(clip.beat) }, `clip ${clip.content_hash.slice(0, 8)}`)),
      ),
    ),
  );
}

function heading(track, section, act) {
  const { key, swing } = section ?? track;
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
        [`${Number(track.bpm.toFixed(1))} bpm`, track.meter, key, feelOf(swing), track.style]
          .filter(Boolean)
          .join(" · "),
      ),
    ),
  );
}

function chair({ track, players, takes, mended }, name, section, act) {
  const player = players.find((each) => each.name === name);
  const isLocked = takes.some((take) => take.player === name && take.section === (section?.section ?? null));
  const unlock = ["--off", ...(section ? [`--section=${section.section}`] : [])];
  const lock = toggle("L", `Lock the take of ${name}`, isLocked, () =>
    act("track", "lock", ...(isLocked ? unlock : []), "--", track.name, name),
  );
  if (!player) return h(".chair", { key: name }, h("span.grows", voice(name)), lock);
  const trouble = player.outcome !== "accepted" && player.outcome;
  const repairs = mended.filter((each) => each.player === name).flatMap((each) => each.repairs);
  return h(
    ".chair",
    { key: name },
    h("a.grows", { href: linkTo("context", player.context_id) }, voice(name)),
    toggle("M", `Mute ${name}`, player.muted, () => act("track", player.muted ? "unmute" : "mute", "--", track.name, name)),
    h(
      ".split",
      h(
        "button.grows",
        { class: { trouble }, title: player.problem ?? "Give a direction", onclick: () => direct(player, act) },
        trouble || player.direction || (player.scripted ? "scripted" : player.model),
      ),
      repairs.length > 0 &&
        h(
          "button.repairs",
          { "aria-label": `Repairs to ${name}`, title: repairs.join("\n"), onclick: () => showRepairs(name, repairs) },
          repairs.length,
        ),
    ),
    lock,
  );
}

const toggle = (letter, label, isOn, onclick) =>
  h("button.key.small", { "aria-label": label, title: label, "aria-pressed": isOn, onclick }, letter);

function showRepairs(name, repairs) {
  const title = `Repairs to ${name}`;
  const list = h(
    "ul",
    repairs.map((repair) => h("li", repair)),
  );
  openPopup(".form.repairs", title, h("h2", title), h("p.dim", "Its replies were mended before they were played."), list);
}

function lead(track, act) {
  const was = {
    tempo: String(track.bpm),
    key: track.key,
    chords: track.chords.join(" | "),
    style: track.style ?? "",
    swing: track.swing > 0.5 ? `${Math.round(track.swing * 100)}%` : "straight",
  };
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
