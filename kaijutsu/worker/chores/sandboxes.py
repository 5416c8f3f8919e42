"""Ends the sandboxes of archived contexts, and frees the disk that idle ones had used."""

import asyncio
import itertools
from collections.abc import AsyncGenerator

from kaijutsu.kernel import sandboxes
from kaijutsu.sandbox.lasting import Sandbox
from kaijutsu.worker.stage import Stage

SWEEP_SECONDS = 5.0
_SWEEPS_BETWEEN_TIDYINGS = 120


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    for sweep in itertools.count():
        contexts = [folder.name for folder in stage.home.sandboxes.glob("????????-????-????-????-????????????")]
        ended = await sandboxes.ended(stage.db, contexts) if contexts else []
        for context in contexts:
            if context in ended:
                await asyncio.to_thread(Sandbox(stage.home, context).end)
            elif sweep % _SWEEPS_BETWEEN_TIDYINGS == 0:
                await asyncio.to_thread(Sandbox(stage.home, context).tidy)
        yield
        await asyncio.sleep(SWEEP_SECONDS)
