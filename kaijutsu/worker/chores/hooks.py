"""Notes each good version of hooks.toml as it is saved, and clears away scorers that nothing waits for."""

import itertools
import logging

from kaijutsu.cluster import hooks as hook_file
from kaijutsu.kernel import hooks
from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.types.errors import KjError
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

_POLLS_BETWEEN_SWEEPS = 15


async def run(stage: Stage) -> None:
    told = None
    for poll in itertools.count(1):
        complaint = hook_file.load(stage.home).complaint()
        if complaint and complaint.message != told:
            log.warning("%s", complaint.message)
        told = complaint.message if complaint else None
        try:
            if poll % _POLLS_BETWEEN_SWEEPS == 0:
                await hooks.dismiss_scorers(stage.db)
        except KjError as error:
            log.warning("could not archive the idle scorers: %s", error)
        await next_poll()
