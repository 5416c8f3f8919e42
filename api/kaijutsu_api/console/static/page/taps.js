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

/** @typedef {{ meaning: string, box: DOMRect }} Placed */

/** @type {{ tap: MouseEvent, buttons: Map<Element, Placed> } | null} */
let last = null;

/**
 * A button that was drawn afresh is the same one if it has the same label, in the same keyed row, sheet and view.
 * @param {Element} button
 * @returns {Placed}
 */
function placed(button) {
  const parts = [location.hash.split("?")[0], button.closest("dialog")?.ariaLabel, button.textContent];
  for (let node = button.parentElement; node; node = node.parentElement) if ("key" in node) parts.push(`${node.key}`);
  return { meaning: JSON.stringify(parts), box: button.getBoundingClientRect() };
}

/**
 * The buttons that a tap near this one could press, and where they are. One that is covered is not among them.
 * @param {MouseEvent} tap
 */
function buttonsNear({ clientX, clientY }) {
  /** @type {Map<Element, Placed>} */
  const buttons = new Map();
  for (let x = -NEAR_PX; x <= NEAR_PX; x += STEP_PX) {
    for (let y = -NEAR_PX; y <= NEAR_PX; y += STEP_PX) {
      const button = document.elementFromPoint(clientX + x, clientY + y)?.closest(BUTTONS);
      if (button && !buttons.has(button)) buttons.set(button, placed(button));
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
  const { meaning, box } = placed(button);
  const before = last.buttons.get(button) ?? [...last.buttons.values()].find((each) => each.meaning === meaning);
  return !before || Math.abs(before.box.y - box.y) > box.height / 2 || Math.abs(before.box.x - box.x) > box.width / 2;
}

/** @param {MouseEvent} tap */
function screenTap(tap) {
  // A click that a key or a script made counts no presses.
  if (tap.detail === 0) return;
  const button = tap.target instanceof Element ? tap.target.closest(BUTTONS) : null;
  if (last && button && hasSlidUnder(tap, button)) {
    tap.preventDefault();
    tap.stopPropagation();
    const isGesture = tap.timeStamp - last.tap.timeStamp < GESTURE_MS;
    if (!isGesture) notify("That button had only just appeared, so it was not pressed. Wait a moment.");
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
