import asyncio
import os
import sys
import textwrap
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.host import notebooks
from kaijutsu.host.text_file import TextFile
from kaijutsu.tools import mounts, shares
from kaijutsu.tools.change import change_file, preview_change
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Preview
from kaijutsu.types.text import decode
from kaijutsu.types.work import RunStep

_DEFINITION = define(
    "edit",
    "Replace old_string, which must occur once in the file, with new_string.",
    ["path", "old_string", "new_string"],
    path="string",
    old_string="string",
    new_string="string",
    replace_all="boolean",
)
_TAGGED = define(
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
_REPLACEMENTS = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {
            name: _DEFINITION.schema["properties"][name] for name in ("old_string", "new_string", "replace_all")
        },
    },
}
# Splitting a file into lines is this much slower than comparing it.
_SPLITTING_PASSES = 50


class _Replacement(Struct, omit_defaults=True):
    old_string: Annotated[str, Meta(min_length=1)]
    new_string: str
    replace_all: bool | None = None


class _Several(Struct):
    """Made in order, and all or none."""

    path: mounts.PathText
    replacements: Annotated[list[_Replacement], Meta(min_length=1)]


class _Arguments(Struct, omit_defaults=True):
    path: mounts.PathText
    new_string: str
    old_string: str | None = None
    replace_all: bool | None = None
    start: str | None = None
    end: str | None = None


def _given(arguments: dict[str, Any]) -> _Arguments | _Several:
    if arguments.get("replacements") is None:
        return msgspec.convert(arguments, _Arguments)
    if beside := [name for name in _Arguments.__struct_fields__ if name != "path" and arguments.get(name)]:
        raise ValueError(f"{', '.join(beside)} cannot go beside a list of edits")
    return msgspec.convert(arguments, _Several)


def _intent(arguments: dict[str, Any], site: Site) -> Intent:
    given = _given(arguments)
    located = mounts.locate(given.path, site)
    if isinstance(given, _Several):
        shown = [_shown(located, one.old_string, one.new_string, one.replace_all) for one in given.replacements]
    elif bool(given.old_string) == bool(given.start):
        raise ValueError("it needs either old_string or start")
    else:
        old = given.old_string or f"(lines {given.start} to {given.end or given.start})"
        shown = [_shown(located, old, given.new_string, given.replace_all)]
    return Intent("\n".join(shown), msgspec.to_builtins(given) | {"located": located})


def _shown(path: str, old: str, new: str, is_everywhere: bool | None) -> str:
    sides = [textwrap.indent(text, sign, lambda _: True) for text, sign in ((old, "-"), (new, "+"))]
    return "\n".join([f"edit {path}" + " everywhere" * bool(is_everywhere), *sides])


def _transform(given: _Arguments | _Several, file: TextFile | None) -> bytes:
    if file is None:
        raise KjError(f"there is no file {given.path}", "create it with write")
    is_notebook = notebooks.is_named(given.path)
    replacing = notebooks.with_replaced if is_notebook else TextFile.with_replaced
    if isinstance(given, _Several):
        after = _replaced_in_order(given.replacements, file, replacing)
    elif given.start:
        after = file.spliced(given.start, given.end or given.start, given.new_string)
    else:
        after = file.encoded(replacing(file, given.old_string or "", given.new_string, bool(given.replace_all)).text)
    if is_notebook:
        notebooks.require_whole(file.text, decode(after))
    return after


def _replaced_in_order(
    replacements: list[_Replacement], file: TextFile, replacing: Callable[[TextFile, str, str, bool], TextFile]
) -> bytes:
    changed = file
    for number, one in enumerate(replacements, 1):
        try:
            changed = replacing(changed, one.old_string, one.new_string, bool(one.replace_all))
        except KjError as error:
            raise KjError(f"no edit was made, since in edit {number}, {error.message}", error.hint) from error
    return file.encoded(changed.text)


def _passes(given: _Arguments | _Several) -> int:
    """At worst, all of old_string is compared at each place in the file, and new_string is put there."""
    if isinstance(given, _Several) or notebooks.is_named(given.path):
        # Each can multiply the text that the next goes through, and a notebook is parsed several times.
        return sys.maxsize
    return _SPLITTING_PASSES + len(given.old_string or "") + (len(given.new_string) if given.replace_all else 0)


async def _preview(intent: Intent, site: Site) -> Preview:
    given = _given(intent.options)
    return await preview_change(intent, site, partial(_transform, given), "changes", _passes(given))


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    given = _given(step.options)
    located = step.options["located"]
    if not shares.is_shared(located, site) and not os.path.lexists(mounts.planned_path(step)):
        raise await asyncio.to_thread(mounts.no_such_file, located, site, "create it with write")
    # Anchors prove only their own two lines, whereas old_string proves all that it replaces.
    needs_reading = isinstance(given, _Arguments) and bool(given.start)
    return await change_file(step, site, begin, partial(_transform, given), needs_reading, _passes(given))


TOOL = Tool(
    _DEFINITION,
    _intent,
    partial(mounts.plan_access, "edit", True),
    _run,
    vet=mounts.vet_write,
    unlisted={"replacements": _REPLACEMENTS},
    preview=_preview,
    tagged=_TAGGED,
)
