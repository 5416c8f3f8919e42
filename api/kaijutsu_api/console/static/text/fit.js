// Shortens a name to a width.

const ruler = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
const LETTERS = new Intl.Segmenter();

/**
 * It leaves out the middle, since names that begin alike, such as a fork's and its parent's, differ at the end.
 * @param {string} name
 * @param {number} width In pixels.
 * @param {string} font As in CSS.
 */
export function fitted(name, width, font) {
  ruler.font = font;
  const fits = (/** @type {string} */ text) => ruler.measureText(text).width <= width;
  if (fits(name)) return name;
  const letters = Array.from(LETTERS.segment(name), ({ segment }) => segment);
  for (let kept = Math.min(letters.length - 1, 40); kept > 0; kept--) {
    const start = Math.floor(kept / 3);
    const short = `${letters.slice(0, start).join("")}…${letters.slice(start - kept).join("")}`;
    if (fits(short)) return short;
  }
  return "…";
}
