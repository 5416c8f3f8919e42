"""Calls that run together still begin, show their output and end in their reply's order."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from kaijutsu.tools.tool import Show


class Place:
    """One call's. With none ahead of it, it never waits."""

    def __init__(self, ahead: "Place | None" = None) -> None:
        self.is_last = True
        self._ahead = ahead
        self._begun, self._ended = asyncio.Event(), asyncio.Event()
        if ahead:
            ahead.is_last = False

    @asynccontextmanager
    async def beginning(self) -> AsyncIterator[None]:
        if self._ahead:
            await self._ahead._begun.wait()
        yield
        self._begun.set()

    @asynccontextmanager
    async def ending(self) -> AsyncIterator[None]:
        """A call that failed before it began does both here."""
        if self._ahead:
            await self._ahead._ended.wait()
        yield
        self._begun.set()
        self._ended.set()

    def in_turn(self, show: Show) -> Show:
        held: list[str] = []

        def show_or_hold(text: str) -> None:
            held.append(text)
            if self._ahead is None or self._ahead._ended.is_set():
                show("".join(held))
                held.clear()

        return show_or_hold
