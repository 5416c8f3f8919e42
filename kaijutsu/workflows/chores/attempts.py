"""Moves tries on, fills their attempts' folders, and runs their checks."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from kaijutsu import providers
from kaijutsu.checkpoints import survey
from kaijutsu.host.meter import Meter
from kaijutsu.host.worktrees import Place
from kaijutsu.kernel import attempts, contexts
from kaijutsu.kernel.doorbell import pause, until_next_poll
from kaijutsu.types.attempts import Step
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.metrics import Point
from kaijutsu.verbs import own_folder
from kaijutsu.verbs.caller import Caller
from kaijutsu.worker.stage import Stage
from kaijutsu.workflows.attempts import folders
from kaijutsu.workflows.checks import protect
from kaijutsu.workflows.checks import run as checks

log = logging.getLogger(__name__)

_STARTING_POLL_SECONDS = 0.1


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    is_starting = False
    while True:
        await pause(stage.chores_due, _STARTING_POLL_SECONDS if is_starting else until_next_poll())
        duty = await attempts.tend(stage.db, stage.worker_id)
        held = {f"{step.context_id} {step.step}": partial(_see_through, stage, step) for step in duty.steps}
        checks.keep_in_step(stage, "attempt ", held)
        is_starting = duty.is_starting
        yield


async def _see_through(stage: Stage, step: Step) -> None:
    """If the database is lost on the way, the step is still this worker's, and is begun again."""
    hold = partial(attempts.hold, stage.db, step, stage.worker_id)
    with suppress(checks.NoLongerOurs, Unreachable):
        async with folders.locked(stage.home, step.context_id):
            # What this worker was told may be older than a step that has just been recorded.
            await checks.require(hold, step.command.stray)
            await (_fill if step.step == "fill" else _check)(stage, step, hold)


def _problem(error: Exception) -> str:
    if isinstance(error, Unreachable | checks.NoLongerOurs):
        raise error
    if isinstance(error, KjError | OSError):
        return str(error)
    # Or it would be met again at every poll, with the attempt never ending.
    log.warning("an attempt met a bug", exc_info=error)
    return f"it met a bug: {error!r}"


async def _fill(stage: Stage, step: Step, _: checks.Hold) -> None:
    place, caveats = Place(Path(step.home), step.name), list[str]()
    digest, originals, problem = None, None, None
    try:
        # Beside a thread that is copying, this import would take many times as long, and the first request with it.
        if step.provider:
            await providers.load(step.provider)
        # No tool call has run there, so what an earlier worker left is only part of a copy.
        await own_folder.to_its_end(partial(folders.clear, place))
        environ = step.command.environment
        async with Caller(stage.home, {}, environ, caveats.append, str) as caller, AsyncExitStack() as unless_filled:
            source = replace(await contexts.find(stage.db, step.source_id), cwd=step.home)
            await own_folder.with_files(caller, unless_filled, source, step.name, step.before, True)
            originals = await protect.save(stage.db, str(place.folder), step.protect)
            digest = await asyncio.to_thread(folders.start_digest, place)
            unless_filled.pop_all()
    except Exception as error:
        problem = f"its folder could not be made: {_problem(error)}"
    finish = partial(attempts.finish_filling, stage.db, step, stage.worker_id, digest, originals, caveats, problem)
    await checks.record(log, f"the folder of {step.name}", finish)


async def _check(stage: Stage, step: Step, hold: checks.Hold) -> None:
    folder = Path(step.command.cwd)
    code, output, work, problem = None, None, None, None
    metrics: dict[str, float] = {}

    async def keep_last(points: list[Point]) -> None:
        metrics.update((name, value) for name, _, value in points)

    meter = Meter(keep_last)
    try:
        told = await checks.prepare(stage, step.command, hold, step.name)
        work, names = await folders.measure(stage.db, stage.home, str(folder), told)
        try:
            code, output = await checks.run(stage, step.command, hold, {"KJ_ATTEMPT": step.name}, meter.hear)
            await meter.finish()
            lost = [f"Its check's last metrics were not kept, since {meter.problem}."] * bool(meter.problem)
            work = replace(work, metrics=metrics, caveats=work.caveats + lost)
        finally:
            with suppress(KjError, OSError):
                await own_folder.to_its_end(lambda: folders.remove(folder, survey.listing(folder)[0] - names))
    except Exception as error:
        problem = f"the check could not run: {_problem(error)}"
    finish = partial(attempts.finish, stage.db, step, stage.worker_id, code, output, work, problem)
    await checks.record(log, f"the check of {step.name}", finish)
