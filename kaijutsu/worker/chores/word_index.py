"""Keeps the index of words, and the gists, a few seconds behind the contexts."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator

from kaijutsu.kernel import search
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.pace import POLL_SECONDS, rest_after
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

_STEP_SECONDS = 0.05
# Finding that nothing has changed reads a row for each context. However many there are, it gets this share of a core.
_SHARE_WHEN_IDLE = 0.002
_LONGEST_POLL = 15


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    rest = POLL_SECONDS
    while True:
        await asyncio.sleep(rest)
        rest = await _step(stage)
        yield


async def _step(stage: Stage) -> float:
    """Returns how long to rest."""
    duty = await search.duty(stage.db)
    if not duty.is_mine:
        return POLL_SECONDS
    began = time.monotonic()
    is_done = await search.update_index(stage.db, _STEP_SECONDS)
    took = time.monotonic() - began
    if is_done:
        return min(max(POLL_SECONDS, took / _SHARE_WHEN_IDLE), _LONGEST_POLL)
    # A short step that did not finish found someone else indexing.
    return max(rest_after(took, duty), _STEP_SECONDS - took)


run = as_task("word_index", rounds)
