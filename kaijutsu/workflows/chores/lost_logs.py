"""Ends the evidence logs whose `kj` was killed outright."""

import asyncio
from collections.abc import AsyncGenerator

from kaijutsu.kernel import evidence
from kaijutsu.worker.stage import Stage

_SWEEP_SECONDS = 15


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        await evidence.end_lost_logs(stage.db)
        yield
