"""MCP over streamable HTTP. It keeps no session, so any server may get any request."""

import asyncio
import importlib
import uuid
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, cast

import msgspec
from litestar import Request, route
from litestar.params import QueryParameter
from litestar.types import ASGIApp, Receive, Scope, Send

from kaijutsu.kernel import presence
from kaijutsu.types.wire import Command
from kaijutsu.verbs.guest import enter
from kaijutsu_api.limits import JSON_BYTES
from kaijutsu_api.visit import caller_of, visit_of

if TYPE_CHECKING:
    from mcp.server import Server, ServerRequestContext

    from kaijutsu.seats.mcp.guest import Guest

_GUEST = "kaijutsu.guest"


@route("/mcp", http_method=["POST"], include_in_schema=False, opt={"repeatable": True})
async def serve_mcp(
    request: Request[Any, Any, Any],
    cwd: Annotated[str | None, QueryParameter()] = None,
    sandbox: Annotated[bool | None, QueryParameter()] = None,
) -> ASGIApp:
    """The token is that of the agent's own character. Its folder is in the URL, which the agent does not choose."""
    # The SDK takes a second to import, which on the event loop would stall every feed.
    await asyncio.to_thread(importlib.import_module, "kaijutsu.seats.mcp.server")
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from kaijutsu.seats.mcp.guest import Guest

    visit = visit_of(request.scope)
    home = await enter.run(
        caller_of(request.scope, Command([])), cwd=cwd, sandbox=sandbox is True, no_sandbox=sandbox is False
    )
    sit = _seating(request.scope)
    await sit(home.id)

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(
            _server(), stateless=True, json_response=True, max_request_body_size=JSON_BYTES
        )
        async with caller_of(scope, msgspec.structs.replace(Command([]), context=home.id)) as caller, manager.run():
            guest = Guest(await caller.client(), home, f"token {visit.token_id}", sit)
            await manager.handle_request({**scope, _GUEST: guest}, cast(Any, receive), cast(Any, send))

    return respond


def _seating(scope: Scope) -> Callable[[str], Awaitable[object]]:
    """With no connection to last for, a seat is kept for one lease after each request."""
    visit = visit_of(scope)

    def sit(context_id: str) -> Awaitable[object]:
        attachment = uuid.uuid5(uuid.UUID(context_id), str(visit.token_id))
        return presence.attach(visit.db, str(attachment), "mcp", context_id)

    return sit


@cache
def _server() -> "Server[Any]":
    from kaijutsu.seats.mcp.server import create

    async def guest_of(context: "ServerRequestContext[Any, Any]") -> "Guest":
        assert context.request is not None
        return cast("Guest", context.request.scope[_GUEST])

    return create(guest_of)
