from collections.abc import AsyncGenerator
from contextlib import aclosing

import msgspec
from litestar import websocket

from kaijutsu.kernel import contexts
from kaijutsu_api import sockets
from kaijutsu_api.parameters import Ref
from kaijutsu_api.sockets import Socket
from kaijutsu_api.visit import Shared


@websocket("/v1/contexts/{ref:str}/feed")
async def context_feed(socket: Socket, service: Shared, ref: Ref) -> None:
    async def feed() -> AsyncGenerator[str]:
        after, found = sockets.version_in(socket) or 0, await contexts.find(service.db, ref)
        async with aclosing(service.tails.follow(found.id, found.version, after)) as messages:
            async for message in messages:
                yield message

    await sockets.serve(socket, feed(), ref)


@websocket("/v1/feed")
async def kernel_feed(socket: Socket, service: Shared) -> None:
    async def feed() -> AsyncGenerator[str]:
        horizon = sockets.number_in(socket, "horizon", "a count", "give how many contexts beyond it to send, or none")
        async with aclosing(service.newsroom.follow(sockets.version_in(socket), horizon)) as bulletins:
            async for news in bulletins:
                yield msgspec.json.encode(news).decode()

    await sockets.serve(socket, feed())
