"""Moves loops on, and runs their checks."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator
from contextlib import suppress

from kaijutsu.host import bash, sandbox
from kaijutsu.host.environment import command_environment
from kaijutsu.host.output import Output
from kaijutsu.kernel import loops
from kaijutsu.kernel.doorbell import POLL_SECONDS, next_poll
from kaijutsu.types.errors import Code, KjError, Refusal, Unreachable
from kaijutsu.types.loops import Check
from kaijutsu.types.text import uncoloured
from kaijutsu.types.work import ProcessGroup
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage
from kaijutsu.workflows.loops import repository

log = logging.getLogger(__name__)

_TASK = "check of turn "


class _NoLongerOurs(Exception):
    pass


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await next_poll()
        held = await loops.tend(stage.db, stage.worker_id)
        checks = {f"{_TASK}{check.turn}": check for check in held}
        # Found by name, since they go on when this chore is started afresh.
        running = {task.get_name(): task for task in stage.detached if task.get_name().startswith(_TASK)}
        for name in running.keys() - checks.keys():
            if not running[name].cancelling():
                running[name].cancel()
        for name, check in checks.items():
            if name not in running and not stage.draining.is_set():
                stage.detach(_see_through(stage, check)).set_name(name)
        yield


async def _see_through(stage: Stage, check: Check) -> None:
    """If the database is lost on the way, the check is still this worker's, and is run again."""
    with suppress(_NoLongerOurs, Unreachable):
        code, output, commit, problem = None, None, None, None
        try:
            code, output = await _run_check(stage, check)
            if code == 0 and check.commits:
                await _hold(stage, check, None)
                commit = await asyncio.to_thread(repository.commit, check)
        except Unreachable:
            raise
        except (KjError, OSError) as error:
            problem = f"{'the check passed, but' if code == 0 else 'the check could not run:'} {error}"
        while True:
            try:
                await loops.finish_check(stage.db, check.turn, stage.worker_id, code, output, commit, problem)
                return
            except Refusal as refusal:
                if refusal.code != Code.LOCK_TIMEOUT:
                    log.warning("could not record the check of turn %d: %s", check.turn, refusal)
                await asyncio.sleep(POLL_SECONDS)


async def _run_check(stage: Stage, check: Check) -> tuple[int | None, str]:
    if check.stray:
        bash.end_stray(check.stray)
    facts = {"KJ_TASK": check.title[:1000], "KJ_TASK_NUMBER": str(check.task)}
    environment = command_environment(os.environ, check.environment) | facts
    hidden = [*stage.home.private, *check.key_files]
    prefix = sandbox.command_prefix(check.cwd, environment, hidden, check.folders) if check.sandbox else []
    output = Output(lambda _: None)
    async with bash.standing_by(check.cwd, environment, prefix) as shell:
        await _hold(stage, check, shell.group)
        code = await shell.run(check.command, output.write, check.seconds)
    ending = f"stopped after {check.seconds} seconds" if code is None else f"exit code {code}"
    return code, f"{uncoloured(output.text()).rstrip()}\n[{ending}]".lstrip("\n")


async def _hold(stage: Stage, check: Check, group: ProcessGroup | None) -> None:
    if not await loops.hold_check(stage.db, check.turn, stage.worker_id, group):
        raise _NoLongerOurs


run = as_task("loops", rounds)
