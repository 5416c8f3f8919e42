"""Sets a context's whole task list in one call."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.checklist import read_item, write_item
from kaijutsu.types.plans import Plan, Statement
from kaijutsu.types.work import RunStep

_DEFINITION = define(
    "tasks",
    'For long work, set the whole task list that the person sees: "[x] done", "[>] under way", "[ ] to do".',
    ["tasks"],
    tasks="array",
)


class _Arguments(Struct):
    tasks: Annotated[list[Annotated[str, Meta(max_length=1000)]], Meta(max_length=100)]


def _intent(arguments: dict[str, Any], _: Site) -> Intent:
    lines = [write_item(*read_item(item)) for item in msgspec.convert(arguments, _Arguments).tasks]
    return Intent("\n".join(["tasks", *lines]))


def _plan(_intent: Intent, _: Site) -> Plan:
    """It changes nothing outside the context's own log, so plan mode allows it."""
    return Plan([Statement("tasks", "sets the task list", "read", ["tasks"], ["tasks"], "teamwork")])


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    await begin()
    answer = await site.kj(["task", "replace", "--", site.context_id, *step.source.split("\n")[1:]])
    if answer.failure:
        raise answer.failure.error()
    return Result(f"[{answer.display}]")


TOOL = Tool(_DEFINITION, _intent, _plan, _run, changes_files=False)
