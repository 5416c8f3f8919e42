"""Rings the doorbell after a worker's commits, once for however many there were meanwhile."""

import asyncio
import logging

from kaijutsu.kernel import work
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError

log = logging.getLogger(__name__)


class Ringer:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._changed: set[int] = set()
        self._due = asyncio.Event()

    def changed(self, context: int) -> None:
        self._changed.add(context)
        self._due.set()

    async def run(self) -> None:
        while await self._due.wait():
            self._due.clear()
            contexts, self._changed = list(self._changed), set()
            try:
                await work.ring(self._db, contexts)
            except KjError as error:
                log.warning("followers are left to their next poll: %s", error)
