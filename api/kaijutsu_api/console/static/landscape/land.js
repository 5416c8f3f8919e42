// A project's tree as nested cells. Only folders are laid out: a file's cell follows from its place among its fellows,
// so the work grows with the folders and not with the files.

/** @typedef {{ x: number, y: number, width: number, height: number }} Box */
/** @typedef {Box & { columns: number, rows: number }} Plot Where a folder's own files lie, in a grid. */
/**
 * @typedef {object} Folder
 * @property {string} name
 * @property {string} path
 * @property {number} depth
 * @property {string[]} files In order.
 * @property {Folder[]} folders
 * @property {number} weight
 * @property {Box} box
 * @property {Plot} plot
 * @property {boolean} isTitled Whether a strip along its top is kept for its name.
 */

export const TITLE_HEIGHT = 17;
// Area grows more slowly than the count of files, so that a vendored forest leaves room for the project's own.
const DAMPING = 0.8;
const NOWHERE = { x: 0, y: 0, width: 0, height: 0, columns: 1, rows: 1 };

/** @param {string} path */
function parted(path) {
  const slash = path.lastIndexOf("/");
  return [path.slice(0, Math.max(0, slash)), path.slice(slash + 1)];
}

export class Land {
  /** @type {Map<string, Folder>} Each comes after its parent. */
  folders = new Map();
  count = 0;

  /** @param {Record<string, string[]>} names Each folder's files. */
  constructor(names) {
    this.top = this.#folder("");
    for (const [path, files] of Object.entries(names)) {
      this.#folder(path).files = files.sort();
      this.count += files.length;
    }
  }

  /**
   * @param {string} path
   * @returns {Folder}
   */
  #folder(path) {
    const known = this.folders.get(path);
    if (known) return known;
    const [above, name] = parted(path);
    const parent = path ? this.#folder(above) : null;
    const depth = parent ? parent.depth + 1 : 0;
    const made = { name, path, depth, files: [], folders: [], weight: 0, box: NOWHERE, plot: NOWHERE, isTitled: false };
    parent?.folders.push(made);
    this.folders.set(path, made);
    return made;
  }

  /** @param {string} path */
  has(path) {
    const [above, name] = parted(path);
    const files = this.folders.get(above)?.files ?? [];
    return files[placeIn(files, name)] === name;
  }

  /**
   * It has no cell until the next `arrange`.
   * @param {string} path
   */
  add(path) {
    if (this.has(path)) return;
    const [above, name] = parted(path);
    const { files } = this.#folder(above);
    files.splice(placeIn(files, name), 0, name);
    this.count++;
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  arrange(width, height) {
    for (const folder of [...this.folders.values()].reverse()) {
      folder.folders.sort((a, b) => (a.name < b.name ? -1 : 1));
      folder.weight = folder.folders.reduce((sum, inner) => sum + inner.weight, folder.files.length ** DAMPING);
    }
    this.top.box = { x: 0, y: 0, width, height };
    for (const folder of this.folders.values()) divide(folder);
  }

  /**
   * @param {string} path One that it has.
   * @returns {Box}
   */
  cellOf(path) {
    const [above, name] = parted(path);
    const folder = this.#folder(above);
    return cellIn(folder.plot, placeIn(folder.files, name));
  }

  /**
   * The path of the file under a point, if there is one.
   * @param {number} x
   * @param {number} y
   */
  fileAt(x, y) {
    let folder = this.top;
    for (let inner; (inner = folder.folders.find(({ box }) => holds(box, x, y)));) folder = inner;
    const { plot, files, path } = folder;
    if (!holds(plot, x, y)) return null;
    const row = Math.floor(((y - plot.y) / plot.height) * plot.rows);
    const name = files[row * plot.columns + Math.floor(((x - plot.x) / plot.width) * plot.columns)];
    return name === undefined ? null : path ? `${path}/${name}` : name;
  }
}

/**
 * @param {Plot} plot
 * @param {number} place
 * @returns {Box}
 */
export function cellIn({ x, y, width, height, columns, rows }, place) {
  [width, height] = [width / columns, height / rows];
  return { x: x + (place % columns) * width, y: y + Math.floor(place / columns) * height, width, height };
}

/** @param {Box} box */
export const middleOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

/** @type {(box: Box, x: number, y: number) => boolean} */
const holds = (box, x, y) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;

/**
 * Where a name is among sorted ones, or would go.
 * @param {string[]} names
 * @param {string} name
 */
function placeIn(names, name) {
  let [low, high] = [0, names.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (names[middle] < name) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Shares a folder's box between its files and its folders.
 * @param {Folder} folder
 */
function divide(folder) {
  const { box, files, folders, depth } = folder;
  const side = Math.min(box.width, box.height);
  folder.isTitled = depth > 0 && box.width > (depth === 1 ? 36 : 46) && box.height > (depth === 1 ? 36 : 52);
  const edge = depth ? Math.min(3, side / 24) : 0;
  const title = folder.isTitled ? TITLE_HEIGHT : edge;
  const inside = { x: box.x + edge, y: box.y + title, width: box.width - 2 * edge, height: box.height - title - edge };

  /** @type {Share[]} */
  const shares = folders.map((inner) => ({
    weight: inner.weight,
    take: (given) => (inner.box = shrunk(given, depth ? 1.5 : 3)),
  }));
  if (files.length) {
    shares.unshift({ weight: files.length ** DAMPING, take: (given) => (folder.plot = gridOf(given, files.length)) });
  }
  // Fellows of like size make square cells. Sizes count only roughly, so that a new file seldom changes the order.
  const size = (/** @type {Share} */ { weight }) => Math.floor(Math.log2(weight));
  shares.sort((a, b) => size(b) - size(a));
  if (shares.length) share(inside, shares);
}

/** @typedef {{ weight: number, take: (box: Box) => unknown }} Share */

/**
 * Halves by weight across the longer side, again and again.
 * @param {Box} box
 * @param {Share[]} shares
 */
function share(box, shares) {
  if (shares.length === 1) return void shares[0].take(box);
  const whole = shares.reduce((sum, { weight }) => sum + weight, 0);
  let [cut, first] = [1, shares[0].weight];
  while (cut < shares.length - 1 && first + shares[cut].weight / 2 < whole / 2) first += shares[cut++].weight;
  const { x, y, width, height } = box;
  const isWide = width > height;
  const near = ((isWide ? width : height) * first) / whole;
  share(isWide ? { x, y, width: near, height } : { x, y, width, height: near }, shares.slice(0, cut));
  share(
    isWide ? { x: x + near, y, width: width - near, height } : { x, y: y + near, width, height: height - near },
    shares.slice(cut),
  );
}

/** @type {(box: Box, most: number) => Box} */
function shrunk({ x, y, width, height }, most) {
  const by = Math.min(most, width / 16, height / 16);
  return { x: x + by, y: y + by, width: width - 2 * by, height: height - 2 * by };
}

/** @type {(box: Box, count: number) => Plot} */
function gridOf(box, count) {
  const squarest = Math.round(Math.sqrt((count * box.height) / box.width)) || 1;
  const columns = Math.ceil(count / Math.min(count, squarest));
  return { ...box, columns, rows: Math.ceil(count / columns) };
}
