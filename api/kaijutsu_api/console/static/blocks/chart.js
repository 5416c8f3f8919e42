// The metrics that a command prints, drawn while it runs: one plot for each metric, one line for each run.

import { kj } from "../kernel/api.js";
import { h, Island, island, patch, s } from "../page/dom.js";
import { hueOf, visible } from "../page/format.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 160, 46, 10, 8, 20];
// The width of a digit of a label.
const LETTER = 6.2;
const [SOONEST_MS, LATEST_MS] = [600, 10_000];

function figure(value, digits = 6) {
  const rounded = Number(value.toPrecision(digits));
  return value && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e6) ? rounded.toExponential() : String(rounded);
}

/** Round values that span a range, with the function that places a value between 0 and 1. */
function axis(values, mayBeLog) {
  let [low, high] = values.reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [Infinity, -Infinity]);
  const isLog = mayBeLog && low > 0 && high / low > 100;
  const scaled = isLog ? Math.log10 : (value) => value;
  [low, high] = [scaled(low), scaled(high)];
  if (high - low <= Math.abs(high) * 1e-9) [low, high] = [low - (Math.abs(low) || 1), high + (Math.abs(high) || 1)];
  const rough = (high - low) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const stride = isLog ? Math.ceil(rough) : unit * ([1, 2, 5].find((n) => n * unit >= rough) ?? 10);
  const ticks = Array.from({ length: 6 }, (_, n) => (Math.ceil(low / stride) + n) * stride).filter((t) => t <= high);
  // As many digits as tell one tick from the next.
  const digits = isLog ? 1 : Math.floor(Math.log10(Math.max(-low, high))) - Math.floor(Math.log10(unit)) + 1;
  const marks = ticks.map((tick) => (isLog ? 10 ** tick : tick));
  return {
    isLog,
    ticks: marks.map((value) => ({ value, label: figure(value, Math.max(1, digits)) })),
    place: (value) => (scaled(value) - low) / (high - low),
  };
}

function plot(metric, lines, own) {
  const points = lines.flatMap((line) => line.points);
  const [steps, values] = [0, 1].map((n) => points.map((point) => point[n]));
  const [across, up] = [axis(steps), axis(values, true)];
  const widest = ({ ticks }) => LETTER * Math.max(...ticks.map(({ label }) => label.length));
  const left = Math.max(LEFT, widest(up) + 8);
  const apart = Math.ceil(((widest(across) + LETTER) * across.ticks.length) / (WIDTH - left - RIGHT));
  const x = (step) => (left + across.place(step) * (WIDTH - left - RIGHT)).toFixed(1);
  const y = (value) => (HEIGHT - BOTTOM - up.place(value) * (HEIGHT - TOP - BOTTOM)).toFixed(1);
  const look = (line) => (line.run === own ? {} : { style: { "--hue": hueOf(line.context) } });
  const trace = (line) =>
    s(
      "g.trace",
      look(line),
      s("polyline", { points: line.points.map(([step, value]) => `${x(step)},${y(value)}`).join(" ") }),
      s("circle", { cx: x(line.points.at(-1)[0]), cy: y(line.points.at(-1)[1]), r: 2.5 }),
    );
  const reading = (line) =>
    h("span.trace", look(line), lines.length > 1 && h("bdi", line.context, " "), figure(line.points.at(-1)[1]));
  return h(
    "figure.plot",
    { key: metric },
    h("figcaption", h("b", visible(metric)), up.isLog && h("small", "log scale"), lines.map(reading)),
    s(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${metric} by step` },
      up.ticks.map(({ value, label }) => [
        s("line", { x1: left, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
        s("text", { x: left - 6, y: y(value), dy: 3, "text-anchor": "end" }, label),
      ]),
      across.ticks
        .filter((_, n) => n % apart === 0)
        .map(({ value, label }) => s("text", { x: x(value), y: HEIGHT - 4, "text-anchor": "middle" }, label)),
      lines.map(trace),
    ),
  );
}

class Chart extends Island {
  #run;
  #timer;
  #latest = 0;
  #seen = "";
  #pause = SOONEST_MS;
  #withForks = false;

  draw({ run, isYoung }) {
    if (this.#run === run) return;
    this.#run = run;
    patch(this);
    this.#later(isYoung ? SOONEST_MS : 0);
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
    this.#run = undefined;
  }

  #later(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#load(), ms);
  }

  async #load() {
    const [run, request, asked] = [this.#run, ++this.#latest, performance.now()];
    let chart;
    try {
      chart = await kj("chart", run, ...(this.#withForks ? ["--forks"] : []));
    } catch (error) {
      // A call that was denied, or that ran no command, is no run.
      if (error.status === 422) return;
      if (!error.isPassing) throw error;
    }
    if (request !== this.#latest || run !== this.#run) return;
    const seen = JSON.stringify(chart);
    // A quiet server may run for hours, so it is asked less and less often.
    this.#pause = seen === this.#seen ? Math.min(LATEST_MS, this.#pause * 1.3) : SOONEST_MS;
    this.#seen = seen;
    // Thinning a long run takes seconds, and one chart must not keep the database busy.
    const soonest = 3 * (performance.now() - asked);
    if (!chart || chart.is_live || chart.has_live_fork) this.#later(Math.max(this.#pause, soonest));
    // A fork may yet begin another run.
    else if (this.#withForks) this.#later(Math.max(LATEST_MS, soonest));
    if (chart?.series.length) this.#show(chart, run);
  }

  #show({ is_live, has_live_fork, series }, run) {
    const metrics = new Set(series.filter((line) => line.run === run).map((line) => line.metric));
    const linesOf = (metric) => series.filter((line) => line.metric === metric);
    const onclick = () => {
      this.#withForks = !this.#withForks;
      this.#later(0);
    };
    patch(
      this,
      h(
        "header",
        h("i.lamp", { "data-state": is_live || has_live_fork ? "running" : "done" }),
        h("span.legend.grows", `run ${run}`, is_live ? ", live" : has_live_fork && ", a fork is live"),
        h("button.key.small", { onclick, "aria-pressed": this.#withForks }, "Compare forks"),
      ),
      [...metrics].map((metric) => plot(metric, linesOf(metric), run)),
    );
  }
}

/** Takes { run, isYoung }, and draws nothing until the run has a point. Most young runs end before it asks. */
export const chart = island("kj-chart", Chart);
