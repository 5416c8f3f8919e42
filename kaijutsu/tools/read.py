import asyncio
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from kaijutsu.host import child, documents, files, images, notebooks, skills
from kaijutsu.host.text_file import LONGEST_LINE, TextFile, count_lines, folded, lines_from, tag
from kaijutsu.kernel import objects
from kaijutsu.tools import mounts, shares
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.messages import ToolDefinition
from kaijutsu.types.plans import Plan
from kaijutsu.types.work import RunStep

_MOST_CHARACTERS = 50_000
_SECONDS = 30


def _define(lines: str) -> ToolDefinition:
    return define(
        "read",
        f"Read a text file, PDF, notebook or image. Lines come as {lines}. "
        "Relative paths start at the project's folder. /v/cas/HASH is stored content, /v/blocks/ID a block, /config "
        "the kernel's settings, /run/roster who is here, /r shared folders.",
        ["path"],
        path="string",
        offset="integer: the first line, page or cell, from 1",
        limit="integer",
    )


class _Arguments(Struct):
    path: mounts.PathText
    offset: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    limit: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    # A notebook's JSON instead of its cells.
    raw: bool | None = None


def _intent(arguments: dict[str, Any], site: Site) -> Intent:
    given = msgspec.convert(arguments, _Arguments, strict=False)
    located = mounts.locate(given.path, site)
    options = {"located": located, "offset": given.offset or 1, "limit": given.limit or 2000}
    return Intent(f"read {located}", options | ({"raw": True} if given.raw else {}))


def _plan(intent: Intent, site: Site) -> Plan:
    """A model is told to read a skill, so that does not ask even where the skill is outside its folder."""
    plan, path = mounts.plan_access("read", False, intent, site), Path(intent.options["located"])
    [reading] = plan.statements
    is_private = any(path.is_relative_to(folder) for folder in (*site.home.private, str(site.home.config)))
    if reading.waiver or is_private or not skills.is_prose_of_one(site.cwd, path):
        return plan
    return Plan([replace(reading, summary=f"reads {path}, of a skill", waiver="read")])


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
        raise await asyncio.to_thread(mounts.no_such_file, path, site, "find it with glob")

    seen = {"path": path, "sha256": files.digest(raw)}
    if (picture := images.image_type(raw)) and len(raw) <= images.LARGEST:
        stored = await objects.put_bytes(site.db, raw, picture)
        return Result(f"[{picture}, {len(raw)} bytes, stored as {stored.hash}]", 0, seen | {"image": stored.hash})
    if images.is_heic(raw):
        return Result(f"[{path} is {images.HEIC}; {images.CONVERT_HEIC}]", 0, seen)
    span = (step.options["offset"], step.options["limit"], _MOST_CHARACTERS)
    if documents.is_pdf(raw):
        return Result(await child.run("reading the PDF", documents.pages, raw, *span, seconds=_SECONDS), 0, seen)
    is_notebook = notebooks.is_named(path) and not step.options.get("raw")
    if is_notebook and (cells := await child.run("reading it", documents.cells, raw, *span, seconds=_SECONDS)):
        return Result(f"{cells}\n[edit can quote a cell. A patch or a new cell needs raw: true, for the JSON]", 0, seen)
    if (file := TextFile.of(raw)) is None:
        return Result(f"[{path} is {picture or 'binary'}, {len(raw)} bytes, and is not shown]", 0, seen)
    is_stored = path.startswith("/v/")
    whole = await asyncio.to_thread(folded, file.text) if is_stored else file.text
    # Stored text cannot be edited. If it is an earlier read, a second anchor would be mistaken for the file's own.
    has_tags = not is_stored and bool(site.setting and site.setting.line_tags)
    text = await asyncio.to_thread(_numbered, whole, step.options["offset"], step.options["limit"], has_tags)
    # Reading past the end shows nothing of the file.
    return Result(text, 0, {} if file.text and text.startswith("[") else seen)


def _numbered(text: str, offset: int, limit: int, has_anchors: bool) -> str:
    count, shown, room = count_lines(text), [], _MOST_CHARACTERS
    longest = _MOST_CHARACTERS if limit == 1 or len(text) <= _MOST_CHARACTERS else LONGEST_LINE
    for number, line in zip(range(offset, offset + limit), lines_from(text, offset), strict=False):
        bare = line.rstrip("\r\n")
        label = f"{number}:{tag(line)}" if has_anchors else number
        way_out = "the shell shows the rest" if limit == 1 else "limit 1 shows more"
        cut = f" [line cut, of {len(bare)} characters; {way_out}]" if len(bare) > longest else ""
        shown.append(f"{label}|{bare[:longest]}{cut}")
        if (room := room - len(shown[-1])) < 0:
            break
    following = offset + len(shown)
    if following <= count or not shown:
        shown.append(f"[It has {count} lines" + (f"; go on with offset {following}]" if shown else "]"))
    return "\n".join(shown)


TOOL = Tool(
    _define("NUMBER|text"),
    _intent,
    _plan,
    _run,
    vet=mounts.vet_read,
    unlisted={"raw": {"type": "boolean"}},
    tagged=_define("NUMBER:HASH|text, and that tag is an anchor for edit"),
)
