"""Ends the evidence logs whose `kj` was killed outright."""

import asyncio
from collections.abc import AsyncGenerator

from kaijutsu.worker.stage import Stage

_SWEEP_SECONDS = 15


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        await stage.db.values("select kj_worker.end_lost_logs()")
        yield
