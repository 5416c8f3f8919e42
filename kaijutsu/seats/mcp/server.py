"""The protocol's side of the seat, the same over stdio and HTTP."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from kaijutsu import __version__
from kaijutsu.seats.mcp import offer, resources, tools
from kaijutsu.seats.mcp.guest import Guest, Told
from kaijutsu.types.errors import KjError, Unreachable

Request = ServerRequestContext[Any, Any]


def create(guest_of: Callable[[Request], Awaitable[Guest]]) -> Server[Any]:
    async def list_tools(_: Request, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools.definitions())

    async def call_tool(request: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in tools.TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"there is no tool {params.name!r}; use {', '.join(tools.TOOLS)}")
        try:
            told = await tools.call(await guest_of(request), params.name, params.arguments or {})
        except KjError as error:
            told = Told(error.with_hint, is_error=True)
        # Some clients show a model only the structured content, so that holds the text too.
        return types.CallToolResult(
            content=[types.TextContent(text=told.text)],
            structured_content=told.facts | {"text": told.text},
            is_error=told.is_error,
        )

    async def list_resources(
        request: Request, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        with refusals():
            return await resources.page((await guest_of(request)).client, params.cursor if params else None)

    async def list_templates(_: Request, _params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=resources.TEMPLATES)

    async def read_resource(request: Request, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        with refusals():
            client = (await guest_of(request)).client
            return types.ReadResourceResult(contents=[await resources.read(client, params.uri)])

    async def complete(request: Request, params: types.CompleteRequestParams) -> types.CompleteResult:
        if params.argument.name != "context":
            return types.CompleteResult(completion=types.Completion(values=[]))
        with refusals():
            client = (await guest_of(request)).client
            return types.CompleteResult(completion=await resources.labels(client, params.argument.value))

    return Server(
        offer.NAME,
        version=__version__,
        instructions=offer.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        on_completion=complete,
    )


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except KjError as error:
        code = types.INTERNAL_ERROR if isinstance(error, Unreachable) else types.INVALID_PARAMS
        raise MCPError(code, error.with_hint) from error
