// Requests to the API. The cookie is the credential.

// The version of the API's protocol that these files speak.
export const PROTOCOL = 1;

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

async function request(method, path, body, headers = {}) {
  const isJson = body?.constructor === Object;
  let response, text;
  try {
    response = await fetch(path, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: { "kj-protocol": PROTOCOL, ...(isJson && { "content-type": "application/json" }), ...headers },
    });
    text = await response.text();
  } catch {
    throw new Refusal({
      detail: "the kernel did not answer",
      hint: "the console reconnects by itself; then try again",
    });
  }
  if (response.ok) return text ? JSON.parse(text) : null;
  const isProblem = response.headers.get("content-type")?.includes("problem+json");
  throw new Refusal(
    isProblem ? JSON.parse(text) : { status: response.status, detail: `the server answered ${response.status}` },
  );
}

export const get = (path, query = {}) => request("GET", `${path}?${new URLSearchParams(query)}`);
export const post = (path, body, headers) => request("POST", path, body, headers);
export const put = (path, body) => request("PUT", path, body);

/** Runs a verb and gives its result. Put anyone's text in a `--flag=value` or after "--", so that it is never a flag. */
export const kj = (...argv) => post("/v1/kj", { argv: argv.map(String) });

/** `--name=value` for each value that was filled in. */
export const flags = (values) =>
  Object.entries(values).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));

export const objectUrl = (hash) => `/v1/objects/${encodeURIComponent(hash)}`;
