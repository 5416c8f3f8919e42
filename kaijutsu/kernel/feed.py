"""Follows a context: its changes one by one, or some fact about it until that holds."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from typing import TypeVar

from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import POLL_SECONDS, Doorbell, pause
from kaijutsu.types.errors import Unreachable
from kaijutsu.types.records import Change

T = TypeVar("T")

PAGE_ROWS = 1000
PAGE_BYTES = 1024 * 1024
PATIENCE_SECONDS = 30


async def read(db: Database, context_id: str, after: int, most: int = PAGE_ROWS) -> list[Change]:
    """The next changes. They end with the one that brings their text to PAGE_BYTES."""
    sql = """select * from (
            select *, sum(octet_length(text)) over (order by version) - coalesce(octet_length(text), 0) as bytes_before
            from kj.changes($1, $2, $3)
        ) page where coalesce(bytes_before, 0) < $4"""
    return await db.rows(Change, sql, context_id, after, most, PAGE_BYTES)


def is_full(page: list[Change]) -> bool:
    """Whether a read may have stopped short of the newest change."""
    return len(page) == PAGE_ROWS or sum(len((change.text or "").encode()) for change in page) >= PAGE_BYTES


async def versions(db: Database, context_ids: Iterable[str]) -> dict[str, int]:
    sql = "select coalesce(json_object_agg(id, version), '{}') from kj_worker.versions($1)"
    return await db.value(dict[str, int], sql, list(context_ids))


async def follow(db: Database, doorbell: Doorbell, context_id: str, after: int) -> AsyncGenerator[Change]:
    """Every change after a version, in order and without end. `Client.follow` also recovers from a pruned feed."""

    def read_on() -> Awaitable[list[Change]]:
        return read(db, context_id, after)

    rung = asyncio.Event()
    with doorbell.hearing(context_id, rung.set):
        while True:
            changes = await patiently(read_on)
            for change in changes:
                yield change
                after = change.version
            if not is_full(changes):
                await pause(rung, doorbell.poll_seconds)


async def until(doorbell: Doorbell, context_id: str, read: Callable[[], Awaitable[T]], holds: Callable[[T], bool]) -> T:
    """Read again at each change of the context, and return the first reading for which `holds` is true."""
    rung = asyncio.Event()
    with doorbell.hearing(context_id, rung.set):
        while not holds(reading := await patiently(read)):
            await pause(rung, doorbell.poll_seconds)
    return reading


async def patiently(read: Callable[[], Awaitable[T]]) -> T:
    """Outlast a restart of the database."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return await read()
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(POLL_SECONDS)
