import os
import re
import shlex
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Struct

from kaijutsu.cluster import hooks as hook_file
from kaijutsu.cluster.home import expanded
from kaijutsu.kernel import hooks
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Exit
from kaijutsu.types.hooks import Hook, HookActivity, RecordedFinding
from kaijutsu.types.text import one_line
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Unfinished, verb
from kaijutsu.verbs.display import table

State = Literal["armed", "absent", "failing"]

_DEEDS = {"logged": "logs", "warned": "warns", "asked": "asks", "denied": "denies"}


class Guard(Struct, frozen=True):
    name: str
    moment: str
    state: State
    # What it does, or why it does not.
    note: str
    # In the last week.
    calls: int
    last_at: datetime | None


def _guards(found: list[Guard]) -> Table:
    rows = [(g.name, g.moment, g.state, g.calls, g.last_at, g.note) for g in found]
    return table(["name", "when", "state", "calls this week", "last", "note"], rows, "There are no hooks.")


def _none_failing(found: list[Guard]) -> Unfinished | None:
    failing = ", ".join(guard.name for guard in found if guard.state == "failing")
    return (
        Unfinished(Exit.FAILED, f"failing: {failing}", "the notes say why; see also `kj hook log`") if failing else None
    )


def _findings(found: list[RecordedFinding]) -> Table:
    rows = [
        (f.created_at, f.hook, f.verdict, f.context, f.ask_id[:8], one_line(f.source, 60), f.message) for f in found
    ]
    return table(["time", "hook", "verdict", "context", "ask", "source", "message"], rows, "No hook has run.")


def _standing(hook: Hook, folder: Path, tools: list[str], types: list[str]) -> tuple[State, str]:
    if not hook.is_enabled:
        return "absent", "it is not enabled"
    # One mistyped name among several is a hole in the guard.
    for kind, patterns, names in (("tool", hook.tools, tools), ("context type", hook.types, types)):
        for pattern in patterns:
            if not any(hook_file.is_among(name, [pattern]) for name in names):
                return "absent", f"no {kind} matches {pattern}"
    if program := re.match(r"\s*([\w~.-]*/[\w./-]+)(\s|$)", hook.script or ""):
        path = folder / expanded(program[1])
        if not (path.is_file() and os.access(path, os.X_OK)):
            return "failing", f"{path} is {'not executable' if path.exists() else 'missing'}, so its calls ask"
    deed = _DEEDS.get(hook.outcome or "") or f"runs {one_line(hook.script or '', 40)} on"
    matching = "".join(f" matching {shlex.quote(pattern)}" for pattern in (hook.source, hook.output) if pattern)
    return "armed", f"{deed} {', '.join(hook.tools) or 'any call'}{matching}"


def _guard(name: str, moment: str, state: State, note: str, lately: HookActivity | None) -> Guard:
    if state == "armed" and lately and lately.last_verdict == "failed":
        state, note = "failing", f"its last run failed, so that call asked: {lately.last_message}"
    return Guard(name, moment, state, note, lately.calls if lately else 0, lately.last_at if lately else None)


@verb("hook list", Effect.READ, show=_guards, judge=_none_failing)
async def list_hooks(caller: Caller) -> list[Guard]:
    """Show each hook, and the risk scorer, as armed, absent or failing."""
    db, path, in_force = await caller.db(), hook_file.path(caller.home), hook_file.load(caller.home)
    lately = {activity.hook: activity for activity in await hooks.activity(db)}
    tools, types = await hooks.tool_names(db), await hooks.type_names(db)
    standings = {hook.name: (hook.moment, *_standing(hook, path.parent, tools, types)) for hook in in_force.entries}
    if model := await hooks.scorer_model(db):
        standings[hook_file.SCORER] = "before", "armed", f"{model} scores all but plain reads and teamwork"
    else:
        standings[hook_file.SCORER] = "before", "absent", "no model is cast: `kj cast set scorer MODEL`"
    if complaint := in_force.complaint():
        standings[path.name] = (
            "before",
            "failing",
            complaint.message + ", so every call asks" * (not in_force.good_since),
        )
    for name in sorted(lately.keys() - standings.keys() - {path.name}):
        standings[name] = lately[name].moment, "absent", f"it is no longer in {path.name}"
    return [_guard(name, *standing, lately.get(name)) for name, standing in standings.items()]


@verb("hook log", Effect.READ, show=_findings)
async def log(
    caller: Caller,
    name: Annotated[str | None, Arg("only this hook's, or the scorer's")] = None,
    *,
    limit: Annotated[int, Arg("how many", "N", also=("--last",))] = 50,
) -> list[RecordedFinding]:
    """List what the hooks and the risk scorer made of the latest calls, newest first."""
    return await hooks.findings(await caller.db(), name, limit)
