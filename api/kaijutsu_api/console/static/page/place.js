// What Back and Forward return to: how far each page of the history was scrolled, and which link had the focus.

/** @typedef {{ top?: number, link?: string | null } & Record<string, unknown>} Place A view may keep more in it. */

/** @type {Map<number, Place>} */
const places = new Map();

/** The record of the present page of the history, for a view to read and change. */
export function thisPlace() {
  if (!history.state) history.replaceState(Math.random(), "");
  const place = places.get(history.state) ?? {};
  places.set(history.state, place);
  return place;
}

/**
 * Changes the address without making a page in the history.
 * @param {string} link
 */
export const amendAddress = (link) => history.replaceState(history.state, "", link);

/**
 * Notes a view's place until it is left. If it had one, it goes back there as soon as enough has been drawn.
 * @param {HTMLElement} view
 * @param {AbortSignal} signal
 */
export function keepPlace(view, signal) {
  const place = thisPlace();
  const { top = 0, link } = place;
  const drawn = new MutationObserver(() => {
    const left = [...view.querySelectorAll("a")].find((each) => each.getAttribute("href") === link);
    left?.focus({ preventScroll: true });
    view.scrollTop = top;
    if (view.scrollTop >= top - 1 && (left || !link)) drawn.disconnect();
  });
  if (top || link) drawn.observe(view, { childList: true, subtree: true });
  for (const kind of ["wheel", "pointerdown", "keydown"])
    addEventListener(kind, () => drawn.disconnect(), { signal, passive: true });
  signal.addEventListener("abort", () => {
    drawn.disconnect();
    place.top = view.scrollTop;
    place.link = view.querySelector("a:focus")?.getAttribute("href");
  });
}
