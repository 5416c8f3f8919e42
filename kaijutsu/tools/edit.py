import textwrap
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.host.text_file import TextFile
from kaijutsu.tools import mounts, shares
from kaijutsu.tools.change import change_file, preview_change
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Preview
from kaijutsu.types.work import RunStep

_DEFINITION = define(
    "edit",
    "Replace part of a file with new_string: either old_string, which must occur once, or the lines from start to end.",
    ["path", "new_string"],
    path="string",
    old_string="string",
    new_string="string",
    replace_all="boolean",
    start="string: an anchor from read, such as 12:a3f",
    end="string: the last line's anchor, if not the same",
)
# Splitting a file into lines is this much slower than comparing it.
_SPLITTING_PASSES = 50


class _Arguments(Struct, omit_defaults=True):
    path: mounts.PathText
    new_string: str
    old_string: str | None = None
    replace_all: bool | None = None
    start: str | None = None
    end: str | None = None


def _intent(arguments: dict[str, Any], site: Site) -> Intent:
    given = msgspec.convert(arguments, _Arguments)
    if bool(given.old_string) == bool(given.start):
        raise ValueError("it needs either old_string or start")
    located = mounts.locate(given.path, site)
    old = given.old_string or f"(lines {given.start} to {given.end or given.start})"
    sides = [textwrap.indent(text, sign, lambda _: True) for text, sign in ((old, "-"), (given.new_string, "+"))]
    heading = f"edit {located}" + " everywhere" * bool(given.replace_all)
    return Intent("\n".join([heading, *sides]), msgspec.to_builtins(given) | {"located": located})


def _transform(given: _Arguments, file: TextFile | None) -> bytes:
    if file is None:
        raise KjError(f"there is no file {given.path}", "create it with write")
    if given.start:
        return file.spliced(given.start, given.end or given.start, given.new_string)
    return file.replaced(given.old_string or "", given.new_string, bool(given.replace_all))


def _passes(given: _Arguments) -> int:
    """At worst, all of old_string is compared at each place in the file, and new_string is put there."""
    return _SPLITTING_PASSES + len(given.old_string or "") + (len(given.new_string) if given.replace_all else 0)


async def _preview(intent: Intent, site: Site) -> Preview:
    given = msgspec.convert(intent.options, _Arguments)
    return await preview_change(intent, site, partial(_transform, given), "changes", _passes(given))


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    given = msgspec.convert(step.options, _Arguments)
    # Anchors prove only their own two lines, whereas old_string proves all that it replaces.
    return await change_file(step, site, begin, partial(_transform, given), bool(given.start), _passes(given))


TOOL = Tool(
    _DEFINITION, _intent, partial(mounts.plan_access, "edit", True), _run, vet=shares.vet_write, preview=_preview
)
