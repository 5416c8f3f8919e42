// The one question about the sandbox, before the first context in a folder.

import { kj } from "../kernel/api.js";
import { openSheet } from "../page/dialog.js";
import { h } from "../page/dom.js";

/**
 * Asks, if the folder has no answer and could be trusted. Closing the question throws, and remembers nothing.
 * @param {string} folder
 */
export async function offerSandbox(folder) {
  const standing = await kj("trust", "--show", "--", folder);
  if (!standing.question) return;
  const answer = await ask(standing.question);
  if (!answer) throw new Error("The question about the sandbox was not answered, so nothing was created.");
  await kj("trust", ...(answer === "no" ? ["--decline"] : []), "--", standing.folder);
}

/**
 * @param {string} question
 * @returns {Promise<string>} "yes", "no", or nothing if it was closed
 */
function ask(question) {
  // The heading takes the focus, so that the Enter which sent the form cannot also answer this.
  const heading = h("h2", { tabindex: -1 }, "Use the sandbox?");
  const sheet = openSheet(
    ".form",
    "Use the sandbox?",
    h(
      ".inside",
      heading,
      h("p", question),
      h(
        ".buttons",
        h("button.key", { onclick: () => sheet.close("no") }, "No, ask me each time"),
        h("button.key.primary", { onclick: () => sheet.close("yes") }, "Trust this folder"),
      ),
    ),
  );
  heading.focus();
  return new Promise((resolve) => sheet.addEventListener("close", () => resolve(sheet.returnValue)));
}
