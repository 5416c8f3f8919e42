"""Conducts the tracks that no other worker does, and stands by to take over the rest.

The kernel works each wait out afresh from the tempo map, so a late wake-up makes no later one late.
"""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator

from kaijutsu.kernel import tracks
from kaijutsu.kernel.doorbell import POLL_SECONDS, Doorbell, pause, until_next_poll
from kaijutsu.types.errors import Refusal
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    rung = asyncio.Event()
    async with Doorbell(stage.db.url, tracks.BEAT_CHANNEL) as doorbell:
        with doorbell.hearing("", rung.set):
            while True:
                wake = time.monotonic() + until_next_poll()
                wake = min([wake, *[await _conduct(stage, track) for track in await tracks.due(stage.db)]])
                yield
                await pause(rung, wake - time.monotonic())


async def _conduct(stage: Stage, track: int) -> float:
    """Returns when it is next due. One track's trouble does not stop the others."""
    try:
        seconds = await tracks.conduct(stage.db, track, stage.worker_id)
    except Refusal as refusal:
        log.warning("track %d could not be conducted: %s", track, refusal)
        seconds = POLL_SECONDS
    return time.monotonic() + seconds


run = as_task("conductor", rounds)
