"""Hears NOTIFY on one connection. A ring only shortens a wait: whoever waits also polls."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from kaijutsu.kernel.database import connect, translated
from kaijutsu.types.errors import KjError

CONTEXT_CHANNEL = "kj_context"
WORK_CHANNEL = "kj_work"
POLL_SECONDS = 1.0


class Doorbell:
    def __init__(self, url: str, channel: str) -> None:
        self._url = url
        self._channel = channel
        self._listeners: defaultdict[str, set[Callable[[], None]]] = defaultdict(set)

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    @contextmanager
    def hearing(self, payload: str, listener: Callable[[], None]) -> Iterator[None]:
        self._listeners[payload].add(listener)
        try:
            yield
        finally:
            self._listeners[payload].remove(listener)
            if not self._listeners[payload]:
                del self._listeners[payload]

    async def _listen(self) -> None:
        while True:
            # The readers' own queries report a lost database; this only has to come back with it.
            with suppress(KjError), translated(self._url):
                await self._listen_until_lost()
            await asyncio.sleep(POLL_SECONDS)

    async def _listen_until_lost(self) -> None:
        connection = await connect(self._url)
        try:
            lost = asyncio.Event()
            connection.add_termination_listener(lambda _: lost.set())
            await connection.add_listener(self._channel, lambda _c, _pid, _channel, payload: self._ring(str(payload)))
            for missed in list(self._listeners):
                self._ring(missed)
            await lost.wait()
        finally:
            connection.terminate()

    def _ring(self, payload: str) -> None:
        for listener in self._listeners.get(payload, ()):
            listener()


async def pause(rung: asyncio.Event, seconds: float = POLL_SECONDS) -> None:
    """Wait for a ring or for the next poll. A ring that came during the last read counts."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await rung.wait()
    rung.clear()
