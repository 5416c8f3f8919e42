// A video or a sound, with the captions and chapters that lie beside it.

import { h, Island, island, patch } from "../page/dom.js";
import { chaptersFrom } from "./chapters.js";

/** @typedef {{ kind: string, src: string, captions?: string, chapters?: string }} Playing */

class Player extends Island {
  /** @type {Playing} */
  // @ts-expect-error `island` sets it before the first `draw`.
  value;
  #drawn = "";

  /** Whatever else changes on the page, it plays on until its own files do. */
  draw() {
    if (this.#drawn === JSON.stringify(this.value)) return;
    this.#drawn = JSON.stringify(this.value);
    const { kind, src, captions, chapters } = this.value;
    // A browser draws captions only over a picture.
    const said = h("p.said");
    const oncuechange = (/** @type {any} */ { target }) => {
      const cues = [...target.track.activeCues].map((cue) => cue.getCueAsHTML().textContent);
      if (kind === "audio") patch(said, cues.join("\n"));
    };
    const onerror = () => patch(said, "This browser cannot play it. Save it, and play it elsewhere.");
    const contents = chapters ? chaptersFrom(chapters) : null;
    this.replaceChildren(
      h(
        kind,
        { src, controls: true, preload: "metadata", playsinline: true, onerror },
        captions && h("track", { kind: "captions", label: "Captions", src: captions, default: true, oncuechange }),
        contents?.track,
      ),
      said,
      contents?.list ?? "",
    );
  }
}

export const player = island("kj-player", Player);
