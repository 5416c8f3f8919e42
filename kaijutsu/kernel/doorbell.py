"""Hears NOTIFY on one connection. A ring only shortens a wait: whoever waits also polls."""

import asyncio
import copy
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from kaijutsu.kernel import room
from kaijutsu.kernel.database import Crowded, connect, translated
from kaijutsu.kernel.dialling import is_pooled
from kaijutsu.types.errors import KjError

CONTEXT_CHANNEL = "kj_context"
WORK_CHANNEL = "kj_work"
POLL_SECONDS = 1.0
_POOLED_POLL_SECONDS = 0.25
# Where connections are short, each poll makes one of its own.
_CROWDED_POLL_SECONDS = 5
_CROWDED_SECONDS = 60


class Doorbell:
    def __init__(self, url: str, channel: str, crowded: asyncio.Event | None = None) -> None:
        """With `crowded`, it does without its connection while the database has few left, and keeps that set."""
        self._url = url
        self._crowded = crowded
        self._channel = channel
        self._listeners: defaultdict[tuple[str, str | None], set[Callable[[], None]]] = defaultdict(set)
        self._channels = {channel}
        self._is_due = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    def on(self, channel: str) -> Self:
        """A doorbell for another channel, which shares this one's connection and ends with it."""
        self._channels.add(channel)
        self._is_due.set()
        other = copy.copy(self)
        other._channel = channel
        return other

    @property
    def poll_seconds(self) -> float:
        if self._crowded and self._crowded.is_set():
            return random.uniform(0.5, 1) * _CROWDED_POLL_SECONDS
        return POLL_SECONDS

    @contextmanager
    def hearing(self, payload: str | None, listener: Callable[[], None]) -> Iterator[None]:
        """With no payload, it hears every ring."""
        key = (self._channel, payload)
        self._listeners[key].add(listener)
        try:
            yield
        finally:
            self._listeners[key].remove(listener)
            if not self._listeners[key]:
                del self._listeners[key]

    async def _listen(self) -> None:
        while True:
            # The readers' own queries report a lost database; this only has to come back with it.
            with suppress(KjError), translated(self._url):
                try:
                    await self._listen_until_lost()
                except Crowded:
                    if self._crowded:
                        self._crowded.set()
                        await asyncio.sleep(random.uniform(0.5, 1) * _CROWDED_SECONDS)
            # Behind a pooler nothing can be heard. A context's followers are too many to wake for nothing.
            while is_pooled(self._url):
                self._ring(*(key for key in self._listeners if key[0] != CONTEXT_CHANNEL))
                await asyncio.sleep(_POOLED_POLL_SECONDS)
            await asyncio.sleep(POLL_SECONDS)

    async def _listen_until_lost(self) -> None:
        connection = await connect(self._url)
        try:
            if self._crowded and not is_pooled(self._url):
                [counts] = await connection.fetch(room.QUERY)
                if room.Room(*counts).is_short:
                    raise Crowded("the connections that are left are kept for others")
                self._crowded.clear()
            connection.add_termination_listener(lambda _: self._is_due.set())
            heard: set[str] = set()
            # A pooler would pass the listening session on to its other clients.
            while not (connection.is_closed() or is_pooled(self._url)):
                self._is_due.clear()
                for channel in self._channels - heard:
                    await connection.add_listener(channel, self._hear)
                    heard.add(channel)
                    self._ring(*(missed for missed in self._listeners if missed[0] == channel))
                await self._is_due.wait()
        finally:
            connection.terminate()

    def _hear(self, _connection: object, _pid: int, channel: str, payload: object) -> None:
        self._ring((channel, str(payload)), (channel, None))

    def _ring(self, *keys: tuple[str, str | None]) -> None:
        for key in keys:
            for listener in self._listeners.get(key, ()):
                listener()


def until_next_poll() -> float:
    """All who poll wake together, since waking costs an idle process more than the looking does."""
    return POLL_SECONDS - (time.monotonic() + 0.01) % POLL_SECONDS + 0.01


async def next_poll() -> None:
    await asyncio.sleep(until_next_poll())


async def pause(rung: asyncio.Event, seconds: float = POLL_SECONDS) -> None:
    """Wait for a ring or for the next poll. A ring that came during the last read counts."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await rung.wait()
    rung.clear()
