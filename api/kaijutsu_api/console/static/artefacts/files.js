// The files that a context made, and where the server has them.

/**
 * @typedef {object} Made
 * @property {string} path
 * @property {string} full_path
 * @property {string} kind
 * @property {"present" | "changed" | "deleted"} state
 * @property {number | null} size
 * @property {string} made_by
 * @property {string} made_at
 * @property {boolean} is_unsure
 * @property {string | null} changed_by
 * @property {string | null} hash
 */

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** @param {Made} file */
export const editionOf = (file) => file.hash ?? `${file.made_at} ${file.size} ${file.state}`;

/**
 * The address changes when the file does, so that a picture is loaded again.
 * @param {string} context
 * @param {Made} file
 */
export const fileUrl = (context, file) =>
  `/v1/console/artefacts/${context}/file?${new URLSearchParams({ path: file.path, edition: editionOf(file) })}`;

/** @param {string} path */
export const endingOf = (path) => /\.([^./]+)$/.exec(path)?.[1].toLowerCase() ?? "";

/** @param {number} bytes */
export function sizeOf(bytes) {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(bytes || 1) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${UNITS[power]}`;
}
