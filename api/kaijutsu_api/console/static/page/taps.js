// A second tap presses a button only if that button was already there at the first.
//
// A tap often changes the page: a row goes, a sheet closes, Reclaim makes way for Allow. Whatever then comes to lie
// under the finger was not chosen.

import { notify } from "./notices.js";

const SECOND_TAP_MS = 2500;
// Two taps this close in time are one gesture, and the second needs no explaining.
const GESTURE_MS = 500;
const NEAR_PX = 48;
const STEP_PX = 12;
const BUTTONS = "button, [role=button]";

/** @type {{ tap: MouseEvent, buttons: Map<Element, DOMRect> } | null} */
let last = null;

/**
 * The buttons that a tap near this one could press, and where they are. One that is covered is not among them.
 * @param {MouseEvent} tap
 */
function buttonsNear({ clientX, clientY }) {
  /** @type {Map<Element, DOMRect>} */
  const buttons = new Map();
  for (let x = -NEAR_PX; x <= NEAR_PX; x += STEP_PX) {
    for (let y = -NEAR_PX; y <= NEAR_PX; y += STEP_PX) {
      const button = document.elementFromPoint(clientX + x, clientY + y)?.closest(BUTTONS);
      if (button && !buttons.has(button)) buttons.set(button, button.getBoundingClientRect());
    }
  }
  return buttons;
}

/**
 * @param {MouseEvent} tap
 * @param {Element} button
 */
function hasSlidUnder(tap, button) {
  if (!last || tap.timeStamp - last.tap.timeStamp > SECOND_TAP_MS) return false;
  if (Math.hypot(tap.clientX - last.tap.clientX, tap.clientY - last.tap.clientY) > NEAR_PX) return false;
  const [before, now] = [last.buttons.get(button), button.getBoundingClientRect()];
  return !before || Math.abs(before.y - now.y) > now.height / 2 || Math.abs(before.x - now.x) > now.width / 2;
}

/** @param {MouseEvent} tap */
function screenTap(tap) {
  // A click that a key or a script made counts no presses.
  if (tap.detail === 0) return;
  const button = tap.target instanceof Element ? tap.target.closest(BUTTONS) : null;
  if (last && button && hasSlidUnder(tap, button)) {
    tap.preventDefault();
    tap.stopPropagation();
    if (tap.timeStamp - last.tap.timeStamp > GESTURE_MS) notify("That button had only just come, so it was not pressed.");
  } else {
    last = { tap, buttons: buttonsNear(tap) };
  }
}

export function guardTaps() {
  addEventListener("click", screenTap, true);
  // Whoever has scrolled or typed since is aiming afresh. A browser cancels the pointer when a touch starts to scroll.
  for (const kind of ["wheel", "pointercancel", "keydown"]) {
    addEventListener(kind, () => (last = null), { capture: true, passive: true });
  }
}
