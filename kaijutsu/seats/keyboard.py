"""Reads a person's answers from their terminal, even when standard input is a pipe."""

import asyncio
import os
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from kaijutsu.types.text import uncoloured

# Linux drops what is typed past this in one line, and says nothing.
_LONGEST_LINE = 4095


class Keyboard:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def find(cls) -> Self | None:
        """None if nobody is there to see a question and answer it."""
        if not sys.stderr.isatty():
            return None
        if os.isatty(0):
            return cls(0)
        try:
            descriptor = os.open("/dev/tty", os.O_RDONLY)
        except OSError:
            return None
        # A background job that reads its terminal is suspended.
        return cls(descriptor) if os.tcgetpgrp(descriptor) == os.getpgrp() else None

    def typed_ahead(self) -> str:
        """Takes all that has been typed and not read, a line that is not finished included."""
        usual = termios.tcgetattr(self._descriptor)
        at_once = termios.tcgetattr(self._descriptor)
        at_once[tty.LFLAG] &= ~termios.ICANON
        at_once[tty.CC][termios.VMIN] = at_once[tty.CC][termios.VTIME] = 0
        termios.tcsetattr(self._descriptor, termios.TCSANOW, at_once)
        try:
            typed = b"".join(iter(lambda: os.read(self._descriptor, 4096), b""))
        finally:
            termios.tcsetattr(self._descriptor, termios.TCSANOW, usual)
        # A Ctrl+D that was waiting is read as a NUL.
        return uncoloured(typed.replace(b"\0", b"").decode(errors="replace"))

    @contextmanager
    def pressing(self, heed: Callable[[str], None]) -> Iterator[None]:
        """Hands over each key as it is pressed, without showing it. An arrow or a paste arrives as one string."""
        loop, usual = asyncio.get_running_loop(), termios.tcgetattr(self._descriptor)

        def read() -> None:
            if pressed := os.read(self._descriptor, 4096):
                heed(pressed.decode(errors="replace"))
            else:
                loop.remove_reader(self._descriptor)

        tty.setcbreak(self._descriptor)
        loop.add_reader(self._descriptor, read)
        try:
            yield
        finally:
            loop.remove_reader(self._descriptor)
            # A terminal that has been closed cannot be put back.
            with suppress(termios.error):
                termios.tcsetattr(self._descriptor, termios.TCSAFLUSH, usual)

    @property
    def is_in_foreground(self) -> bool:
        """A job in the background is suspended if it reads its terminal or changes its modes."""
        with suppress(OSError):
            return os.tcgetpgrp(self._descriptor) == os.getpgrp()
        return False

    async def read_line(self, question: str) -> str | None:
        """The next line, or None at end of input."""
        line = await self.read_on(question)
        return line.strip() if line else None

    async def read_on(self, question: str) -> str:
        """Up to the end of a line, as it was typed."""
        print(question, end="", file=sys.stderr, flush=True)
        loop = asyncio.get_running_loop()
        typed = asyncio.Event()
        loop.add_reader(self._descriptor, typed.set)
        line = b""
        try:
            await typed.wait()
            line = os.read(self._descriptor, _LONGEST_LINE + 1)
        finally:
            loop.remove_reader(self._descriptor)
            if not line.endswith(b"\n"):
                print(file=sys.stderr)
        if len(line) > _LONGEST_LINE:
            kept = f"The terminal keeps only the first {_LONGEST_LINE:,} bytes of a line"
            print(f"{kept}. Send the rest with `kj run --continue`.", file=sys.stderr)
        return line.decode(errors="replace")
