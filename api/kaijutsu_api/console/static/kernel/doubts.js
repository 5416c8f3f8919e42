// The keys of requests that got no answer. Asking again under the same key cannot do a thing twice.
//
// They are kept in the tab's storage, so that a reload between the two tries makes no difference.

const SHELF = "unanswered";
// After this long, the same request is a new wish and not a second try.
const KEPT_MS = 600_000;

/** @typedef {Record<string, { key: string, at: number }>} Doubts By the digest of each request. */

/** @type {Set<string>} */
const underWay = new Set();

/** @returns {Doubts} */
const read = () => JSON.parse(sessionStorage.getItem(SHELF) ?? "{}");

/** @param {(doubt: Doubts[string]) => boolean} isKept */
function keep(isKept, doubts = read()) {
  const kept = Object.entries(doubts).filter(([, doubt]) => isKept(doubt));
  sessionStorage.setItem(SHELF, JSON.stringify(Object.fromEntries(kept)));
}

/**
 * FNV-1a. The kernel refuses a key that comes with another request, so a collision does no harm.
 * @param {string} text
 */
function digest(text) {
  let hash = 0x811c9dc5;
  for (let n = 0; n < text.length; n++) hash = Math.imul(hash ^ text.charCodeAt(n), 0x01000193);
  return `${text.length}:${hash}`;
}

/**
 * The key for a request, and when it was first used. Call `release` with it when the request has ended.
 * @param {string} request
 */
export function claim(request) {
  const [doubts, name, now] = [read(), digest(request), Date.now()];
  const earlier = doubts[name];
  if (!earlier || underWay.has(earlier.key) || now - earlier.at > KEPT_MS)
    doubts[name] = { key: crypto.getRandomValues(new BigUint64Array(2)).join("-"), at: now };
  underWay.add(doubts[name].key);
  keep(({ at }) => now - at <= KEPT_MS, doubts);
  return doubts[name];
}

/**
 * Once another write has been done, a person has moved on: Exclude, Include, Exclude are three things to do.
 * @param {string} key
 * @param {"unknown" | "answered" | "written"} outcome
 */
export function release(key, outcome) {
  underWay.delete(key);
  if (outcome === "written") keep((doubt) => underWay.has(doubt.key));
  else if (outcome === "answered") keep((doubt) => doubt.key !== key);
}
