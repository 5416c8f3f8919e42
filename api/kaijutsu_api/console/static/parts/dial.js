// The time well, drawn: ten ACTIVE seats, ten RECENT ones inside them, and the horizon at the centre.

import { stateOf } from "../kernel/state.js";
import { s } from "../page/dom.js";
import { secondsSince } from "../page/format.js";
import { fitted } from "../text/fit.js";
import { statusOf } from "./context.js";

// Radii, in a dial of radius 500, and the size of a name on a large and a small screen.
const RINGS = {
  active: { inner: 316, outer: 444, name: 381, note: 345, sizes: [24, 30] },
  recent: { inner: 196, outer: 306, name: 252, note: 222, sizes: [19, 24] },
};
const HORIZON = 150;
const SEAT = 36;
const METER_BARS = 14;
const MOST_SPECKS = 90;
const GOLDEN_ANGLE = 137.508;
const REST_MS = 90;
const SANS = getComputedStyle(document.documentElement).getPropertyValue("--sans");
let resting;

/** Degrees run clockwise from the top. */
function point(radius, degrees) {
  const angle = (degrees * Math.PI) / 180;
  return [(radius * Math.sin(angle)).toFixed(1), (-radius * Math.cos(angle)).toFixed(1)];
}

const arc = (radius, from, to) =>
  `${point(radius, from)} A${radius} ${radius} 0 0 ${Number(to > from)} ${point(radius, to)}`;
const spoke = (inner, outer, degrees) => `M${point(inner, degrees)}L${point(outer, degrees)}`;
const range = (count) => [...Array(count).keys()];

/** From 1 while it plays down to 0 after a day, on a scale on which the first minutes count most. */
const heatOf = (context) =>
  stateOf(context) === "running" ? 1 : Math.max(0, 0.9 - Math.log1p(secondsSince(context.active_at) / 20) / 9.3);

/** `rings` has the contexts of active, recent and horizon. */
export function dial(rings, { chosenId, isSmall, isUnread, beyond, choose, open, openHorizon }) {
  const seat = (ring) => (context, number) => {
    const isChosen = context && context.id === chosenId;
    // A mouse chooses a seat by resting on it, not by crossing it, and a finger by a first tap.
    const handlers = context && {
      onpointermove: ({ pointerType }) => {
        clearTimeout(resting);
        if (pointerType === "mouse") resting = setTimeout(choose, REST_MS, context);
      },
      onpointerleave: () => clearTimeout(resting),
      onclick: ({ pointerType }) => {
        clearTimeout(resting);
        (isChosen || pointerType === "mouse" ? open : choose)(context);
      },
    };
    return s(
      `g.seat.${ring}`,
      {
        key: `${ring}-${number}`,
        class: { taken: context, chosen: isChosen },
        style: { "--heat": context ? heatOf(context).toFixed(2) : 0 },
        role: context && "link",
        "aria-label": context && `${ring.toUpperCase()} ${number}: ${context.label}`,
        "data-state": context && (isUnread(context) ? "unread" : stateOf(context)),
        ...handlers,
      },
      face(ring, number, context, isSmall, context && isUnread(context)),
      isChosen && s("path.cursor", { d: outline(RINGS[ring], number, -3) }),
    );
  };
  return s(
    "svg.dial",
    { viewBox: "-500 -500 1000 1000", class: { small: isSmall } },
    bezel(),
    rings.active.map(seat("active")),
    rings.recent.map(seat("recent")),
    horizon(rings.horizon, beyond, openHorizon),
  );
}

function bezel() {
  const ticks = range(180)
    .map((n) => n * 2)
    .filter((degrees) => Math.abs(((degrees + 18) % SEAT) - 18) > 2);
  const numeral = (number) => {
    const [x, y] = point(474, number * SEAT);
    return s("text.numeral", { x, y }, number);
  };
  return s(
    "g.bezel",
    s("path", {
      d: ticks
        .map((degrees) => spoke(degrees % SEAT === 18 ? 458 : 469, degrees % SEAT === 18 ? 490 : 479, degrees))
        .join(""),
    }),
    range(10).map(numeral),
  );
}

/** An arc across a seat, clockwise if `way` is 1. The gap between seats is as wide at the rim as at the hub. */
function across(number, radius, way, inset = 3) {
  const half = SEAT / 2 - ((5 + inset) / radius) * (180 / Math.PI);
  return arc(radius, number * SEAT - way * half, number * SEAT + way * half);
}

const outline = ({ inner, outer }, number, inset) =>
  `M${across(number, outer - inset, 1, inset)}L${across(number, inner + inset, -1, inset)}Z`;

function face(ring, number, context, isSmall, isUnread) {
  const { outer, name, note, sizes } = RINGS[ring];
  const middle = number * SEAT;
  const shape = s("path.face", { d: outline(RINGS[ring], number, 3) });
  if (!context) return shape;

  // Words in the lower half run the other way, so that none is upside down.
  const way = middle > 90 && middle < 270 ? -1 : 1;
  const words = (part, radius, text, style = {}) => [
    s("path.track", { id: `${ring}-${number}-${part}`, d: `M${across(number, radius, way)}` }),
    s(`text.${part}`, { style }, s("textPath", { href: `#${ring}-${number}-${part}`, startOffset: "50%" }, text)),
  ];
  const lit = Math.ceil(heatOf(context) * METER_BARS);
  const bar = (n) => spoke(outer - 26, outer - 15, middle + way * (n - (METER_BARS - 1) / 2) * 1.9);
  const [first, second] = way > 0 ? [name, note] : [note + 5, name + 4];
  const [radius, full] = [isSmall ? (name + note) / 2 + 4 : first, sizes[Number(isSmall)]];
  // Letters beyond the ends of a path are not drawn, so a long name is set smaller, and then shortened.
  const at = (size) => fitted(context.label, (radius * SEAT * Math.PI) / 180 - 26, `560 ${size}px ${SANS}`);
  const size = at(full) === context.label ? full : Math.round(full * 0.8);
  const status = isUnread ? "unread" : statusOf(context);
  return [
    s("title", context.label, context.gist && `: ${context.gist}`),
    shape,
    s("path.meter", { d: range(METER_BARS).map(bar).join("") }),
    s("path.meter.lit", { d: range(lit).map(bar).join("") }),
    words("name", radius, at(size), { "font-size": `${size}px` }),
    !isSmall &&
      words("note", second, ring === "recent" ? `r${number} · ${status.replace(/needs approval|has a question/, "asks")}` : status),
  ];
}

/** Each context beyond the horizon is a speck, and the longer it has been still, the further it has sunk. */
function horizon(contexts, total, onclick) {
  const speck = (context, n) => {
    const depth = n / MOST_SPECKS;
    const [cx, cy] = point(HORIZON - 14 - 62 * Math.sqrt(depth), n * GOLDEN_ANGLE);
    return s("circle.speck", { cx, cy, r: (4.2 - 3 * depth).toFixed(1), "data-state": stateOf(context) });
  };
  return s(
    "g.horizon",
    { onclick, role: "button", "aria-label": `${total} beyond the horizon` },
    [182, 171, 163, 157, 153].map((r) => s("circle.ripple", { r })),
    s("circle.abyss", { r: HORIZON }),
    contexts.slice(0, MOST_SPECKS).map(speck),
    s("text.total", { y: -10 }, total),
    s("text.caption", { y: 34 }, "HORIZON"),
  );
}
