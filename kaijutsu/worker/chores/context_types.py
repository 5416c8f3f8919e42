"""A new rc folder is a new context type, for psql too."""

import logging
from collections.abc import AsyncGenerator

from kaijutsu.cluster import rc
from kaijutsu.kernel import contexts
from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    known: list[str] = []
    while True:
        if (found := rc.types(stage.home.rc)) != known:
            await contexts.register_types(stage.db, found)
            known = found
        yield
        await next_poll()


run = as_task("context_types", rounds)
