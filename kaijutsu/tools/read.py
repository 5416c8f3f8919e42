import asyncio
from functools import partial
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.host import files, images
from kaijutsu.host.text_file import LONGEST_LINE, TextFile, count_lines, folded, lines_from, tag
from kaijutsu.kernel import objects
from kaijutsu.tools import mounts, shares
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import RunStep

_MOST_CHARACTERS = 50_000

_DEFINITION = define(
    "read",
    "Read a text file or see an image. Lines come as NUMBER:HASH|text, and that tag is an anchor for edit. "
    "Relative paths start at the project's folder. /v/cas/HASH is stored content, /v/blocks/ID a block, /config "
    "the kernel's settings, /run/roster who is here, /r shared folders.",
    ["path"],
    path="string",
    offset="integer: the first line, from 1",
    limit="integer: how many lines",
)


class _Arguments(Struct):
    path: mounts.PathText
    offset: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    limit: Annotated[int, Meta(ge=1, le=10**9)] | None = None


def _intent(arguments: dict[str, Any], site: Site) -> Intent:
    given = msgspec.convert(arguments, _Arguments, strict=False)
    located = mounts.locate(given.path, site)
    return Intent(f"read {located}", {"located": located, "offset": given.offset or 1, "limit": given.limit or 2000})


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    await begin()
    path = step.options["located"]
    try:
        if mounts.is_virtual(path):
            raw: bytes | None = await mounts.load_virtual(path, site)
        elif shares.is_shared(path, site):
            raw = await shares.load(path, site)
        else:
            raw = await asyncio.to_thread(files.load, mounts.planned_path(step))
    except files.NotLoaded as described:
        return Result(f"[{described.message}; {described.hint}]")
    if raw is None:
        raise KjError(f"there is no file {path}", "find it with glob")

    seen = {"path": path, "sha256": files.digest(raw)}
    if (picture := images.image_type(raw)) and len(raw) <= images.LARGEST:
        stored = await objects.put_bytes(site.db, raw, picture)
        return Result(f"[{picture}, {len(raw)} bytes, stored as {stored.hash}]", 0, seen | {"image": stored.hash})
    if images.is_heic(raw):
        return Result(f"[{path} is {images.HEIC}; {images.CONVERT_HEIC}]", 0, seen)
    if (file := TextFile.of(raw)) is None:
        return Result(f"[{path} is {picture or 'binary'}, {len(raw)} bytes, and is not shown]", 0, seen)
    is_stored = path.startswith("/v/")
    whole = await asyncio.to_thread(folded, file.text) if is_stored else file.text
    # Stored text cannot be edited. If it is an earlier read, a second anchor would be mistaken for the file's own.
    text = await asyncio.to_thread(_numbered, whole, step.options["offset"], step.options["limit"], not is_stored)
    # Reading past the end shows nothing of the file.
    return Result(text, 0, {} if file.text and text.startswith("[") else seen)


def _numbered(text: str, offset: int, limit: int, has_anchors: bool) -> str:
    count, shown, room = count_lines(text), [], _MOST_CHARACTERS
    for number, line in zip(range(offset, offset + limit), lines_from(text, offset), strict=False):
        bare = line.rstrip("\r\n")
        label = f"{number}:{tag(line)}" if has_anchors else number
        shown.append(f"{label}|{bare[:LONGEST_LINE]}" + " [line cut]" * (len(bare) > LONGEST_LINE))
        if (room := room - len(shown[-1])) < 0:
            break
    following = offset + len(shown)
    if following <= count or not shown:
        shown.append(f"[It has {count} lines" + (f"; go on with offset {following}]" if shown else "]"))
    return "\n".join(shown)


TOOL = Tool(_DEFINITION, _intent, partial(mounts.plan_access, "read", False), _run, vet=mounts.vet_read)
