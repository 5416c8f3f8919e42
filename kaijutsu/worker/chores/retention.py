"""Drops what has expired: old cues, sessions, kept replies and jobs' output, and the start of a long log."""

import asyncio
import logging

from kaijutsu.cluster import logs
from kaijutsu.kernel import cues, operations
from kaijutsu.types.errors import KjError
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

# Soon enough for a worker that never lives long, and late enough to leave its start alone.
_FIRST_SECONDS = 30
_SWEEP_SECONDS = 600


async def run(stage: Stage) -> None:
    await asyncio.sleep(_FIRST_SECONDS)
    while True:
        try:
            await cues.prune(stage.db)
            await operations.tidy(stage.db)
            await asyncio.to_thread(logs.rotate, stage.home)
            await asyncio.to_thread(logs.prune_jobs, stage.home)
        except (KjError, OSError) as error:
            log.warning("retention failed: %s", error)
        await asyncio.sleep(_SWEEP_SECONDS)
