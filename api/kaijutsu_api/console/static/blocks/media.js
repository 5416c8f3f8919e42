// Stored bytes. Only a raster image is ever shown; anything else, SVG included, can only be saved.

import { objectUrl } from "../kernel/api.js";
import { h } from "../page/dom.js";
import { visible } from "../page/format.js";

const RASTER = /^image\/(png|jpeg|gif|webp)$/;

export const picture = (hash, alt) =>
  h("a.picture", { href: objectUrl(hash), target: "_blank", rel: "noopener" }, h("img", { src: objectUrl(hash), alt }));

export function media({ block }) {
  const [hash, name] = [block.content_hash, block.detail?.name];
  const download = name ?? hash.slice(0, 12);
  const saved = h(
    "a.key.saved",
    { href: objectUrl(hash), download },
    "Save ",
    h("bdi.grows", visible(name ?? block.content_type)),
  );
  const caption = block.content || (RASTER.test(block.content_type) && name && visible(name));
  return [
    RASTER.test(block.content_type) ? picture(hash, block.content || name || "An image") : saved,
    caption && h("p.plain.dim", caption),
  ];
}
