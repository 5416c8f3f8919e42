// Shows where in a row a search's words are.

/**
 * Marks each place where the row has this text, and gives how far down the row the first is.
 * @param {Element} row
 * @param {string} text
 * @param {AbortSignal} signal The marks go when it aborts.
 */
export function markMatches(row, text, signal) {
  const body = row.querySelector(".body") ?? row;
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  /** @type {{ node: Node, start: number }[]} */
  const pieces = [];
  let whole = "";
  while (walker.nextNode()) {
    pieces.push({ node: walker.currentNode, start: whole.length });
    whole += walker.currentNode.nodeValue;
  }
  /**
   * @param {number} at
   * @param {boolean} isEnd
   * @returns {[Node, number]}
   */
  function point(at, isEnd) {
    const { node, start } = pieces.findLast((piece) => piece.start <= at - Number(isEnd)) ?? pieces[0];
    return [node, at - start];
  }
  const ranges = [];
  for (let at = whole.indexOf(text); at >= 0 && ranges.length < 100; at = whole.indexOf(text, at + text.length)) {
    const range = new Range();
    range.setStart(...point(at, false));
    range.setEnd(...point(at + text.length, true));
    ranges.push(range);
  }
  CSS.highlights.set("found", new Highlight(...ranges));
  signal.addEventListener("abort", () => CSS.highlights.delete("found"));
  return ranges.length ? ranges[0].getBoundingClientRect().top - row.getBoundingClientRect().top : 0;
}
