"""One process for one agent, which stays on the roster for as long as its input is open."""

import uuid
from contextlib import AsyncExitStack
from typing import Any, cast

from mcp.server.stdio import stdio_server

from kaijutsu.client.base import Client
from kaijutsu.client.races import first_of
from kaijutsu.seats.mcp import server
from kaijutsu.seats.mcp.guest import Guest
from kaijutsu.seats.mcp.line import Line
from kaijutsu.seats.mcp.subscriptions import Subscriptions
from kaijutsu.types.records import Context


async def serve(client: Client, home: Context, line: Line | None = None) -> None:
    """Whoever gives the line watches for its being cut."""
    if line is None:
        line = Line()
        await first_of(serve(client, home, line), line.is_cut.wait())
        return
    async with AsyncExitStack() as seats:
        joined: set[str] = set()

        async def sit(context_id: str) -> None:
            if context_id not in joined:
                await seats.enter_async_context(client.attached("mcp", context_id))
                joined.add(context_id)

        async def guest_of(_: server.Request) -> Guest:
            return guest

        guest, protocol = Guest(client, home, str(uuid.uuid4()), sit), server.create(guest_of)
        seats.callback(Subscriptions(client, protocol).close)
        await sit(home.id)
        async with stdio_server(cast(Any, line), cast(Any, line)) as (reading, writing):
            await protocol.run(reading, writing, protocol.create_initialization_options())
