"""Runs a function in a child process, with limits on time and memory.

It is for work whose cost is set by a model's input. A thread would not do: it cannot be killed, and a regular
expression or a parser in it can keep the interpreter from every other context. A child serves one call at a time, and
is kept for the next, since starting Python costs more than most calls do.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from kaijutsu.host.child_main import GRACE_SECONDS, IDLE_SECONDS, LENGTH, MEMORY, OutOfTime, framed
from kaijutsu.types.errors import KjError

T = TypeVar("T")

# For each function, so that slow searches keep only other searches waiting.
MOST_AT_ONCE = 16
# Quick calls take turns in a few children. One that outlasts this lets the next call start another.
_QUICK_SECONDS = 0.25
_MOST_QUICK = 2
_MOST_IDLE = 6


class TooCostly(KjError):
    """The work was stopped at a limit."""


class _Child:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            # -P and the root folder: nothing is imported from a project that a model can write to.
            command = [sys.executable, "-P", "-m", "kaijutsu.host.child_main"]
            self._process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, cwd="/", process_group=0
            )
        self._answered_at = time.monotonic()

    @property
    def is_usable(self) -> bool:
        """Not if it is about to leave for lack of work."""
        return self._process.poll() is None and time.monotonic() - self._answered_at < IDLE_SECONDS / 2

    async def send(self, request: bytes) -> None:
        await asyncio.get_running_loop().sock_sendall(self._socket, request)
        # A call's time starts when the child has imported the function's module, which it marks with one byte.
        await self._receive(1)

    async def answer(self, seconds: float) -> tuple[Any, BaseException | None]:
        async with asyncio.timeout(seconds + GRACE_SECONDS):
            [size] = LENGTH.unpack(await self._receive(LENGTH.size))
        value, error = pickle.loads(await self._receive(size))
        self._answered_at = time.monotonic()
        return value, error

    async def _receive(self, size: int) -> bytearray:
        received = bytearray()
        while len(received) < size:
            chunk = await asyncio.get_running_loop().sock_recv(self._socket, min(size - len(received), 2**20))
            if not chunk:
                raise ConnectionResetError
            received += chunk
        return received

    def kill(self) -> None:
        """With whatever it started. subprocess reaps it later."""
        self._socket.close()
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)


class _Queue:
    """The calls of one function."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(MOST_AT_ONCE)
        self._quick = asyncio.Semaphore(_MOST_QUICK)

    async def call(self, request: bytes, seconds: float) -> tuple[Any, BaseException | None]:
        async with self._places:
            await self._quick.acquire()
            with ExitStack() as ending:
                quick = ending.enter_context(ExitStack())
                quick.callback(self._quick.release)
                child, doomed = _take(), ending.enter_context(ExitStack())
                doomed.callback(child.kill)
                await child.send(request)
                ending.callback(asyncio.get_running_loop().call_later(_QUICK_SECONDS, quick.close).cancel)
                value, error = await child.answer(seconds)
                if not isinstance(error, OutOfTime | MemoryError) and len(_idle) < _MOST_IDLE:
                    doomed.pop_all()
                    _idle.append(child)
                return value, error


_idle: deque[_Child] = deque()
_queues: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[object, _Queue]] = WeakKeyDictionary()


async def run(
    doing: str, function: Callable[..., T], *arguments: object, seconds: float = 10, memory: int = MEMORY
) -> T:
    """What the function returns or raises, or TooCostly. Cancelling kills it.

    `doing` begins the error's sentence, as in "reading the page". The function and its arguments are pickled.
    """
    queue = _queues.setdefault(asyncio.get_running_loop(), defaultdict(_Queue))[function]
    hint = "give it something smaller or simpler"
    try:
        value, error = await queue.call(framed((function, arguments, seconds, memory)), seconds)
    except TimeoutError:
        error = OutOfTime()
    except ConnectionError:
        # Native code aborts when it is refused memory or runs out of stack.
        raise TooCostly(f"{doing} crashed, perhaps at its limit of {memory >> 20} MiB", hint) from None
    if isinstance(error, OutOfTime):
        raise TooCostly(f"{doing} took over {seconds:g} seconds", hint)
    if isinstance(error, MemoryError):
        raise TooCostly(f"{doing} needed over {memory >> 20} MiB of memory", hint)
    if error:
        raise error
    return cast("T", value)


def _take() -> _Child:
    with suppress(IndexError):
        while not (child := _idle.pop()).is_usable:
            child.kill()
        return child
    return _Child()
