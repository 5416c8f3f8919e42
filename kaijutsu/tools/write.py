from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.host.text_file import TextFile
from kaijutsu.tools import mounts
from kaijutsu.tools.change import change_file, preview_change
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.records import Preview
from kaijutsu.types.work import RunStep

_DEFINITION = define(
    "write",
    "Create a file, or replace the whole of one that you have read. Not for small changes.",
    ["path", "content"],
    path="string",
    content="string",
)


class _Arguments(Struct):
    path: mounts.PathText
    content: str


def _intent(arguments: dict[str, Any], site: Site) -> Intent:
    given = msgspec.convert(arguments, _Arguments)
    located = mounts.locate(given.path, site)
    if "\n" in located or given.path.endswith("/"):
        raise ValueError("the path names a folder, or leads to a name with a line break")
    return Intent(f"write {located}\n{given.content}", {"located": located})


def _transform(source: str, file: TextFile | None) -> bytes:
    return (file or TextFile("")).rewritten(source.partition("\n")[2])


async def _preview(intent: Intent, site: Site) -> Preview:
    return await preview_change(intent, site, partial(_transform, intent.source), "replaces")


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    return await change_file(step, site, begin, partial(_transform, step.source), needs_reading=True)


TOOL = Tool(
    _DEFINITION, _intent, partial(mounts.plan_access, "write", True), _run, vet=mounts.vet_write, preview=_preview
)
