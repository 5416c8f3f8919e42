"""Hands a job to a child context. The kernel keeps the call open, and gives its result when the child has one."""

import asyncio
import os
import secrets
from contextlib import AsyncExitStack
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from kaijutsu.kernel import contexts, teams
from kaijutsu.kernel.work import is_beyond_us
from kaijutsu.tools import agents
from kaijutsu.tools.tool import LEFT_OPEN, Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Consequence, Plan, Statement
from kaijutsu.types.work import Assignment, RunStep
from kaijutsu.verbs import NOUNS, own_folder
from kaijutsu.verbs.caller import Caller

_DEFINITION = define(
    "delegate",
    "Give a job to another model, and get its answer and the files that it changed. Calls in one reply run at once.",
    ["prompt"],
    prompt="string: the whole job, since it sees nothing else",
    name_="string: a new child's, or an earlier one's to prompt it again",
    files="boolean: its own copy of the folder, for children that edit at the same time",
    history="boolean: start it from this conversation",
    background="boolean: go on now, and be told when it ends",
    type="string: an agent or a context type",
    model="string",
)
_COPIED_AFRESH = "(Your folder is a new copy of mine as it is now. Work of yours that I did not apply is gone.)"


class _Arguments(Struct, omit_defaults=True):
    prompt: Annotated[str, Meta(pattern=r"\S")]
    name: str | None = None
    files: bool | None = None
    history: bool | None = None
    background: bool | None = None
    type: str | None = None
    model: str | None = None


def _intent(arguments: dict[str, Any], _: Site) -> Intent:
    given = msgspec.convert(arguments, _Arguments, strict=False)
    if given.history and given.type:
        raise ValueError("a child with history keeps your type, so give history or type")
    options = {key: value for key, value in msgspec.to_builtins(given).items() if value}
    options.setdefault("name", f"{given.type or 'child'}-{secrets.token_hex(2)}")
    how = [
        key if value is True else f"{key}={value}" for key, value in options.items() if key not in ("name", "prompt")
    ]
    return Intent(f"{' '.join(['delegate', options['name'], *how])}\n{given.prompt}", options)


def _plan(intent: Intent, _: Site) -> Plan:
    """Each call of the child's passes the gate itself, so starting it changes nothing, but for making a folder."""
    name, has_copy = intent.options["name"], intent.options.get("files")
    summary = f"gives a job to {name}" + (", in a copy of the folder" if has_copy else "")
    effect: Consequence = "write" if has_copy else "read"
    return Plan([Statement(f"delegate {name}", summary, effect, ["delegate", name], ["delegate"], "teamwork")])


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    given = msgspec.convert(step.options, _Arguments)
    job = await _assignment(given, site)
    copy_name = job.label if given.files else None
    if earlier := await teams.find_assignee(site.db, site.context_id, job):
        its_folder = (await contexts.find(site.db, earlier)).cwd
        if given.history or given.type or given.model or (given.files and its_folder == site.cwd):
            raise KjError(f"{job.label} exists, and keeps its settings", "give it only a prompt, or choose a new name")
        if copy_name := await asyncio.to_thread(_removed_copy, its_folder, site):
            job = replace(job, prompt=f"{_COPIED_AFRESH}\n\n{job.prompt}")
    show = await begin()
    async with AsyncExitStack() as unless_assigned:
        if copy_name:
            environ = {"KJ_CONTEXT": site.context_id}
            caller = Caller(site.home, NOUNS, environ, lambda note: show(f"{note}\n"), str, acting=site.setting)
            async with caller:
                parent = await contexts.find(site.db, site.context_id)
                folder = await own_folder.with_files(caller, unless_assigned, parent, copy_name, None, sets_up=True)
            job = replace(job, folder=folder)
        try:
            await site.assign(step.ask, job)
        except (KjError, asyncio.CancelledError) as error:
            # The child may exist all the same, and be at work there.
            if not isinstance(error, KjError) or is_beyond_us(error):
                unless_assigned.pop_all()
            raise
        unless_assigned.pop_all()
    return LEFT_OPEN


async def _assignment(given: _Arguments, site: Site) -> Assignment:
    job = Assignment(
        given.name or "", given.prompt, given.type, given.model, bool(given.history), bool(given.background)
    )
    try:
        agent = await asyncio.to_thread(agents.find, site.cwd, given.type) if given.type else None
    except ValueError as error:
        raise KjError(str(error), "mend the file, or leave out type") from error
    if agent is None:
        # That is another program's name for a child like its parent.
        return replace(job, type=None) if given.type == "general-purpose" else job
    # A file that was written for another program names that one's models.
    model = given.model or (agent.model if agent.model and await teams.is_model(site.db, agent.model) else None)
    limits = {"tools": agent.tools, "without": agent.without, "plans": agent.plans}
    return replace(job, type=None, model=model, instructions=agent.instructions, **limits)


def _removed_copy(folder: str | None, site: Site) -> str | None:
    """The name of a child's copy of its parent's folder, if that copy is gone."""
    above, name = os.path.split(folder or "")
    return name if above == f"{site.cwd}/.kj/worktrees" and not os.path.lexists(f"{above}/{name}") else None


TOOL = Tool(_DEFINITION, _intent, _plan, _run, changes_files=False)
