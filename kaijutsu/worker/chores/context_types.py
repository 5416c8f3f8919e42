"""A new rc folder is a new context type, for psql too."""

import logging

from kaijutsu.cluster import rc
from kaijutsu.kernel import contexts
from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.types.errors import KjError
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)


async def run(stage: Stage) -> None:
    known: list[str] = []
    while True:
        try:
            if (found := rc.types(stage.home.rc)) != known:
                await contexts.register_types(stage.db, found)
                known = found
        except (KjError, OSError) as error:
            log.warning("could not register the rc folders as types: %s", error)
        await next_poll()
