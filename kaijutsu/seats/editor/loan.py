"""One of an editor's servers, offered to the kernel as a peer."""

import asyncio
import io
import json
from contextlib import AsyncExitStack
from typing import Self

from kaijutsu.client import peer
from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home
from kaijutsu.tools.broker.connection import Connection
from kaijutsu.tools.broker.listing import model_name
from kaijutsu.types.errors import Code, KjError, ignoring
from kaijutsu.types.peers import CallTool, Errand, OfferedTool, Reply
from kaijutsu.types.servers import ListedTool, ServerConfig

_MOST_TWINS = 20


class Loan(AsyncExitStack):
    def __init__(self, client: Client, home: Home, config: ServerConfig, folder: str) -> None:
        super().__init__()
        self.config = config
        self.name = config.name
        self._client = client
        self._home = home
        self._folder = folder
        self._failure: str | None = None
        self._listed: list[ListedTool] = []
        self._offered: dict[str, ListedTool] = {}
        self._checking = asyncio.Lock()

    async def start(self) -> Self:
        self._home.create()
        self._connection = Connection(self._home, self.config, self._folder, self._heard)
        self.push_async_callback(lambda: self._connection.stop())
        try:
            try:
                await self._connection.until_ready()
            except KjError as error:
                raise KjError(self._failure or error.message) from error
            serving = asyncio.create_task((await self._offer()).serve())
        except BaseException:
            await self.aclose()
            raise
        self.callback(serving.cancel)
        return self

    async def _heard(self, failure: str | None, tools: list[ListedTool] | None) -> None:
        self._failure, self._listed = failure, tools or []

    async def _offer(self) -> peer.Peer:
        """Another window on the same folder may have the name, and then this takes a number."""
        for twin in range(2, _MOST_TWINS):
            prefix = f"mcp__{self.name}__"
            self._offered = {model_name(self.name, t.own_name).removeprefix(prefix): t for t in self._listed}
            tools = [_described(name, tool) for name, tool in self._offered.items()]
            with ignoring(Code.OFFER_TAKEN):
                return await self.enter_async_context(
                    peer.lending(self._client, self.name, self._answer, tools, private=True)
                )
            self.name = f"{self.config.name}-{twin}"
        raise KjError("too many editors lend it in this folder")

    async def _answer(self, errand: Errand) -> Reply:
        if not isinstance(errand, CallTool) or errand.tool not in self._offered:
            raise KjError(f"{self.name} has no such tool")
        async with self._checking:
            if not await self._connection.answers():
                await self._connection.stop()
                self._connection = Connection(self._home, self.config, self._folder, None)
                await self._connection.until_ready()
        own_name = self._offered[errand.tool].own_name
        result = await self._connection.call(own_name, errand.input, lambda _: None, self._store)
        return Reply(result.output, is_error=result.exit_code != 0)

    async def _store(self, raw: bytes, content_type: str) -> str:
        return (await self._client.put(io.BytesIO(raw).read, content_type)).hash


def _described(name: str, tool: ListedTool) -> OfferedTool:
    definition = json.loads(tool.definition)
    return OfferedTool(name, definition["description"], definition["schema"], tool.effect)
