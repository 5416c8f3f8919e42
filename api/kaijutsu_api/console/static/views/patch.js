// The patch bay: a matrix with a row for each player and a column for each node's port. A pin is a route.

import { flags, kj } from "../kernel/api.js";
import { kernel } from "../kernel/state.js";
import { openForm, textField } from "../page/dialog.js";
import { h, patch } from "../page/dom.js";
import { hueOf, plural, voice } from "../page/format.js";
import { bind } from "../page/keys.js";
import { every, oneAtATime } from "../page/pace.js";
import { notYetRead } from "../parts/unknown.js";

const LAMPS = { ready: "done", failed: "failed", unplugged: "idle", "node down": "idle" };

export function mount(root, { signal }) {
  const load = oneAtATime(
    async () => {
      const asked = Promise.all([kj("audio", "devices"), kj("audio", "routes"), kj("transport", "list")]);
      const found = await asked.catch((error) => (error.isPassing ? null : Promise.reject(error)));
      if (found) patch(root, bay(...found, act));
    },
    100,
    signal,
  );
  const act = (...argv) => kj(...argv).then(() => void load());
  root.append(notYetRead());
  load();
  every(1500, load, signal);
  bind("The patch bay", [[["!"], "Panic: end every note", () => act("midi", "panic")]], signal);
}

function bay({ nodes, ports }, routes, tracks, act) {
  if (!nodes.length) {
    return h(
      ".empty",
      h("h1", "No audio node has run"),
      h("p.dim", "Run ", h("code", "kj audio node"), " where there are speakers or an instrument."),
    );
  }
  const sources = tracks.flatMap((track) => {
    const routed = routes
      .filter((route) => route.track === track.name && route.direction === "out")
      .map((route) => route.player);
    return [...new Set([null, ...track.players, "metronome", ...routed])].map((player) => ({
      track: track.name,
      player,
    }));
  });
  const byNode = Map.groupBy(ports, (port) => port.node);
  const portHead = (port) =>
    h(
      "th.port",
      { scope: "col", title: port.error ?? port.state },
      h("span", h("bdi", port.name)),
      h("small", port.direction),
      h("i.lamp", { "data-state": LAMPS[port.state] }),
    );
  const row = (source) =>
    h(
      "tr",
      {
        key: `${source.track}\n${source.player}`,
        class: { whole: !source.player },
        style: { "--hue": hueOf(source.player ?? source.track) },
      },
      h("th", { scope: "row" }, source.player ? voice(source.player) : h("bdi", source.track)),
      ports.map((port) => h("td", pin(source, port, routes, act))),
    );
  return [
    h(
      "section",
      h("h2.legend", "Routes"),
      h(
        ".scrolls",
        h(
          "table.matrix",
          h(
            "thead",
            h(
              "tr",
              h("td"),
              [...byNode].map(([node, own]) => h("th.node", { colspan: own.length }, node)),
            ),
            h("tr", h("td"), ports.map(portHead)),
          ),
          h("tbody", sources.map(row)),
        ),
      ),
      h(
        "p.quiet",
        tracks.length
          ? "A player with no pin follows its track, and a track with none plays on every node. A pin on an input lets you play along."
          : "There is no track to route yet.",
      ),
    ),
    h(
      "section",
      h("h2.legend", "Nodes"),
      nodes.map((node) => rack(node, byNode.get(node.name) ?? [], act)),
    ),
  ];
}

/** An input joins a whole track, so only that row has a hole for it. */
function pin({ track, player }, port, routes, act) {
  const isInput = port.direction === "in";
  if (isInput && player) return null;
  const route = routes.find(
    (each) =>
      each.track === track &&
      each.node === port.node &&
      each.port === port.name &&
      each.direction === port.direction &&
      (isInput || each.player === player),
  );
  const where = flags({ node: port.node, port: port.name });
  const who = ["--", track, ...(player ? [player] : [])];
  const person = `--player=${route?.player ?? kernel.me.name}`;
  const plug = (values = {}) =>
    act("audio", ...(isInput ? ["join", person] : ["route", "--also"]), ...where, ...flags(values), ...who);
  const unplug = () => act("audio", ...(isInput ? ["leave", person] : ["unroute", ...where]), ...who);
  const label = `${player ? `${track} ${player}` : track} ${isInput ? "from" : "to"} ${port.node} ${port.name}`;
  return h(
    "button.pin",
    {
      class: { dead: route && route.state !== "ready" },
      "aria-pressed": Boolean(route),
      "aria-label": label,
      title: label,
      onclick: () => (route ? adjust(label, route, plug, unplug) : plug()),
    },
    route?.channel,
  );
}

function adjust(title, { channel, latency_ms }, plug, unplug) {
  const pull = async ({ currentTarget }) => {
    await unplug();
    currentTarget.closest("dialog").close();
  };
  openForm({
    title,
    fields: [
      textField("MIDI channel", "channel", {
        type: "number",
        min: 1,
        max: 16,
        value: channel,
        placeholder: "the player's own",
      }),
      textField("Latency, in ms", "latency", { type: "number", min: -250, max: 250, step: "any", value: latency_ms }),
      h("button.key", { type: "button", onclick: pull }, "Pull the pin"),
    ],
    verb: "Set",
    submit: plug,
  });
}

function rack(node, ports, act) {
  const health = [
    node.synth,
    node.round_trip_ms !== null && `${node.round_trip_ms.toFixed(1)} ms away`,
    node.dropped > 0 && `${plural(node.dropped, "late note")} dropped`,
  ];
  const line = (port) =>
    h(
      ".line",
      h("i.lamp", { "data-state": LAMPS[port.state] }),
      h("bdi.grows", port.name),
      h(
        "small",
        { title: port.error },
        port.error ?? (port.state === "ready" ? port.wiring.join(", ") || port.direction : port.state),
      ),
    );
  return h(
    "article.rack",
    { key: node.name },
    h(
      ".split",
      h("b.grows", node.name),
      node.is_up
        ? h("button.key.small", { onclick: () => act("midi", "panic", `--node=${node.name}`) }, "Panic")
        : h("span.legend", "down"),
    ),
    h("small", health.filter(Boolean).join(" · ")),
    ports.map(line),
    node.warnings.map((warning) => h("p.warning", warning)),
  );
}
