"""Offers rotations, clears away scorers that nothing waits for, and prunes old deltas."""

import asyncio
import itertools
import logging
from collections.abc import AsyncGenerator

from kaijutsu.kernel import hooks, work
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 15
_SWEEPS_BETWEEN_PRUNINGS = 40


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    for sweep in itertools.count():
        await work.offer_rotations(stage.db)
        await hooks.dismiss_scorers(stage.db)
        while sweep % _SWEEPS_BETWEEN_PRUNINGS == 0 and await work.prune_deltas(stage.db):
            pass
        yield
        await asyncio.sleep(_SWEEP_SECONDS)


run = as_task("housekeeping", rounds)
