"""Lets a person open the servers of a confined background job."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from kaijutsu.host import bash
from kaijutsu.sandbox import loopback, relay
from kaijutsu.sandbox.line import Line
from kaijutsu.sandbox.loopback import Listener
from kaijutsu.types.errors import KjError

log = logging.getLogger(__name__)

# On 127.0.0.1 a server could pass for one of the user's own, and a browser would send it the console's cookie.
ADDRESS = "127.0.0.2"
_POLL_SECONDS = 0.25
_MOST_PORTS = 8


async def publish(folder: Path, shell: Line, announce: Callable[[int, str], Awaitable[None]]) -> None:
    """It runs until it is cancelled."""
    published: set[int] = set()
    earlier: set[int] = set()
    examined: set[int] = set()
    async with AsyncExitStack() as stack:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            now = loopback.listeners(shell.keeper)
            # One that a test opens for a moment is not worth announcing.
            fresh, earlier = (now.keys() & earlier) - examined, set(now)
            examined = (examined | fresh) & earlier
            own = await asyncio.to_thread(_sockets_of, shell.pid) if fresh else set()
            for listener in sorted(now[inode] for inode in fresh & own):
                if listener.port not in published and len(published) < _MOST_PORTS:
                    published.add(listener.port)
                    try:
                        outer = _listen(listener.port)
                        await stack.enter_async_context(relay.serving(outer, partial(_lead_in, folder, listener)))
                        await announce(listener.port, f"http://{ADDRESS}:{outer.getsockname()[1]}")
                    except (OSError, KjError) as error:
                        log.warning("port %d of a sandbox could not be opened: %s", listener.port, error)


def _sockets_of(session: int) -> set[int]:
    return {inode for pid in bash.members(session) for inode in loopback.sockets_of(pid)}


def _listen(port: int) -> socket.socket:
    try:
        outer = socket.create_server((ADDRESS, port))
    except OSError:
        outer = socket.create_server((ADDRESS, 0))
    outer.setblocking(False)
    return outer


async def _lead_in(folder: Path, listener: Listener, near: socket.socket) -> None:
    def made() -> socket.socket:
        with Line(folder) as line:
            return line.new_socket(socket.AF_INET6 if ":" in listener.address else socket.AF_INET)

    with await asyncio.to_thread(made) as far:
        await asyncio.get_running_loop().sock_connect(far, (listener.address, listener.port))
        await relay.splice(near, far)
