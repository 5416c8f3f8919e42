"""Moves schedules on, and sees to the files of their runs."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from kaijutsu.checkpoints import fork_work, survey
from kaijutsu.host.worktrees import Place, place_at
from kaijutsu.kernel import contexts, schedules
from kaijutsu.kernel.doorbell import next_poll, pause
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.schedules import Prepared, Step
from kaijutsu.verbs import confinement, own_folder, worktree
from kaijutsu.verbs.caller import Caller
from kaijutsu.worker.stage import Stage
from kaijutsu.workflows import attempt
from kaijutsu.workflows.attempts import folders, installs
from kaijutsu.workflows.checks import protect
from kaijutsu.workflows.checks import run as checks
from kaijutsu.workflows.loops import plan
from kaijutsu.workflows.schedules import timing

log = logging.getLogger(__name__)

_CACHE = re.compile(r"(^|/)(\.|(__pycache__|node_modules)$)")


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await next_poll()
        duty = await schedules.tend(stage.db, stage.worker_id)
        held = {f"{step.run} {step.state}": partial(_see_through, stage, step) for step in duty.steps}
        checks.keep_in_step(stage, "scheduled run ", held)
        for name, cron in duty.unread.items():
            calendar, problem = None, None
            try:
                calendar = timing.read_cron(cron)
            except KjError as error:
                problem = error.in_one_line
            await schedules.read_cron(stage.db, name, cron, calendar, problem)
        yield
        if duty.idle_seconds:
            await pause(stage.schedules_due, duty.idle_seconds)


async def _see_through(stage: Stage, step: Step) -> None:
    """If the database is lost on the way, the step is still this worker's, and is begun again."""
    with suppress(Unreachable):
        async with AsyncExitStack() as stack:
            if step.own_files:
                await stack.enter_async_context(folders.locked(stage.home, step.context_id))
            # What this worker was told may be older than a step that has just been recorded.
            if await schedules.hold(stage.db, step, stage.worker_id):
                await (_start if step.state == "starting" else _tidy)(stage, step)


def _problem(error: Exception) -> str:
    if isinstance(error, Unreachable):
        raise error
    if isinstance(error, KjError | OSError):
        return error.in_one_line if isinstance(error, KjError) else str(error)
    # Or it would be met again at every poll, with the run never ending.
    log.warning("a scheduled run met a bug", exc_info=error)
    return f"it met a bug: {error!r}"


async def _start(stage: Stage, step: Step) -> None:
    prepared, problem = None, None
    try:
        prepared = await _prepare(stage, step)
    except Exception as error:
        problem = _problem(error)

    async def begin() -> None:
        has_begun = await schedules.begin(stage.db, step, stage.worker_id, prepared, problem)
        if step.own_files and not has_begun:
            with suppress(KjError, OSError):
                await _clear(step)

    await checks.record(log, f"the start of run {step.run}", begin)


async def _clear(step: Step) -> None:
    """No tool call has run there, so the folder holds nobody's work."""
    await own_folder.to_its_end(partial(folders.clear, Place(Path(step.cwd), step.label)))


async def _prepare(stage: Stage, step: Step) -> Prepared:
    if not Path(step.cwd).is_dir():
        raise KjError(f"{step.cwd} is not a folder")
    await confinement.settle(stage.db, step.cwd, step.sandbox)
    if step.kind == "try":
        return Prepared(import_paths=await asyncio.to_thread(installs.import_paths, Path(step.cwd), step.environment))
    path = Path(step.cwd, step.plan) if step.plan else None
    tasks = plan.read_plan(await asyncio.to_thread(plan.read_file, path)) if path else []
    folder, caveats = None, list[str]()
    async with AsyncExitStack() as unless_prepared:
        if step.own_files:
            await _clear(step)
            async with Caller(stage.home, {}, step.environment, caveats.append, str) as caller:
                source = await contexts.find(stage.db, step.context_id)
                folder = await own_folder.with_files(caller, unless_prepared, source, step.label, None, True)
        originals = await protect.save(stage.db, folder or step.cwd, step.protect)
        unless_prepared.pop_all()
    return Prepared(folder, "\n".join(caveats), str(path) if path else None, [*tasks], originals)


def _holds_nothing(folder: str | None, has_news: bool) -> bool:
    """A note may point to a report that git ignores, such as out/coverage.html. Tools' caches are no such thing."""
    if not (folder and Path(folder).exists()) or fork_work.read(place_at(folder)).changes:
        return False
    return not has_news or all(map(_CACHE.search, survey.listing(Path(folder))[1]))


async def _tidy(stage: Stage, step: Step) -> None:
    """Remove the folders that hold no change."""
    problem = None
    try:
        async with Caller(stage.home, {}, step.environment, lambda _: None, str) as caller:
            if step.kind == "try" and step.job_id:
                await attempt.drop.run(caller, step.job_id)
            elif await asyncio.to_thread(_holds_nothing, step.folder, step.has_news):
                await worktree.remove.run(caller, step.context_id)
    except Exception as error:
        problem = _problem(error)
    is_gone = step.folder is not None and not Path(step.folder).exists()
    finish = partial(schedules.finish, stage.db, step, stage.worker_id, is_gone, problem)
    await checks.record(log, f"the end of run {step.run}", finish)
