// Requests to the API. The cookie is the credential.

import { dismissFailures, notify } from "../page/notices.js";
import { claim, release } from "./doubts.js";

// The version of the API's protocol that these files speak.
export const PROTOCOL = 1;

const UNFINISHED = "KJA03";
// A request that is still unfinished after this long has lost its server, and its key would refuse it for a day.
const LONGEST_WRITE_MS = 60_000;

/** A request that failed. With no `status`, no answer came, so it may or may not have been carried out. */
export class Refusal extends Error {
  name = "Refusal";

  constructor({ detail, hint, status, code }) {
    super(detail);
    Object.assign(this, { hint, status, code });
  }

  /** Whether the same request may do better later. */
  get isPassing() {
    return !this.status || this.status === 429 || this.status >= 500;
  }
}

async function request(method, path, body, { headers = {}, isFile = false, signal, occasion = "" } = {}) {
  const isJson = body?.constructor === Object;
  const payload = isJson ? JSON.stringify(body) : body;
  // A PUT and an upload come to the same however often they are sent.
  const doubt = method === "POST" && isJson && claim(path + payload + occasion);
  let response, text;
  try {
    response = await fetch(path, {
      method,
      body: payload,
      signal,
      headers: {
        "kj-protocol": PROTOCOL,
        ...(isJson && { "content-type": "application/json" }),
        ...(doubt && { "idempotency-key": doubt.key }),
        ...headers,
      },
    });
    if (isFile && response.ok) return await response.blob();
    text = await response.text();
  } catch {
    if (doubt) release(doubt.key, "unknown");
    throw new Refusal({ detail: "the kernel did not answer", hint: "try again; nothing is done twice" });
  }
  const isProblem = response.headers.get("content-type")?.includes("problem+json");
  const problem = isProblem ? JSON.parse(text) : null;
  const reply = response.ok && text ? JSON.parse(text) : null;
  if (doubt) settle(doubt, response, problem ?? (path === "/v1/kj/display" ? reply?.failure : null));
  if (response.ok) return reply;
  throw new Refusal(problem ?? { status: response.status, detail: `the server answered ${response.status}` });
}

function settle({ key, at }, { ok, status, headers }, problem) {
  const isWritten = ok && !problem && headers.has("idempotency-key");
  const isReplayed = headers.has("idempotent-replayed");
  const isUnknown =
    (!isReplayed && (status >= 500 || status === 429)) ||
    (problem?.code === UNFINISHED && Date.now() - at < LONGEST_WRITE_MS);
  release(key, isWritten ? "written" : isUnknown ? "unknown" : "answered");
  if (isWritten) dismissFailures();
  if (isWritten && isReplayed) notify("That had been done already, so it was not done again.");
}

export const get = (path, query = {}) => request("GET", `${path}?${new URLSearchParams(query)}`);
export const getFile = (path, query) =>
  request("GET", `${path}?${new URLSearchParams(query)}`, undefined, { isFile: true });
export const post = (path, body, headers = {}, signal = /** @type {AbortSignal | undefined} */ (undefined)) =>
  request("POST", path, body, { headers, signal });
export const put = (path, body) => request("PUT", path, body);

/** Runs a verb and gives its result. Put anyone's text in a `--flag=value` or after "--", so that it is never a flag. */
export const kj = (...argv) => kjOn("", argv);

/** For words such as "next": on another occasion they are a new wish, and not a second try at one that got no answer. */
export const kjOn = (occasion, argv) =>
  request("POST", "/v1/kj", { argv: argv.map(String), utc_offset: utcOffset() }, { occasion });

/** In seconds, so that a day that a verb is given is this browser's. */
export const utcOffset = () => -new Date().getTimezoneOffset() * 60;

/** `--name=value` for each value that was filled in. */
export const flags = (values) =>
  Object.entries(values).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));

export const objectUrl = (hash) => `/v1/objects/${encodeURIComponent(hash)}`;
