"""Runs the user's hooks on one tool call. They only report: the kernel decides what follows."""

import secrets
import shlex
import tempfile
from contextlib import suppress
from typing import Any

import msgspec
import regex
from msgspec import Struct

from kaijutsu.cluster import hooks as hook_file
from kaijutsu.cluster.home import Home
from kaijutsu.host import bash, child
from kaijutsu.host.output import Output
from kaijutsu.tools.apply_patch import as_file_calls
from kaijutsu.types.hooks import Finding, Hook, Moment, Outcome
from kaijutsu.types.text import storable
from kaijutsu.types.work import Setting
from kaijutsu.worker.desk import Desk

# Not 1, 2, 126 or 127: a script that is missing or mistyped exits with those, and must not pass for a verdict.
_EXITS: dict[int | None, Outcome] = {0: "passed", 10: "asked", 20: "denied"}
_LONGEST_MESSAGE = 2000
_QUICK_SECONDS = 0.005
_QUICK_CHARACTERS = 10_000


class Event(Struct, frozen=True, omit_defaults=True):
    """What a script reads on its standard input."""

    moment: Moment
    context: str
    type: str
    cwd: str
    tool: str
    source: str
    options: dict[str, Any]
    output: str | None = None
    exit_code: int | None = None


class Hooks:
    """Those in force for one moment of one call."""

    def __init__(self, home: Home, setting: Setting, moment: Moment, tool: str) -> None:
        self._home = home
        self._setting = setting
        in_force = hook_file.load(home)
        names = (tool, "write", "edit") if tool == "apply_patch" else (tool,)
        self._hooks = [
            hook
            for hook in in_force.entries
            if hook.is_enabled
            and hook.moment == moment
            and any(hook_file.is_among(name, hook.tools) for name in names)
            and hook_file.is_among(setting.type, hook.types)
        ]
        # With no good version to go by, any call might be one that the file was meant to stop.
        self._problem = in_force.problem if moment == "before" and not in_force.good_since else None

    def __bool__(self) -> bool:
        return bool(self._hooks or self._problem)

    @property
    def has_scripts(self) -> bool:
        return any(hook.script for hook in self._hooks)

    async def run(self, event: Event) -> list[Finding]:
        """In the file's order, up to the first denial."""
        if self._problem:
            return [Finding(hook_file.path(self._home).name, "failed", storable(self._problem.message))]
        findings = []
        for hook, seen in ((each, call) for each in self._hooks for call in _as_seen_by(each, event)):
            if finding := await self._consult(hook, seen):
                findings.append(finding)
                if finding.verdict == "denied":
                    break
        return findings

    async def _consult(self, hook: Hook, event: Event) -> Finding | None:
        try:
            if (hook.source or hook.output) and not await _applies(hook, event):
                return None
            if hook.outcome:
                return Finding(hook.name, hook.outcome, hook.message)
            code, said = await self._run_script(hook, event)
        except child.TooCostly as error:
            return Finding(hook.name, "failed", error.message)
        except MemoryError:
            return Finding(hook.name, "failed", "its pattern ran out of memory")
        except OSError as error:
            return Finding(hook.name, "failed", storable(str(error)))
        if code not in _EXITS:
            ending = f"it was stopped after {hook.seconds:g} seconds" if code is None else f"it exited with {code}"
            return Finding(hook.name, "failed", ": ".join(filter(None, [ending, said])))
        if code == 0:
            return Finding(hook.name, "warned" if said else "passed", said or None)
        return Finding(hook.name, _EXITS[code], said or hook.message)

    async def _run_script(self, hook: Hook, event: Event) -> tuple[int | None, str]:
        # The worker's PATH and the config folder, not the project's: a guard must not run what a model wrote.
        desk = Desk(self._home, msgspec.structs.replace(self._setting, environment={}), f"hook {secrets.token_hex()}")
        facts = {"KJ_HOOK": hook.name, "KJ_TOOL": event.tool, "KJ_FOLDER": event.cwd}
        output = Output(lambda _: None)
        with tempfile.NamedTemporaryFile() as given:
            given.write(msgspec.json.encode(event) + b"\n")
            given.flush()
            async with (
                desk.serving(),
                bash.standing_by(str(hook_file.path(self._home).parent), desk.environment | facts) as shell,
            ):
                code = await shell.run(f"exec <{shlex.quote(given.name)}; {hook.script}", output.write, hook.seconds)
        return code, storable(output.text().strip()[-_LONGEST_MESSAGE:])


def _as_seen_by(hook: Hook, event: Event) -> list[Event]:
    """A hook on write or edit guards files, so it sees a patch as one such call for each of them."""
    if event.tool != "apply_patch" or event.tool in hook.tools:
        return [event]
    return [
        msgspec.structs.replace(event, tool=tool, source=source, options=options)
        for tool, source, options in as_file_calls(event.source, event.options)
        if hook_file.is_among(tool, hook.tools) or hook_file.is_among(event.tool, hook.tools)
    ]


async def _applies(hook: Hook, event: Event) -> bool:
    pairs = [(hook.source, event.source), (hook.output, event.output or "")]
    if sum(len(text) for pattern, text in pairs if pattern) <= _QUICK_CHARACTERS:
        with suppress(TimeoutError):
            return _all_match(pairs, _QUICK_SECONDS)
    return await child.run("its pattern", _all_match, pairs, seconds=hook.seconds)


def _all_match(pairs: list[tuple[str | None, str]], seconds: float | None = None) -> bool:
    return all(regex.search(pattern, text, regex.MULTILINE, timeout=seconds) for pattern, text in pairs if pattern)
