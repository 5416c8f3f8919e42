"""Moves loops on, and runs their checks."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial

import msgspec

from kaijutsu.kernel import loops
from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.types.checks import Command
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.loops import Check
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage
from kaijutsu.workflows.checks import run as checks
from kaijutsu.workflows.loops import repository

log = logging.getLogger(__name__)


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await next_poll()
        held = await loops.tend(stage.db, stage.worker_id)
        checks.keep_in_step(stage, "check of turn ", {str(c.turn): partial(_see_through, stage, c) for c in held})
        yield


async def _see_through(stage: Stage, check: Check) -> None:
    """If the database is lost on the way, the check is still this worker's, and is run again."""
    command = msgspec.convert(check, Command, from_attributes=True)
    hold = partial(loops.hold_check, stage.db, check.turn, stage.worker_id)
    facts = {"KJ_TASK": check.title[:1000], "KJ_TASK_NUMBER": str(check.task)}
    with suppress(checks.NoLongerOurs, Unreachable):
        code, output, commit, problem = None, None, None, None
        try:
            told = await checks.prepare(stage, command, hold, check.context_id)
            code, output = await checks.run(stage, command, hold, facts)
            output = "\n".join([output, *told])
            if code == 0 and check.commits:
                await checks.require(hold)
                commit = await asyncio.to_thread(repository.commit, check)
        except Unreachable:
            raise
        except (KjError, OSError) as error:
            problem = f"{'the check passed, but' if code == 0 else 'the check could not run:'} {error}"
        finish = partial(loops.finish_check, stage.db, check.turn, stage.worker_id, code, output, commit, problem)
        await checks.record(log, f"the check of turn {check.turn}", finish)


run = as_task("loops", rounds)
