"""Carries bytes between two sockets."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from kaijutsu.types.errors import KjError

log = logging.getLogger(__name__)

_GRACE_SECONDS = 1
_CHUNK = 256 * 1024
# A worker has only so many files. More wait to be accepted.
_MOST_AT_ONCE = 128


class Traffic:
    sent = received = 0


async def pour(source: socket.socket, sink: socket.socket, count: Callable[[int], None] = lambda _: None) -> None:
    loop = asyncio.get_running_loop()
    while chunk := await loop.sock_recv(source, _CHUNK):
        await loop.sock_sendall(sink, chunk)
        count(len(chunk))
        # Neither call yields while its socket is ready, and the worker has other things to do.
        await asyncio.sleep(0)
    sink.shutdown(socket.SHUT_WR)


async def splice(near: socket.socket, far: socket.socket, traffic: Traffic | None = None) -> None:
    """Until both have finished, or either fails."""
    total = traffic or Traffic()

    def sent(size: int) -> None:
        total.sent += size

    def received(size: int) -> None:
        total.received += size

    try:
        async with asyncio.TaskGroup() as both:
            both.create_task(pour(near, far, sent))
            both.create_task(pour(far, near, received))
    except* OSError:
        pass


@asynccontextmanager
async def serving(listener: socket.socket, serve: Callable[[socket.socket], Awaitable[None]]) -> AsyncIterator[None]:
    """On leaving, the listener and its connections are closed."""
    loop = asyncio.get_running_loop()
    served: dict[asyncio.Task[None], socket.socket] = {}

    async def serve_one(connection: socket.socket) -> None:
        try:
            with suppress(OSError):
                await serve(connection)
        except KjError as error:
            log.warning("a sandbox's connection was dropped: %s", error)

    def forget(task: asyncio.Task[None]) -> None:
        served.pop(task).close()
        if listener.fileno() >= 0:
            loop.add_reader(listener, accept)

    def accept() -> None:
        with suppress(OSError):
            connection = listener.accept()[0]
            connection.setblocking(False)
            served[task := asyncio.create_task(serve_one(connection))] = connection
            task.add_done_callback(forget)
        if len(served) >= _MOST_AT_ONCE:
            loop.remove_reader(listener)

    loop.add_reader(listener, accept)
    try:
        yield
        # A command may end as soon as it has written.
        accept()
        if served:
            await asyncio.wait(list(served), timeout=_GRACE_SECONDS)
    finally:
        loop.remove_reader(listener)
        listener.close()
        for task in served:
            task.cancel()
        if served:
            await asyncio.wait(list(served))
