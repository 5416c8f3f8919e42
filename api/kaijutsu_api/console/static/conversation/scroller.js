// A list of any length in which only the rows near the screen exist.
//
// Heights are guessed until a row has been drawn. Each layout holds one row, the anchor, still on the screen, so
// neither a corrected guess nor a change further up moves what is being read. At the end, it follows the end.

import { h, patch } from "../page/dom.js";
import { eachFrame } from "../page/pace.js";

const MARGIN = 500;
const NEAR_END = 24;
const PAUSE_MS = 2500;

export class Scroller {
  isPinned = true;
  #rows = [];
  #heights = [];
  #measured = new Map();
  #mounted = new Map();
  #anchor = null;
  #expectedTop = 0;
  #pause = null;
  #list = h(".rows");

  /** Rows have an `id`. A row is drawn again only when its `stamp` changes; `guess` gives its likely height. */
  constructor({ draw, stamp, guess, onmove, signal }) {
    Object.assign(this, { draw, stamp, guess, onmove });
    this.node = h(".scroller", { tabindex: 0, role: "log", "aria-label": "Conversation" }, this.#list);
    this.node.onscroll = () => this.node.scrollTop !== this.#expectedTop && this.#layout();
    this.resizes = new ResizeObserver(eachFrame(() => this.#layout(), signal));
    this.resizes.observe(this.node);
    signal.addEventListener("abort", () => this.resizes.disconnect());
  }

  show(rows) {
    this.#noticeScroll();
    if (rows !== this.#rows) this.#heights = rows.map((row) => this.#measured.get(row.id) ?? this.guess(row));
    this.#rows = rows;
    this.#layout();
  }

  pin() {
    this.#noticeScroll();
    this.isPinned = true;
    this.#layout();
  }

  /** Brings a row into view, if it is not. */
  reveal(id) {
    this.#noticeScroll();
    const place = this.#rows.findIndex((row) => row.id === id);
    const offset = this.#topOf(place) - this.node.scrollTop;
    const room = Math.max(0, this.node.clientHeight - this.#heights[place]);
    if (place < 0 || (offset >= 0 && offset <= room)) return;
    this.isPinned = false;
    this.#anchor = { id, place, offset: offset < 0 ? 0 : room };
    this.#layout();
  }

  /** Where it is, for `restore`, or null at the end. */
  get anchor() {
    return this.isPinned ? null : this.#anchor;
  }

  /** Holds a row's top `offset` pixels below the top of the screen. */
  restore({ id, offset }) {
    this.#noticeScroll();
    this.isPinned = false;
    this.#anchor = { id, place: this.#rows.findIndex((row) => row.id === id), offset };
    this.#layout();
  }

  /** Stops following the end, so that a row that is about to grow opens downwards. */
  hold() {
    this.#anchorAt(this.node.scrollTop);
    this.isPinned = false;
  }

  /** Keeps still for a moment, and then follows the end again if it did before. */
  pause() {
    this.#anchorAt(this.node.scrollTop);
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => {
      this.#pause = null;
      if (this.node.isConnected) this.#layout();
    }, PAUSE_MS);
  }

  get firstVisible() {
    return this.#rows[this.#placeAt(this.node.scrollTop)];
  }

  /** The last row that begins on the screen. */
  get lastVisible() {
    return this.#rows[this.#placeAt(this.node.scrollTop + this.node.clientHeight - 1)];
  }

  #noticeScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.node;
    if (scrollTop === this.#expectedTop) return;
    const left = scrollHeight - clientHeight - scrollTop;
    this.isPinned = left < (scrollTop > this.#expectedTop ? NEAR_END : 1);
    this.#expectedTop = scrollTop;
    this.#anchorAt(scrollTop);
  }

  #anchorAt(top) {
    const place = this.#placeAt(top);
    this.#anchor = { id: this.#rows[place]?.id, place, offset: this.#topOf(place) - top };
  }

  #layout() {
    this.#noticeScroll();
    const { clientHeight } = this.node;
    let top;
    // Measuring moves the window, which may bring in more rows to measure.
    for (let pass = 0, isSettled = false; pass < 4 && !isSettled; pass++) {
      top = this.#wantedTop(clientHeight);
      const [first, last] = [this.#placeAt(top - MARGIN), this.#placeAt(top + clientHeight + MARGIN)];
      this.#mount(first, last);
      isSettled = this.#measure(first, last);
      this.#list.style.paddingTop = `${this.#topOf(first)}px`;
      this.#list.style.height = `${this.#topOf(this.#rows.length)}px`;
    }
    top = this.#wantedTop(clientHeight);
    if (Math.abs(this.node.scrollTop - top) >= 1) this.node.scrollTop = top;
    this.#expectedTop = this.node.scrollTop;
    this.isPinned ||= this.#topOf(this.#rows.length) - clientHeight - top < 1;
    this.onmove();
  }

  #wantedTop(clientHeight) {
    const end = Math.max(0, this.#topOf(this.#rows.length) - clientHeight);
    if (this.isPinned && !this.#pause) return end;
    const { id, place, offset } = this.#anchor;
    const now = this.#rows[place]?.id === id ? place : this.#rows.findIndex((row) => row.id === id);
    return Math.max(0, Math.min(end, this.#topOf(now < 0 ? Math.min(place, this.#rows.length) : now) - offset));
  }

  #mount(first, last) {
    const wanted = new Map(this.#rows.slice(first, last + 1).map((row) => [row.id, row]));
    for (const [id, node] of this.#mounted) {
      if (wanted.has(id)) continue;
      this.resizes.unobserve(node);
      this.#mounted.delete(id);
      node.remove();
    }
    let place = this.#list.firstChild;
    for (const [id, row] of wanted) {
      if (!this.#mounted.has(id)) this.resizes.observe(this.#mounted.set(id, h(".slot")).get(id));
      const node = this.#mounted.get(id);
      if (node === place) place = place.nextSibling;
      else this.#list.insertBefore(node, place);
      const stamp = this.stamp(row);
      if (node.stamp !== stamp) patch(node, this.draw(row));
      node.stamp = stamp;
    }
  }

  /** True if every row was as tall as was thought. */
  #measure(first, last) {
    let isSettled = true;
    this.#rows.slice(first, last + 1).forEach(({ id }, n) => {
      const { height } = this.#mounted.get(id).getBoundingClientRect();
      isSettled &&= Math.abs(height - this.#heights[first + n]) < 0.5;
      this.#heights[first + n] = height;
      this.#measured.set(id, height);
    });
    return isSettled;
  }

  #topOf(place) {
    let top = 0;
    for (let n = 0; n < place; n++) top += this.#heights[n];
    return top;
  }

  #placeAt(top) {
    let place = 0;
    while (place < this.#rows.length - 1 && (top -= this.#heights[place]) >= 0) place++;
    return place;
  }
}
