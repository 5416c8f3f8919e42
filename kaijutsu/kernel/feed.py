"""Follows a context: its changes one by one, or some fact about it until that holds."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import TypeVar

from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import POLL_SECONDS, Doorbell, pause
from kaijutsu.types.errors import Unreachable
from kaijutsu.types.records import Change

T = TypeVar("T")

_PAGE = 1000
_PATIENCE_SECONDS = 30


async def follow(db: Database, doorbell: Doorbell, context_id: str, after: int) -> AsyncGenerator[Change]:
    """Every change after a version, in order and without end."""

    async def read() -> list[Change]:
        return await db.rows(Change, "select * from kj.changes($1, $2, $3)", context_id, after, _PAGE)

    rung = asyncio.Event()
    with doorbell.hearing(context_id, rung.set):
        while True:
            changes = await _patiently(read)
            for change in changes:
                yield change
                after = change.version
            if len(changes) < _PAGE:
                await pause(rung)


async def until(doorbell: Doorbell, context_id: str, read: Callable[[], Awaitable[T]], holds: Callable[[T], bool]) -> T:
    """Read again at each change of the context, and return the first reading for which `holds` is true."""
    rung = asyncio.Event()
    with doorbell.hearing(context_id, rung.set):
        while not holds(reading := await _patiently(read)):
            await pause(rung)
    return reading


async def _patiently(read: Callable[[], Awaitable[T]]) -> T:
    """Outlast a restart of the database."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return await read()
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(POLL_SECONDS)
