// The blocks that reviews and evidence leave in a context.

import { objectUrl } from "../kernel/api.js";
import { h } from "../page/dom.js";
import { linesOf, visible } from "../page/format.js";
import { linkTo } from "../page/route.js";
import { chart } from "./chart.js";
import { picture } from "./media.js";

const [HEAD_LINES, TAIL_LINES] = [2, 8];
const ENDING = /^\[(Exit code \d+|Stopped|Lost)\. (?:The whole output is \/v\/cas\/([0-9a-f]{64})|The kj that .*)\]$/;

export function review(text, block) {
  const open = block.detail?.review && h("a.key", { href: linkTo("review", block.detail.review) }, "Open the review");
  return h(".proof", h("p.plain", text.split("\n")[0]), open);
}

export function log(text, block) {
  const lines = linesOf(text);
  const [, outcome, hash] = ENDING.exec(lines.at(-1)) ?? [];
  if (outcome) lines.pop();
  const hidden = lines.length - HEAD_LINES - TAIL_LINES;
  if (hidden > 1) lines.splice(HEAD_LINES, hidden, `⋯ ${hidden} lines`);
  const whole = hash && h("a.whole", { href: objectUrl(hash), target: "_blank", rel: "noopener" }, "Whole output");
  return h(
    ".tool",
    h(
      ".call",
      h("i.lamp", { "data-state": !outcome ? "running" : outcome === "Exit code 0" ? "done" : "failed" }),
      h("span.legend", lines.shift()),
      h("small", outcome),
      whole,
    ),
    h("pre.output", visible(lines.join("\n"))),
    h("div", chart({ run: block.id })),
  );
}

export function desktop(text) {
  const found = (pattern) => [...text.matchAll(pattern)].map((match) => match.slice(1));
  const [[video] = []] = found(/^Video: \/v\/cas\/([0-9a-f]{64})$/gm);
  const chapter = ([seconds, title]) => {
    function onclick({ currentTarget }) {
      const player = currentTarget.closest(".proof").querySelector("video");
      player.currentTime = seconds;
      player.play();
    }
    const time = `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
    return h("button.key.small", { onclick, disabled: !video }, h("span", time, " ", visible(title)));
  };
  const screenshots = found(/^Screenshot: \/v\/cas\/([0-9a-f]{64})$/gm).flat();
  // A video's first frame is an empty screen.
  const poster = screenshots[0] && objectUrl(screenshots[0]);
  return h(
    ".proof",
    h("p.plain", text.split("\n")[0]),
    video && h("video", { src: objectUrl(video), poster, controls: true, preload: "metadata" }),
    h(".buttons", found(/^Chapter at ([0-9.]+) s: (.*)$/gm).map(chapter)),
    h(
      ".buttons",
      screenshots.map((hash) => picture(hash, "A screenshot")),
    ),
  );
}
