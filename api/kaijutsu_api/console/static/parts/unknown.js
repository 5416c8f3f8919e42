// What a view shows in place of something that it has not read yet, which is not the same as there being none.

import { h } from "../page/dom.js";

/** The style sheet picks the words, so that they follow the link to the kernel with nothing drawn again. */
export const notYetRead = () =>
  h("p.quiet.unknown", h("span", "Reading…"), h("span", "The kernel is away, so this is not known yet."));
