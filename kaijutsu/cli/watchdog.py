"""Finds out when a worker has hung. The worker writes to a pipe each time round its heartbeat's loop."""

import asyncio
import os
import socket
from contextlib import suppress

from kaijutsu.kernel import health
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError

LOOK_SECONDS = 2.0
_LEAST_SILENCE_SECONDS = 14
# A worker that is still importing has not begun to write.
_START_SECONDS = 60
_ASKING_SECONDS = 5
# The database may only just have come back, and a worker that was waiting for it needs a moment to be heard.
_CONFIRMATIONS = 3


def pulse(pipe: int) -> None:
    """The worker's side. The pipe is full if the supervisor is stopped, and broken if it has died."""
    with suppress(BlockingIOError, BrokenPipeError):
        os.write(pipe, b".")


def pulse_to_systemd(address: str | None) -> None:
    """For a worker with no supervisor. `address` is NOTIFY_SOCKET, which systemd sets if a unit has WatchdogSec."""
    if address:
        # As with the pipe, a listener that is busy or gone must not stop the worker.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(b"WATCHDOG=1", f"\0{address[1:]}" if address.startswith("@") else address)


async def until_hung(pipe: int, url: str, worker_id: str, lease: float) -> None:
    """Returns once a worker has been silent for longer than its lease, with the database there to hear it.

    It counts its own looks and reads no clock, so time in which this process slept too is not held against the worker.
    """
    patience, silence, confirmations = max(lease, _START_SECONDS), 0.0, 0
    while confirmations < _CONFIRMATIONS:
        await asyncio.sleep(LOOK_SECONDS)
        silence += LOOK_SECONDS
        with suppress(BlockingIOError):
            if os.read(pipe, 1 << 16):
                patience, silence = max(lease, _LEAST_SILENCE_SECONDS), 0
        confirmations = confirmations + 1 if silence >= patience and await _is_overdue(url, worker_id) else 0


async def _is_overdue(url: str, worker_id: str) -> bool:
    with suppress(KjError, TimeoutError):
        async with asyncio.timeout(_ASKING_SECONDS), Database(url, 1) as db:
            return await health.is_overdue(db, worker_id)
    return False
