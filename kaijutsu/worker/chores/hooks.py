"""Notes each good version of hooks.toml as it is saved."""

import logging
from collections.abc import AsyncGenerator

from kaijutsu.cluster import hooks as hook_file
from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    told = None
    while True:
        complaint = hook_file.load(stage.home).complaint()
        if complaint and complaint.message != told:
            log.warning("%s", complaint.message)
        told = complaint.message if complaint else None
        yield
        await next_poll()


run = as_task("hooks", rounds)
