"""`kj schedule`: work that starts by itself."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

from kaijutsu.host.environment import toolchain
from kaijutsu.kernel import casts, schedules
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.types.schedules import Run, Schedule
from kaijutsu.types.text import one_line
from kaijutsu.verbs import confinement, own_folder
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, NoSandbox, Sandbox, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.first_run import NO_MODEL_HINT
from kaijutsu.verbs.overnight import run_cost, run_note
from kaijutsu.verbs.start import Folder
from kaijutsu.verbs.waiting import warn_if_idle
from kaijutsu.workflows.checks.protect import read_globs
from kaijutsu.workflows.checks.run import require_readable
from kaijutsu.workflows.loop import CheckSeconds, Protect, read_budget
from kaijutsu.workflows.loops.plan import read_file, read_plan
from kaijutsu.workflows.schedules import timing

Name = Annotated[str, Arg("the schedule's name", "NAME")]


class Added(Schedule, frozen=True):
    # Of its trigger. It is shown only this once.
    token: str | None = None


class Trigger(Struct, frozen=True):
    schedule: str
    token: str | None


def _when(schedule: Schedule) -> str:
    if schedule.cron:
        return f"{schedule.cron} in {schedule.zone}"
    if schedule.every_seconds:
        return f"every {timing.in_words(schedule.every_seconds)}"
    return "once" if schedule.starts_at else "when triggered" if schedule.has_trigger else "by hand"


def _show(schedule: Schedule) -> str:
    if schedule.reason:
        return f"{schedule.name} is paused: {schedule.reason}"
    zone = ZoneInfo(schedule.zone)
    times = [f"  {time.astimezone(zone):%a %Y-%m-%d %H:%M:%S %Z}" for time in schedule.next_times]
    heading = f"{schedule.name} runs {'at ' if schedule.cron else ''}{_when(schedule)}"
    return "\n".join([f"{heading}. Next:", *times]) if times else heading


def _show_trigger(trigger: Trigger) -> str:
    if not trigger.token:
        return f"{trigger.schedule} has no trigger"
    return f"POST /v1/triggers/{trigger.schedule} with this Bearer token, which is shown only now:\n{trigger.token}"


def _show_added(added: Added) -> str:
    return f"{_show(added)}\n{_show_trigger(Trigger(added.name, added.token))}" if added.token else _show(added)


@verb("schedule add", Effect.WRITE, show=_show_added)
async def add(
    caller: Caller,
    name: Name,
    *,
    cron: Annotated[str | None, Arg('when, in cron\'s five fields, such as "0 3 * * mon-fri"', "CRON")] = None,
    every: Annotated[str | None, Arg("how often, such as 30m, 6h or 1d", "SPAN")] = None,
    at: Annotated[str | None, Arg("run once at this time; with --every or --cron, begin then", "TIME")] = None,
    zone: Annotated[str | None, Arg("such as Europe/Berlin; that of the kernel's machine unless given", "ZONE")] = None,
    trigger: Annotated[bool, Arg("make a token that starts it over HTTP")] = False,
    prompt: Annotated[str | None, Arg('what to do; "-" reads standard input', "TEXT", reads_input=True)] = None,
    plan: Annotated[str | None, Arg("start a loop on this file of the folder, read anew each time", "FILE")] = None,
    check: Annotated[str | None, Arg("the loop's check; with --prompt, it makes each run a try", "CMD")] = None,
    attempts: Annotated[int | None, Arg("how many a try makes, 3 unless given", "N", least=1, most=16)] = None,
    cwd: Folder = ".",
    own_files: Annotated[bool, Arg("give each run a copy of the folder, and leave yours alone")] = False,
    model: ModelRef = None,
    budget: Annotated[str | None, Arg("for each run: US dollars, as 0.50; or tokens, as 800k", "X")] = None,
    daily_budget: Annotated[str | None, Arg("for all the runs of one day", "X")] = None,
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
    max_failures: Annotated[int, Arg("pause after this many failed runs in a row", "N", least=1, most=1000)] = 3,
    protect: Protect = (),
    check_timeout: CheckSeconds = 600,
) -> Added:
    """Start a prompt, a loop or a try at set times, or when triggered, and show the next three times."""
    if not (cron or every or at or trigger):
        raise UsageError("nothing would start this schedule", "give --cron, --every, --at or --trigger")
    is_try = check is not None and plan is None
    if attempts and not is_try:
        raise UsageError("--attempts is for a try", "give it with --prompt and --check")
    db, folder, place = await caller.db(), caller.folder(cwd), timing.read_zone(zone)
    if not (model or await casts.model_for(db, "coder")):
        raise KjError("no model is configured", NO_MODEL_HINT)
    if check is not None:
        await asyncio.to_thread(require_readable, check)
    if plan is not None:
        read_plan(await asyncio.to_thread(read_file, Path(folder, plan)))
    if own_files or is_try:
        own_folder.fit_to_copy(name, folder, await own_folder.private_paths(caller))
    wanted = confinement.wanted(sandbox, no_sandbox)
    added, token = await schedules.add(
        db,
        name,
        folder,
        prompt=prompt,
        cron=cron,
        calendar=None if cron is None else timing.read_cron(cron),
        every=None if every is None else timing.read_interval(every),
        at=None if at is None else timing.read_time(at, place),
        zone=place.key,
        plan=plan,
        check=check,
        attempts=attempts or 3,
        model=model,
        sandbox=await confinement.settle(db, folder, not no_sandbox if is_try else wanted, caller.environ),
        own_files=own_files,
        budget=read_budget(budget),
        daily_budget=read_budget(daily_budget),
        max_failures=max_failures,
        check_seconds=check_timeout,
        protect=read_globs(protect),
        environment=toolchain(caller.environ),
        has_trigger=trigger,
    )
    await warn_if_idle(caller)
    return Added(**msgspec.structs.asdict(added), token=token)


def _table(found: Sequence[Schedule]) -> Table:
    rows = [
        (s.name, s.state, _when(s), next(iter(s.next_times), None), s.last_state, one_line(s.reason or s.cwd, 120))
        for s in found
    ]
    columns = ["schedule", "state", "when", "next", "last run", "folder, or why it is paused"]
    return table(columns, rows, "There are none. `kj schedule add` makes one.")


@verb("schedule list", Effect.READ, show=_table)
async def list_schedules(caller: Caller) -> list[Schedule]:
    """List the schedules, with when each is next due and how its last run went."""
    return await schedules.every(await caller.db())


def _runs_table(found: Sequence[Run]) -> Table:
    rows = [(run.due_at, run.cause, run.state, run.context, run_cost(run), run_note(run)) for run in found]
    return table(["due", "by", "state", "context", "spent", "note"], rows, "It has not been due yet.")


@verb("schedule runs", Effect.READ, show=_runs_table)
async def runs(
    caller: Caller, name: Name, *, limit: Annotated[int, Arg("show this many", "N", least=1, most=100_000)] = 50
) -> list[Run]:
    """List a schedule's latest runs, newest first, with the due times that were skipped and why."""
    found = await schedules.runs(await caller.db(), name, limit + 1)
    if len(found) > limit:
        caller.notify("There are older runs, which --limit shows.")
    return found[:limit]


def _judge(run: Run) -> Unfinished | None:
    if run.state not in ("skipped", "failed"):
        return None
    return Unfinished(Exit.FAILED, f"no run started: {run.reason}", f"see `kj schedule runs {run.schedule}`")


@verb("schedule run", Effect.WRITE, show=lambda run: "" if run.reason else f"{run.context} is starting", judge=_judge)
async def run_now(
    caller: Caller,
    name: Name,
    *,
    data: Annotated[str | None, Arg("give it this as a trigger's body would be", "TEXT", reads_input=True)] = None,
) -> Run:
    """Start a run now, even if the schedule is paused, and return at once."""
    run = await schedules.run_now(await caller.db(), name, data)
    await warn_if_idle(caller)
    return run


@verb("schedule pause", Effect.WRITE, show=_show)
async def pause(caller: Caller, name: Name) -> Schedule:
    """Let no due time or trigger start a run. One that is under way goes on."""
    return await schedules.pause(await caller.db(), name)


@verb("schedule resume", Effect.WRITE, show=_show)
async def resume(caller: Caller, name: Name) -> Schedule:
    """Go on from the next due time. Those that fell in the pause are not caught up."""
    return await schedules.resume(await caller.db(), name)


@verb("schedule remove", Effect.WRITE, show=lambda schedule: f"removed {schedule.name}")
async def remove(caller: Caller, name: Name) -> Schedule:
    """Stop a schedule's run and remove it, with its trigger and its approvals. The contexts of its runs stay."""
    return await schedules.remove(await caller.db(), name)


@verb("schedule trigger", Effect.WRITE, show=_show_trigger)
async def set_trigger(
    caller: Caller, name: Name, *, revoke: Annotated[bool, Arg("only revoke the token that it has")] = False
) -> Trigger:
    """Make a token that starts a schedule over HTTP and can do nothing else. Any earlier one stops working."""
    return Trigger(name, await schedules.set_trigger(await caller.db(), name, not revoke))
