"""Stores the text of all of a worker's streams, one paced batch at a time.

Deltas are a preview. The whole text is written when its block settles, so a delta that is dropped
here delays what followers see and loses nothing.
"""

import asyncio
import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass

from kaijutsu.kernel import work
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import storable
from kaijutsu.types.work import Delta, Lease

log = logging.getLogger(__name__)

_PACE_SECONDS = 0.015


@dataclass(eq=False)
class Stream:
    lease: Lease
    kind: str
    # None until a batch has opened it.
    block: int | None = None
    closed: bool = False


class DeltaWriter:
    def __init__(self, db: Database, changed: Callable[[int], None]) -> None:
        self._db = db
        self._changed = changed
        self._waiting: dict[Stream, str] = {}
        self._due = asyncio.Event()
        self._in_flight: Collection[Stream] = ()
        self._landing = asyncio.Lock()

    def append(self, stream: Stream, text: str) -> None:
        if not stream.closed:
            self._waiting[stream] = self._waiting.get(stream, "") + text
            self._due.set()

    async def close(self, streams: Collection[Stream]) -> None:
        """Once this returns, each stream's block is known and nothing more is written to it."""
        for stream in streams:
            stream.closed = True
            self._waiting.pop(stream, None)
        if any(stream in self._in_flight for stream in streams):
            async with self._landing:
                pass

    async def run(self) -> None:
        while await self._due.wait():
            await asyncio.sleep(_PACE_SECONDS)
            self._due.clear()
            async with self._landing:
                self._in_flight = batch = self._waiting
                self._waiting = {}
                if batch:
                    await self._write(batch)
                self._in_flight = ()

    async def _write(self, batch: dict[Stream, str]) -> None:
        deltas = [Delta(stream.lease, stream.block, stream.kind, storable(text)) for stream, text in batch.items()]
        try:
            blocks = await work.append_deltas(self._db, deltas)
        except KjError as error:
            # It may have committed, and sending it again could show text twice.
            log.warning("%d streams stop showing live text: %s", len(batch), error)
            for stream in batch:
                stream.closed = True
                self._waiting.pop(stream, None)
            return
        newer, self._waiting = self._waiting, {}
        for (stream, text), block in zip(batch.items(), blocks, strict=True):
            if block is None:
                self.append(stream, text)
            else:
                stream.block = block
                self._changed(stream.lease.context)
        for stream, text in newer.items():
            self.append(stream, text)
