"""Lends an editor's own MCP servers to its sessions. They run here, so their settings never leave this machine."""

import asyncio
import hashlib
import re
import socket
from collections.abc import Sequence
from typing import TYPE_CHECKING

from acp import schema

from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Context
from kaijutsu.types.servers import Launch, ServerConfig
from kaijutsu.verbs import binding as binding_verbs

if TYPE_CHECKING:
    from kaijutsu.seats.editor.loan import Loan

Given = schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer | schema.McpServerStdio

_STARTUP_SECONDS = 30


class Lender:
    """The sessions in one folder share one instance of each server, for as long as the editor stays."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._loans: dict[tuple[str, str], Loan] = {}
        self._lending = asyncio.Lock()

    async def lend(self, client: Client, me: str, context: Context, cwd: str, given: Sequence[Given]) -> list[str]:
        """Put the servers in a context's loadout. Gives a line for each that could not be."""

        async def attempt(server: Given) -> str | None:
            try:
                name = await self._offer(client, me, cwd, server)
                await client.call(binding_verbs.add, context.id, f"mcp__{name}")
            except KjError as error:
                return f"The editor's server {server.name} is left out: {error.message}"
            return None

        async with self._lending:
            return list(filter(None, await asyncio.gather(*map(attempt, {s.name: s for s in given}.values()))))

    async def close(self) -> None:
        await asyncio.gather(*(loan.aclose() for loan in self._loans.values()))

    async def _offer(self, client: Client, me: str, cwd: str, server: Given) -> str:
        # The MCP SDK takes a second to import, and most sessions have no use for it.
        from kaijutsu.seats.editor.loan import Loan

        stem = re.sub(r"[^a-z0-9]+", "-", server.name.lower())[:20].strip("-") or "editor"
        # The same in each session of a project, so that approvals remembered there go on applying.
        place = hashlib.sha256(ascii((me, socket.gethostname(), cwd, server.name)).encode()).hexdigest()[:6]
        config = ServerConfig(f"{stem}-{place}", _launch(server, cwd), startup_seconds=_STARTUP_SECONDS)
        key = (cwd, server.name)
        if key in self._loans and self._loans[key].config != config:
            await self._loans.pop(key).aclose()
        if key not in self._loans:
            self._loans[key] = await Loan(client, self._home, config, cwd).start()
        return self._loans[key].name


def _launch(server: Given, cwd: str) -> Launch:
    match server:
        case schema.McpServerStdio():
            return Launch("stdio", server.command, server.args, {v.name: v.value for v in server.env}, cwd)
        case schema.HttpMcpServer() | schema.SseMcpServer():
            return Launch(server.type, url=server.url, headers={h.name: h.value for h in server.headers})
    raise KjError("only stdio, HTTP and SSE servers can be used")
