"""The chat's work in the background, and what it says about it."""

import asyncio
import time
from collections.abc import Awaitable, Coroutine
from typing import Any

from rich.text import Text

from kaijutsu.seats.terminal.ink import QUIET, complaint, ink, wrap
from kaijutsu.seats.terminal.screen import Screen
from kaijutsu.types.errors import KjError

_FLASH_SECONDS = 5


class Voice:
    def __init__(self, screen: Screen) -> None:
        self.flash = Text()
        self._screen, self._flashed_at = screen, 0.0

    def notify(self, text: str) -> None:
        """For good, in the transcript."""
        self._screen.print([Text(), *wrap(ink((text.strip(), QUIET)), self._screen.width, ink(("· ", QUIET)))])

    def complain(self, error: KjError) -> None:
        self._screen.print([Text(), *complaint(error, self._screen.width)])

    def say(self, text: str) -> None:
        """For a moment, in the band."""
        self.flash, self._flashed_at = ink(("· " + text, QUIET)), time.monotonic()
        self._screen.app.invalidate()

    def fade(self) -> None:
        if self.flash and time.monotonic() - self._flashed_at > _FLASH_SECONDS:
            self.flash = Text()
            self._screen.app.invalidate()


class Errands:
    def __init__(self, screen: Screen, voice: Voice) -> None:
        self._screen, self._voice = screen, voice
        self._tasks: set[asyncio.Task[None]] = set()
        self._errands: set[asyncio.Task[None]] = set()

    def keep(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Work that the chat cannot go on without. If it fails, so does the chat."""

        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and self._screen.is_open:
                self._screen.app.exit(exception=error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(ended)
        return task

    def do(self, work: Awaitable[None]) -> asyncio.Task[None]:
        """Work that a key has started. Its failure is shown, and the chat goes on."""

        async def errand() -> None:
            try:
                await work
            except KjError as error:
                self._voice.complain(error)
            except OSError as error:
                self._voice.complain(KjError(str(error)))
            self._screen.app.invalidate()

        task = self.keep(errand())
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)
        return task

    async def finish(self) -> None:
        """Wait for what keys have started."""
        await asyncio.gather(*self._errands, return_exceptions=True)

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
