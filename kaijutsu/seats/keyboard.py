"""Reads a person's answers from their terminal, even when standard input is a pipe."""

import asyncio
import os
import sys
import termios
from typing import Self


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

    async def read_line(self, question: str) -> str | None:
        """None at end of input."""
        # What was typed before the question appeared is no answer to it.
        termios.tcflush(self._descriptor, termios.TCIFLUSH)
        print(question, end="", file=sys.stderr, flush=True)
        loop = asyncio.get_running_loop()
        typed = asyncio.Event()
        loop.add_reader(self._descriptor, typed.set)
        line = b""
        try:
            await typed.wait()
            line = os.read(self._descriptor, 4096)
        finally:
            loop.remove_reader(self._descriptor)
            if not line.endswith(b"\n"):
                print(file=sys.stderr)
        return line.decode(errors="replace").strip() if line else None
