// Verbs whose notices matter, such as which files a fork has left out.

import { notify } from "../page/notices.js";
import { post, Refusal } from "./api.js";

/**
 * As `kj`, but it gives the verb's notices with its result.
 * @param {string[]} argv
 * @returns {Promise<{ result: any, notices: string[] }>}
 */
export async function withNotices(argv) {
  const { display, notices, failure } = await post("/v1/kj/display", { argv: ["--json", ...argv] });
  if (failure) {
    const hint = [failure.hint, ...notices].join(" ");
    // One with no status would count as a request that got no answer.
    throw new Refusal({ status: 422, code: failure.code, detail: failure.message, hint });
  }
  return { result: JSON.parse(display.text), notices };
}

/**
 * As `kj`, but the verb's notices are shown.
 * @param {string[]} argv
 */
export async function runAloud(argv) {
  const { result, notices } = await withNotices(argv);
  if (notices.length) notify(notices.join(" "), { stays: true });
  return result;
}
