"""Keeps one chore going whatever it raises, so that no chore can end its worker or hold up another."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing, suppress
from typing import Any

from kaijutsu.kernel import health
from kaijutsu.kernel.doorbell import POLL_SECONDS
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.text import one_line
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

# It works in rounds without end, and yields after each. If it raises, it is started afresh.
Chore = Callable[[Stage], AsyncGenerator[None]]

FIRST_RETRY_SECONDS = 1.0
_LONGEST_RETRY_SECONDS = 60
_LONGEST_ERROR = 500


async def keep_running(stage: Stage, name: str, chore: Chore) -> None:
    retry, fault = 0.0, None
    while True:
        try:
            async with aclosing(chore(stage)) as rounds:
                async for _ in rounds:
                    if fault:
                        await health.note_chore(stage.db, stage.worker_id, name, None)
                        log.info("the chore %s works again", name)
                        retry, fault = 0, None
            raise RuntimeError("it ended, which a chore never does")
        except Unreachable:
            # The heartbeat reports a lost database, and the chore should be back as soon as that is.
            await asyncio.sleep(POLL_SECONDS)
        except Exception as error:
            previous, fault = fault, _fault_of(error)
            if previous is None or previous.message != fault.message:
                is_bug = not isinstance(error, KjError | OSError)
                log.warning("the chore %s failed: %s", name, fault, exc_info=is_bug)
            with suppress(KjError):
                await health.note_chore(stage.db, stage.worker_id, name, fault)
            retry = min(max(2 * retry, FIRST_RETRY_SECONDS), _LONGEST_RETRY_SECONDS)
            await asyncio.sleep(retry)


def as_task(name: str, chore: Chore) -> Callable[[Stage], Coroutine[Any, Any, None]]:
    """The released form of a chore, `await run(stage)`, which never returns. A new chore needs none."""

    async def run(stage: Stage) -> None:
        await keep_running(stage, name, chore)

    return run


def _fault_of(error: Exception) -> KjError:
    hint: str | None
    if isinstance(error, KjError):
        message, hint = error.message, error.hint
    elif isinstance(error, OSError):
        message, hint = str(error), "check that path, its permissions and the free space"
    else:
        message, hint = f"it met a bug: {error!r}", "please report it, with the log that `kj status` names"
    return KjError(one_line(message, _LONGEST_ERROR), hint)
