"""Picks the metric lines out of a command's output, and passes their points on while it runs."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.types.errors import KjError
from kaijutsu.types.metrics import Point
from kaijutsu.types.text import storable

_LONGEST_LINE = 64 * 1024
_LONGEST_NAME = 200
_MOST_POINTS = 1_000_000
_BATCH = 2000
_PACE_SECONDS = 0.2


class _Line(Struct):
    step: float
    metrics: dict[str, float | None]


def points_in(line: bytes) -> list[Point]:
    """None if it is ordinary output. What a progress bar left before a carriage return does not count."""
    try:
        given = msgspec.json.decode(line.rstrip().rpartition(b"\r")[2], type=_Line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return []
    return [
        (storable(name[:_LONGEST_NAME]), given.step, value)
        for name, value in given.metrics.items()
        if value is not None
    ]


class Meter:
    def __init__(
        self,
        send: Callable[[list[Point]], Awaitable[object]],
        start: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]] = asyncio.create_task,
    ) -> None:
        self.count = 0
        # Why some points are missing, if any are. The command goes on regardless.
        self.problem: str | None = None
        self._send, self._start = send, start
        self._partial = b""
        self._waiting: list[Point] = []
        self._sending: asyncio.Task[None] | None = None

    def hear(self, chunk: bytes) -> None:
        whole, _, partial = (self._partial + chunk).rpartition(b"\n")
        self._partial = partial[-_LONGEST_LINE:]
        if b'"metrics"' not in whole:
            return
        if self.count >= _MOST_POINTS:
            self.problem = f"a run keeps about {_MOST_POINTS:,} points"
            return
        points = [point for line in whole.split(b"\n") for point in points_in(line)]
        self.count += len(points)
        self._waiting += points
        if points and (self._sending is None or self._sending.done()):
            self._sending = self._start(self._drain())

    async def finish(self) -> None:
        self.hear(b"\n")
        if self._sending:
            await self._sending

    async def _drain(self) -> None:
        while self._waiting:
            if len(self._waiting) < _BATCH:
                await asyncio.sleep(_PACE_SECONDS)
            batch = self._waiting[:_BATCH]
            del self._waiting[:_BATCH]
            try:
                await self._send(batch)
            except KjError as error:
                self.problem = error.message
