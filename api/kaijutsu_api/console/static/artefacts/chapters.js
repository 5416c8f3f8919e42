// A key for each chapter of a video or a sound. The one that is playing is lit.

import { h, patch } from "../page/dom.js";
import { visible } from "../page/format.js";

/** @param {number} seconds */
const timeOf = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/**
 * The track, which goes inside the player, and the list that it fills.
 * @param {string} src A WebVTT file.
 */
export function chaptersFrom(src) {
  const list = h("nav.buttons.chapters", { "aria-label": "Chapters" });
  const track = h("track", { kind: "chapters", src, default: true, onload: draw, oncuechange: draw });

  function draw() {
    const media = track.parentElement;
    /** @type {VTTCue[]} */
    const cues = [...(track.track.cues ?? [])];
    // A seek may land a little before the time that it was given.
    const playing = cues.filter((cue) => cue.startTime <= media.currentTime + 0.01).at(-1);
    const key = (/** @type {VTTCue} */ cue) => {
      const onclick = () => {
        media.currentTime = cue.startTime;
        // The player says so itself if it cannot play, and a pause may cut in.
        media.play().catch(() => {});
      };
      const title = visible(cue.getCueAsHTML().textContent);
      return h("button.key.small", { onclick, "aria-pressed": cue === playing }, `${timeOf(cue.startTime)} ${title}`);
    };
    patch(list, cues.length > 1 && cues.map(key));
  }

  return { track, list };
}
