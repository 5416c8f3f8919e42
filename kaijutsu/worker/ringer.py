"""Rings the doorbell after a worker's commits, once for however many there were meanwhile."""

import asyncio
import logging
import time

from kaijutsu.kernel import work
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError

log = logging.getLogger(__name__)

_SOON_SECONDS = 0.01
# Each ring has every follower read, so steps that end faster than anyone can see are shown several at a time.
_FRAME_SECONDS = 0.1


class Ringer:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._changed: set[int] = set()
        self._due = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._rung_at = 0.0

    def changed(self, context: int) -> None:
        self._changed.add(context)
        self._due.set()

    def changing(self, context: int) -> None:
        """For a write in the middle of a job. The next one is often close behind, and one ring then serves both."""
        self._changed.add(context)
        delay = max(_SOON_SECONDS, self._rung_at + _FRAME_SECONDS - time.monotonic())
        self._timer = self._timer or asyncio.get_running_loop().call_later(delay, self._due.set)

    async def run(self) -> None:
        while await self._due.wait():
            self._due.clear()
            if self._timer:
                self._timer.cancel()
            contexts, self._changed, self._timer = list(self._changed), set(), None
            self._rung_at = time.monotonic()
            try:
                await work.ring(self._db, contexts)
            except KjError as error:
                log.warning("followers are left to their next poll: %s", error)
