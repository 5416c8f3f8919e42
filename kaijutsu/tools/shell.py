import os
import shlex
import tempfile
from collections.abc import Awaitable
from pathlib import Path
from typing import IO, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.cluster.home import expanded
from kaijutsu.gate import hosts
from kaijutsu.host import bash, sandbox
from kaijutsu.host.output import Output
from kaijutsu.host.planner import plan_if_quick, plan_in_child
from kaijutsu.host.workspace import within
from kaijutsu.kernel import objects
from kaijutsu.sandbox.command import Confined
from kaijutsu.tools import background
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Plan
from kaijutsu.types.text import uncoloured
from kaijutsu.types.work import RunStep
from kaijutsu.verbs.effects import kj_verb

_DEFAULT_SECONDS = 10 * 60
_MOST_SECONDS = 4 * 3600
_MOST_HOSTS = 32
_MOST_STORED = 256 * 1024 * 1024

_DEFINITION = define(
    "shell",
    "Run a bash command. Each call is a new shell with no input, starting where in the project the last one ended. "
    "Plain reads in the project run at once; anything else may wait for a reviewer.",
    ["command"],
    command="string",
    timeout=f"integer: seconds, {_DEFAULT_SECONDS} unless given",
    background="boolean: leave it running, as for a server; you are told when it ends",
    hosts="array: in a sandbox, each HOST or HOST:PORT that it must reach",
    outside_sandbox="boolean: ask to run unconfined, if the sandbox keeps it from what it needs",
)


class _Arguments(Struct):
    command: Annotated[str, Meta(pattern=r"\S")]
    timeout: Annotated[int, Meta(ge=1, le=_MOST_SECONDS)] | None = None
    background: bool | None = None
    outside_sandbox: bool | None = None
    workdir: str | None = None
    hosts: Annotated[list[str], Meta(max_length=_MOST_HOSTS)] | None = None


def _intent(arguments: dict[str, Any], site: Site) -> Intent:
    given = msgspec.convert(arguments, _Arguments, strict=False)
    options = {name: value for name in ("timeout", "background", "outside_sandbox") if (value := getattr(given, name))}
    # Anywhere else, the whole network is open.
    if given.hosts and site.is_sandboxed and not given.outside_sandbox:
        options["hosts"] = list(dict.fromkeys(map(hosts.pattern, given.hosts)))
    # As part of the command, these are seen by the reviewer and held by an exact rule.
    lines = ["# in the background"] if given.background else []
    if given.workdir:
        options["workdir"] = _entered(given.workdir, site)
        lines.append(f"cd {shlex.quote(options['workdir'])} || exit")
    elif site.shell_folder and Path(site.cwd, site.shell_folder).is_dir():
        lines.append(f"cd {shlex.quote('./' + site.shell_folder)} || exit")
    return Intent("\n".join([*lines, given.command]), options)


def _entered(workdir: str, site: Site) -> str:
    """The folder as `cd` is given it. Like any path, it starts at the project's folder, wherever the shell was left."""
    root = os.path.realpath(site.cwd)
    folder = os.path.realpath(root / expanded(workdir))
    if not (folder.isprintable() and Path(folder).is_dir()):
        raise ValueError(f"there is no folder {folder!r} to run it in")
    return f"./{os.path.relpath(folder, root)}" if within(folder, root) else folder


def _plan(intent: Intent, site: Site) -> Plan | Awaitable[Plan]:
    if site.is_sandboxed and not intent.options.get("outside_sandbox"):
        sandbox.require_confinement(site.cwd, site.environment)
    command = (kj_verb, site.home, intent.source, site.cwd, site.environment, site.folders)
    return plan_if_quick(*command) or plan_in_child(*command)


def may_move(intent: Intent, plan: Plan, site: Site) -> bool:
    """Whether the next command might start in another folder than this one did."""
    start = os.path.realpath(Path(site.cwd, site.shell_folder or ""))
    # The first `cd` of a command that starts below the top is our own.
    moves = [each for each in plan.statements if each.words[:1] == ["cd"]][bool(site.shell_folder) :]
    return "workdir" not in intent.options and any(move.words[1] not in (".", start) for move in moves)


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    environment = {name: value for name, value in (site.environment | step.variables).items() if value is not None}
    seconds = step.options.get("timeout", _DEFAULT_SECONDS)
    confined = Confined(site.home, site.db, step, environment, site.detach) if site.is_sandboxed else None
    standing_by = confined.standing_by() if confined else bash.standing_by(site.cwd, environment)
    notes_on = confined.notes if confined else background.no_notes
    if step.options.get("background"):
        seconds = step.options.get("timeout", _MOST_SECONDS)
        return await background.start(standing_by, step, site, begin, seconds, notes_on)
    with tempfile.SpooledTemporaryFile(1024 * 1024) as whole:

        def write(chunk: bytes) -> None:
            output.write(chunk)
            whole.write(chunk[: _MOST_STORED - whole.tell()])
            for listener in site.listeners:
                listener(chunk)

        async with standing_by as shell:
            output = Output(await begin(shell.group))
            code = await shell.run(step.source, write, seconds)
        notes = [await _stored(site, whole)] if output.is_cut else []
    text = uncoloured(output.text())
    notes += notes_on(text)
    if code != 0:
        notes.append(f"Stopped after {seconds} seconds" if code is None else f"Exit code {code}")
    text += "\n" * bool(notes and text and not text.endswith("\n")) + "\n".join(f"[{note}]" for note in notes)
    # A model that names a folder for one call expects the next to start where it would have.
    return Result(text, code, {} if "workdir" in step.options else _remembered(shell.last_folder, site))


async def _stored(site: Site, whole: IO[bytes]) -> str:
    how_much = "The first 256 MiB" if whole.tell() == _MOST_STORED else "The whole output"
    whole.seek(0)
    try:
        return f"{how_much} is at /v/cas/{(await objects.put(site.db, whole.read, 'text/plain')).hash}"
    except KjError as error:
        # The command cannot be run again, so its result must not be lost with the copy.
        return f"The whole output could not be stored: {error.message}"


def _remembered(folder: str | None, site: Site) -> dict[str, Any]:
    """A command that leaves the project starts the next at its top."""
    if folder is None:
        return {}
    root = os.path.realpath(site.cwd)
    relative = os.path.relpath(folder, root) if within(folder, root) and folder.isprintable() else "."
    return {"shell_folder": "" if relative == "." else relative}


TOOL = Tool(
    _DEFINITION, _intent, _plan, _run, unlisted={"workdir": {"type": "string"}, "timeout": {"maximum": _MOST_SECONDS}}
)
