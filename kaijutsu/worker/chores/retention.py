"""Drops what has expired: old cues, sessions, kept replies, jobs' output and checkpoints, and a long log's start."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from datetime import timedelta

from kaijutsu.checkpoints import cache, settings
from kaijutsu.cluster import logs
from kaijutsu.kernel import checkpoints, cues, operations
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

# Soon enough for a worker that never lives long, and late enough to leave its start alone.
_FIRST_SECONDS = 30
_SWEEP_SECONDS = 600


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    await asyncio.sleep(_FIRST_SECONDS)
    while True:
        await cues.prune(stage.db)
        await operations.tidy(stage.db)
        await asyncio.to_thread(logs.rotate, stage.home)
        await asyncio.to_thread(logs.prune_jobs, stage.home)
        kept = settings.in_force(stage.home)
        while await checkpoints.expire(stage.db, timedelta(days=kept.keep_days)):
            pass
        await asyncio.to_thread(cache.evict, stage.home, kept.cache_mib << 20)
        yield
        await asyncio.sleep(_SWEEP_SECONDS)


run = as_task("retention", rounds)
