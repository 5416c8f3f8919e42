"""Serves any feed on a websocket. A feed is an async generator of JSON text."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, suppress
from functools import partial
from typing import Any

import msgspec
from litestar import WebSocket
from litestar.exceptions import WebSocketDisconnect

from kaijutsu.client.base import keeping
from kaijutsu.kernel import presence
from kaijutsu.types.errors import Code, Refusal
from kaijutsu_api.problems import Rejection, problem_of
from kaijutsu_api.visit import service_of, visit_of

Socket = WebSocket[Any, Any, Any]
# Is given each message that the client sends.
Hear = Callable[[str | bytes], Awaitable[None]]

_PARTING_SECONDS = 2
_GONE = (OSError, WebSocketDisconnect)


async def serve(
    socket: Socket, feed: AsyncGenerator[str], context: str | None = None, hear: Hear | None = None
) -> None:
    """Until the client leaves, its credential ends or the feed raises. With ?seat= it is on the roster meanwhile."""
    await socket.accept()
    with service_of(socket.scope).watching(visit_of(socket.scope).token_id) as ended:
        sending, leaving = asyncio.create_task(_send(socket, feed, context)), asyncio.create_task(_left(socket, hear))
        try:
            await asyncio.wait([sending, leaving, ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
            leaving.cancel()
            await asyncio.wait([sending, leaving])
    errors = [task.exception() for task in (sending, leaving) if not task.cancelled()]
    error = next(filter(None, errors), None)
    if ended.done():
        error = Refusal(Code.TOKEN_ENDED, "the credential was revoked, or has expired", "get another")
    if error and not isinstance(error, _GONE):
        problem = problem_of(error)
        # A client that has stopped reading cannot be told.
        with suppress(*_GONE):
            async with asyncio.timeout(_PARTING_SECONDS):
                await socket.send_text(msgspec.json.encode({"problem": problem}).decode())
                await socket.close(4000 + problem.status, problem.code or problem.title)


def version_in(socket: Socket) -> int | None:
    return number_in(socket, "after", "a version", "give the `version` of the last message, or none")


def number_in(socket: Socket, name: str, what: str, hint: str) -> int | None:
    """A parameter of a feed's address. It is read here so that a bad one is answered with a problem."""
    given = socket.query_params.get(name)
    if given is not None and not (given.isascii() and given.isdigit() and len(given) < 19):
        raise Rejection(422, f"`{name}` is not {what}", hint)
    return None if given is None else int(given)


async def _send(socket: Socket, feed: AsyncGenerator[str], context: str | None) -> None:
    async with aclosing(feed), AsyncExitStack() as seated:
        if seat := socket.query_params.get("seat"):
            db = visit_of(socket.scope).db
            attach, detach = partial(presence.attach, db), partial(presence.detach, db)
            await seated.enter_async_context(keeping(await attach(str(uuid.uuid4()), seat, context), attach, detach))
        async for message in feed:
            # This waits while the client's buffers are full, and the feed waits with it.
            await socket.send_text(message)


async def _left(socket: Socket, hear: Hear | None) -> None:
    while (event := await socket.receive())["type"] != "websocket.disconnect":
        if hear and event["type"] == "websocket.receive":
            await hear(event.get("text") or event.get("bytes") or "")
