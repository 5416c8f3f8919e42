"""Offers rotations, clears away scorers that nothing waits for, and prunes old deltas."""

import asyncio
import itertools
from collections.abc import AsyncGenerator

from kaijutsu.kernel import hooks, work
from kaijutsu.worker.stage import Stage

_SWEEP_SECONDS = 15
_SWEEPS_BETWEEN_PRUNINGS = 40


async def run(stage: Stage) -> AsyncGenerator[None]:
    for sweep in itertools.count():
        await work.offer_rotations(stage.db)
        await hooks.dismiss_scorers(stage.db)
        while sweep % _SWEEPS_BETWEEN_PRUNINGS == 0 and await work.prune_deltas(stage.db):
            pass
        yield
        await asyncio.sleep(_SWEEP_SECONDS)
