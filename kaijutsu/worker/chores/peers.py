"""Forgets what dead clients had lent."""

import asyncio
from collections.abc import AsyncGenerator

from kaijutsu.kernel import peers
from kaijutsu.worker.stage import Stage

_SWEEP_SECONDS = 60


async def run(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        await peers.forget(stage.db)
        yield
