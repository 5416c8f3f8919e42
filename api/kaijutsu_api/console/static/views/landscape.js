// One picture of a project's tree, lit where contexts have lately read and written.

import { get, kj } from "../kernel/api.js";
import { isLive, kernel, reload, watch } from "../kernel/state.js";
import { ageOf, collisionsIn, Hues, looksAlike } from "../landscape/heat.js";
import { Land, middleOf } from "../landscape/land.js";
import { fileCard, flags, ring, rings, roll } from "../landscape/marks.js";
import { paintLand, paintLights } from "../landscape/paint.js";
import { h, patch } from "../page/dom.js";
import { plural, visible } from "../page/format.js";
import { problem } from "../page/notices.js";
import { eachFrame, every } from "../page/pace.js";
import { go } from "../page/route.js";
import { latestFirst } from "../parts/context.js";
import { notYetRead } from "../parts/unknown.js";

/** @typedef {import("../landscape/heat.js").Touch} Touch */

const [BUSY_MS, FADE_MS, TREE_MS] = [2000, 20_000, 600_000];
// How near to a lit file a press may land and still mean it, in pixels.
const [NEAR, NEAR_FOR_A_FINGER] = [6, 18];

/** @param {string} folder */
const projectOf = (folder) => folder.replace(/(\/\.kj\/worktrees\/[^/]+)+/, "");

/** Each folder in which a context works, with the latest of them. The folder in which one last worked comes first. */
function projects() {
  const working = [...kernel.contexts.values()].filter(({ cwd, state }) => cwd && state !== "archived");
  const byFolder = Map.groupBy(working.sort(latestFirst), ({ cwd }) => projectOf(cwd));
  return [...byFolder].map(([folder, [{ id }]]) => ({ folder, id }));
}

/**
 * @param {HTMLElement} root
 * @param {{ id: string, signal: AbortSignal }} place The id is of any context that works in the project.
 */
export async function mount(root, { id, signal }) {
  if (id) {
    const context = kernel.contexts.get(id) ?? (await kj("context", "info", "--", id));
    if (!signal.aborted) new Landscape(root, { id: context.id, folder: projectOf(context.cwd ?? "") }, signal);
    return;
  }
  patch(root, h(".empty", h("p.dim", "No context has a folder yet. Its files will be drawn here.")));
  let isShown = false;
  watch(() => {
    const [project] = isShown ? [] : projects();
    if (!project) return;
    isShown = true;
    new Landscape(root, project, signal);
  }, signal);
}

class Landscape {
  /** @type {Land | null} */
  #land = null;
  /** @type {{ isPassing?: boolean } | null} */
  #failure = null;
  /** @type {Touch[]} Newest first, as the kernel gave them. */
  #heard = [];
  /** @type {Touch[]} Those that are of files. */
  #touches = [];
  /** @type {{ path: string, x: number, y: number }[]} Where each light was last painted. */
  #spots = [];
  #hues = new Hues();
  /** @type {{ path: string, change?: import("../landscape/marks.js").Change | null } | null} */
  #chosen = null;
  #stale = { land: true, lights: true };
  head = h("header");
  ground = h("canvas.ground");
  lights = h("canvas.lights");
  pointed = h(".marks");
  marks = h(".marks");
  roll = h("ul.roll");

  /**
   * @param {HTMLElement} root
   * @param {{ id: string, folder: string }} project
   * @param {AbortSignal} signal
   */
  constructor(root, project, signal) {
    this.root = root;
    this.project = project;
    this.route = `/v1/console/landscape/${project.id}`;
    this.redraw = eachFrame(() => this.#draw(), signal);
    this.map = h(
      ".map",
      {
        onpointermove: (/** @type {PointerEvent} */ event) => event.pointerType === "mouse" && this.#point(event),
        onpointerleave: () => patch(this.pointed),
        onclick: (/** @type {PointerEvent} */ event) =>
          event.target === this.lights && this.#choose(this.#fileAt(event)),
      },
      this.ground,
      this.lights,
      this.pointed,
      this.marks,
    );
    root.replaceChildren(this.head, this.map, this.roll);
    root.ariaBusy = "true";

    const repaint = () => this.#repaint({ land: true, lights: true });
    const [resizes, themes] = [new ResizeObserver(repaint), new MutationObserver(repaint)];
    resizes.observe(this.map);
    themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint, { signal });
    signal.addEventListener("abort", () => [resizes, themes].forEach((observer) => observer.disconnect()));

    const listen = reload(async () => {
      const heard = await get(`${this.route}/touches`);
      if (looksAlike(this.#heard, heard)) return;
      this.#heard = heard;
      this.#light();
    }, signal);
    every(BUSY_MS, () => [...kernel.contexts.values()].some(isLive) && listen(), signal);
    every(FADE_MS, () => (this.#failure?.isPassing ? this.#survey() : listen()), signal);
    every(TREE_MS, () => this.#survey(), signal);
    watch(this.redraw, signal);
    this.#survey();
  }

  async #survey() {
    try {
      [this.#land, this.#failure] = [new Land((await get(`${this.route}/tree`)).folders), null];
      if (this.#chosen) this.#land.add(this.#chosen.path);
    } catch (/** @type {any} */ error) {
      if (!(this.#land && error.isPassing)) [this.#land, this.#touches, this.#failure] = [null, [], error];
    }
    this.#repaint({ land: true });
    this.#light();
  }

  /** A file that was made or deleted since the folder was listed gets a cell, and a word that names no file is dropped. */
  #light() {
    const land = this.#land;
    if (!land) return;
    const { count } = land;
    for (const { path, since_write } of this.#heard) if (since_write !== null) land.add(path);
    this.#touches = this.#heard.filter(({ path }) => land.has(path));
    this.#hues.update([...new Set(this.#touches.map((touch) => touch.context_id))].sort());
    this.#repaint({ lights: true, ...(land.count > count && { land: true }) });
  }

  /** @param {{ land?: boolean, lights?: boolean }} layers */
  #repaint(layers) {
    Object.assign(this.#stale, layers);
    if (layers.land && this.#land?.count) this.root.ariaBusy = "true";
    this.redraw();
  }

  #draw() {
    const [land, touches, hues] = [this.#land, this.#touches, this.#hues];
    const byContext = [...Map.groupBy(touches, (touch) => touch.context_id).values()];
    const [latest, collisions] = [byContext.map(([newest]) => newest), collisionsIn(touches)];
    patch(this.head, this.#title());
    this.map.classList.toggle("bare", !land?.count);
    if (!land?.count) {
      const nothing = land ? h("p.dim", "This folder has no files yet.") : notYetRead();
      patch(this.roll);
      return patch(this.marks, h(".empty", this.#failure ? problem(this.#failure) : nothing));
    }
    patch(
      this.roll,
      roll(latest, collisions, hues, (path) => this.#choose(path)),
    );
    if (this.#stale.land) {
      land.arrange(this.map.clientWidth, this.map.clientHeight);
      paintLand(this.ground, land);
    }
    if (this.#stale.land || this.#stale.lights) {
      paintLights(this.lights, land, touches, hues);
      this.#spots = touches.map(({ path }) => ({ path, ...middleOf(land.cellOf(path)) }));
    }
    this.#stale = { land: false, lights: false };
    patch(this.marks, rings(land, collisions), flags(land, latest, hues), this.#card(land));
    this.root.ariaBusy = "false";
  }

  #title() {
    const { folder } = this.project;
    const others = projects().filter((project) => project.folder !== folder);
    const onchange = (/** @type {{ target: HTMLSelectElement }} */ { target }) => go("landscape", target.value);
    const given = Map.groupBy(this.#heard, (touch) => touch.context_id).values();
    const unlit = [...given].reduce((sum, own) => sum + own[0].touched - own.length, 0);
    return [
      h("h1", { title: folder }, h("bdi", folder.split("/").at(-1))),
      h(
        "small.grows",
        this.#land && plural(this.#land.count, "file"),
        unlit > 0 && `; ${plural(unlit, "touched file")} not lit`,
      ),
      h("span.clue.legend", h("i.read"), "read", h("i.written"), "written"),
      others.length > 0 &&
        h(
          "select.key.small",
          { key: "projects", "aria-label": "Project", onchange },
          h("option", { value: "", selected: true, disabled: true }, "Projects"),
          others
            .sort((a, b) => a.folder.localeCompare(b.folder))
            .map((project) => h("option", { key: project.folder, value: project.id }, project.folder)),
        ),
    ];
  }

  /** @param {Land} land */
  #card(land) {
    if (!this.#chosen) return null;
    const { path, change } = this.#chosen;
    const own = this.#touches.filter((touch) => touch.path === path).sort((a, b) => ageOf(a) - ageOf(b));
    const card = fileCard(path, own, change, this.#hues, () => this.#choose(null));
    card.classList.toggle("high", middleOf(land.cellOf(path)).y > land.top.box.height / 2);
    return [ring("i.ring.chosen", land, path), card];
  }

  /**
   * Among cells of a pixel or two, it is the lit one that was meant.
   * @param {PointerEvent} event
   */
  #fileAt({ clientX, clientY, pointerType }) {
    const land = this.#land;
    if (!land?.count || this.#stale.land) return null;
    const { left, top } = this.map.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    let [found, nearest] = [land.fileAt(x, y), pointerType === "touch" ? NEAR_FOR_A_FINGER : NEAR];
    for (const spot of this.#spots) {
      const distance = Math.sqrt((spot.x - x) ** 2 + (spot.y - y) ** 2);
      if (distance < nearest) [found, nearest] = [spot.path, distance];
    }
    return found;
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const path = event.target === this.lights && this.#fileAt(event);
    patch(this.pointed, path && this.#land && [ring("i.ring", this.#land, path), h("code.caption", visible(path))]);
  }

  /** @param {string | null} path */
  async #choose(path) {
    this.#chosen = path === null ? null : { path };
    const chosen = this.#chosen;
    this.redraw();
    if (!chosen) return;
    chosen.change = await get(`${this.route}/latest`, { path });
    this.redraw();
  }
}
