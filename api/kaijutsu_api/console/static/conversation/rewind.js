// Going back to before a prompt, and following a rewind to its fork.

import { runAloud } from "../kernel/aloud.js";
import { kj, put, Refusal } from "../kernel/api.js";
import { openSheet } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { oneLine, visible } from "../page/format.js";
import { notify, problem } from "../page/notices.js";
import { go } from "../page/route.js";

/** @typedef {{ name: string, effect: string, verb: string, flags: string[] }} Way */
/** @typedef {{ restored: string[], removed: string[], conflicts: string[], caveats: string[] }} Plan */

const DRAFT_EXISTS = "KJA05";
const MOST_NAMED = 20;
/** @type {Plan} */
const NO_FILES = { restored: [], removed: [], conflicts: [], caveats: [] };
/** @type {Way[]} */
const WAYS = [
  {
    name: "Rewind both",
    effect: "The files are put back, and the conversation goes on in a fork.",
    verb: "rewind",
    flags: [],
  },
  {
    name: "Rewind the conversation only",
    effect: "It goes on in a fork, and the files stay as they are.",
    verb: "rewind",
    flags: ["--only=conversation"],
  },
  {
    name: "Rewind the files only",
    effect: "They are put back. The conversation stays, and the model is told.",
    verb: "rewind",
    flags: ["--only=files"],
  },
  {
    name: "Fork from here",
    effect: "A new context shares this folder, and the files stay as they are.",
    verb: "fork",
    flags: [],
  },
  {
    name: "Fork with its own files",
    effect: "A new context gets a folder with the files as they were.",
    verb: "fork",
    flags: ["--files"],
  },
];

/**
 * The prompt becomes the draft there, unless the kernel or another seat has saved one.
 * @param {string} fork
 * @param {string} prompt
 * @param {AbortSignal} signal Someone who has left the view meanwhile is not moved.
 */
export async function followTo(fork, prompt, signal) {
  try {
    await put(`/v1/contexts/${fork}/draft`, { content: prompt, expect: 0 });
  } catch (error) {
    if (!(error instanceof Refusal && "code" in error && error.code === DRAFT_EXISTS)) throw error;
  } finally {
    if (!signal.aborted) go("context", fork, { write: 1 });
  }
}

/**
 * Nothing is done but by the button, which is there only once the preview is.
 * @param {string} contextId
 * @param {{ id: number, content: string }} prompt
 * @param {AbortSignal} signal
 * @param {Way} way The one that is chosen at first.
 */
export function openRewind(contextId, prompt, signal, way = WAYS[0]) {
  let [isForced, isWorking, previews] = [false, false, 0];
  /** @type {Plan | null} */
  let plan = null;
  /** @type {unknown} */
  let failure = null;
  const inside = h(".inside");
  const sheet = openSheet(".form.rewind", "Rewind", inside);
  signal.addEventListener("abort", () => sheet.close());

  const argv = () => [way.verb, contextId, `--before=${prompt.id}`, ...way.flags, ...(isForced ? ["--force"] : [])];

  /**
   * @param {Way} chosen
   * @param {boolean} force
   * @param {unknown} [after] The failure that it follows, which stays on the sheet.
   */
  async function preview(chosen, force, after = null) {
    const mine = ++previews;
    [way, isForced, plan, failure] = [chosen, force, null, after];
    draw();
    try {
      const found = way.verb === "fork" ? NO_FILES : await kj(...argv(), "--dry-run");
      if (mine === previews) plan = found;
    } catch (error) {
      if (mine === previews) failure = error;
    }
    draw();
  }

  async function carryOut() {
    if (isWorking) return;
    [isWorking, failure] = [true, null];
    draw();
    let done;
    try {
      done = await runAloud(argv());
    } catch (error) {
      isWorking = false;
      // A sheet that was closed meanwhile can show nothing.
      if (!sheet.open) throw error;
      return preview(way, false, error);
    }
    sheet.close();
    if (way.verb === "fork") return followTo(done.id, prompt.content, signal);
    // The feed takes the page to the fork, as it does after a rewind from any other seat.
    const files = done.restored.length + done.removed.length;
    notify(`Rewound. Files put back: ${files}.`, { offer: ["Take back", () => takeBack(contextId)] });
  }

  /** @param {Way} each */
  const choice = (each) =>
    h(
      "label",
      { key: each.name },
      h("input", {
        type: "radio",
        name: "way",
        checked: each === way,
        disabled: isWorking,
        onchange: () => preview(each, false),
      }),
      each.name,
    );

  /**
   * @param {string} selector
   * @param {string} label
   * @param {() => unknown} onclick
   */
  const button = (selector, label, onclick) => h(selector, { key: label, disabled: isWorking, onclick }, label);

  function draw() {
    const mayForce = plan && (plan.conflicts.length > 0 || plan.caveats.some((caveat) => caveat.includes("--force")));
    const label = way.name + (isForced ? ", by force" : "");
    patch(
      inside,
      h("h2", "Go back to before this prompt"),
      h("p.dim", visible(oneLine(prompt.content, 120))),
      h(".ways", { role: "radiogroup", "aria-label": "What goes back" }, WAYS.map(choice)),
      h(
        ".plan",
        { "aria-live": "polite" },
        Boolean(failure) && problem(failure),
        h("p", way.effect),
        plan ? drawPlan(plan) : !failure && h("p.dim", "Working out what it would do…"),
      ),
      h(
        ".buttons",
        button("button.key", "Cancel", () => sheet.close()),
        !plan && Boolean(failure) && button("button.key", "Try again", () => preview(way, false)),
        mayForce && !isForced && button("button.key", "Preview it with force", () => preview(way, true)),
        plan?.conflicts.length === 0 && button(isForced ? "button.key.stop" : "button.key.primary", label, carryOut),
      ),
    );
  }

  preview(way, false);
}

/** @type {(name: string) => typeof openRewind} */
const startingAt = (name) => (contextId, prompt, signal) =>
  openRewind(
    contextId,
    prompt,
    signal,
    WAYS.find((way) => way.name === name),
  );

export const openFork = startingAt("Fork from here");
export const openUndo = startingAt("Rewind the files only");

/** @param {Plan} plan */
function drawPlan({ restored, removed, conflicts, caveats }) {
  /**
   * @param {string} doing
   * @param {string[]} paths
   */
  const listed = (doing, paths) => [
    paths.slice(0, MOST_NAMED).map((path) => h("li", `would ${doing} `, h("code", visible(path)))),
    paths.length > MOST_NAMED && h("li", `and would ${doing} ${paths.length - MOST_NAMED} more`),
  ];
  return [
    conflicts.map((path) => h("p.problem", h("code", visible(path)), " has been changed since, by someone else")),
    h("ul", listed("restore", restored), listed("remove", removed)),
    caveats.map((caveat) => h("p.dim", visible(caveat))),
  ];
}

/** @param {string} contextId */
async function takeBack(contextId) {
  await kj("rewind", contextId, "--take-back");
  go("context", contextId);
}
