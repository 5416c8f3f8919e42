"""Forgets what dead clients had lent."""

import asyncio
import logging
from collections.abc import AsyncGenerator

from kaijutsu.kernel import peers
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 60


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        await peers.forget(stage.db)
        yield


run = as_task("peers", rounds)
