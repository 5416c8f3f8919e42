"""The MCP broker: one worker's connections to the servers in mcp.json."""

import asyncio
import importlib
import logging
import os
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Self

from kaijutsu.cluster import servers as server_file
from kaijutsu.cluster.home import Home
from kaijutsu.kernel import servers
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.servers import ListedTool, PromptReply, PromptRequest, Server, ServerConfig

if TYPE_CHECKING:
    from kaijutsu.tools.broker.connection import Connection

log = logging.getLogger(__name__)

# How long after a server is started a turn still waits to learn its tools.
_PATIENCE_SECONDS = 15
_IDLE_SECONDS = 30 * 60
_LONGEST_PAUSE = 10 * 60


class _Served:
    """A configured server. One connection lists its tools, and serves all calls unless it needs their folder."""

    def __init__(self, config: ServerConfig, known: Server) -> None:
        self.config = config
        self.restarts = known.restarts
        self.is_legacy = known.is_legacy
        self.has_prompts = known.prompts > 0
        self.connections: dict[str | None, Connection] = {}
        self.tending: asyncio.Task[None] | None = None
        self.is_retired = False
        self.answered = asyncio.Event()
        self.worth_waiting_until = 0.0 if known.state == "ready" else time.monotonic() + _PATIENCE_SECONDS

    def needs_own_instance(self, folder: str | None) -> bool:
        if folder in self.connections or server_file.FOLDER in server_file.variables([self.config.launch]):
            return True
        return None in self.connections and not self.connections[None].suits(folder)


class Broker:
    def __init__(self, home: Home, db: Database) -> None:
        self._home = home
        self._db = db
        self._configured: list[ServerConfig] | None = None
        self._served: dict[str, _Served] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._changing = asyncio.Lock()
        self._complaint: str | None = None
        self._fetching: set[asyncio.Task[None]] = set()
        # Set when someone has called a prompt.
        self.prompts_due = asyncio.Event()

    async def __aenter__(self) -> Self:
        await self.follow_file()
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._served:
            self._retire(self._served.popitem()[1])
        for task in self._fetching:
            task.cancel()
        await asyncio.gather(*self._fetching, return_exceptions=True)
        await asyncio.gather(*self._closing)

    async def follow_file(self) -> None:
        """Start, stop and restart servers to match mcp.json. It costs one small read if that has not changed."""
        async with self._changing:
            in_force = server_file.load(self._home)
            complaint = in_force.complaint()
            if complaint and complaint.message != self._complaint:
                log.warning("%s", complaint.message)
            self._complaint = complaint.message if complaint else None
            if in_force.entries != self._configured:
                await servers.register(self._db, in_force.entries, is_news=True)
                await self._match(in_force.entries)
                self._configured = in_force.entries

    async def follow_restarts(self) -> None:
        async with self._changing:
            if self._configured:
                await self._match(self._configured)

    async def until_listed(self) -> None:
        """Lets a turn start with a new server's tools, which would otherwise join it at the price of a boundary."""
        await self.follow_file()
        for served in list(self._served.values()):
            if not served.answered.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(served.answered.wait(), served.worth_waiting_until - time.monotonic())

    async def serve_prompts(self) -> None:
        if offering := [name for name, served in self._served.items() if served.has_prompts]:
            for request in await servers.claim_prompts(self._db, offering):
                self._fetching.add(task := asyncio.create_task(self._fetch(request)))
                task.add_done_callback(self._fetching.discard)

    async def _fetch(self, request: PromptRequest) -> None:
        try:
            connection = await self.connect(request.server, request.folder)
            reply = await connection.prompt(request.prompt, request.arguments, request.folder)
        except KjError as error:
            reply = PromptReply(error=error.message)
        # Whoever asked is looking at the same database, and hears of its loss there.
        with suppress(Unreachable):
            await servers.give_prompt(self._db, request.id, reply)

    def config(self, server: str) -> ServerConfig:
        if server not in self._served:
            raise KjError(f"the server {server} is not in this worker's mcp.json", "see `kj server list`")
        return self._served[server].config

    async def connect(self, server: str, folder: str | None) -> "Connection":
        """A connection that has just answered. One that does not is replaced, once, and a restart is waited out."""
        connection_type = await _connection_type()
        self.config(server)
        served = self._served[server]
        key = folder if served.needs_own_instance(folder) else None
        held = served.connections.get(key)
        is_sound = held and not held.has_ended and (held.is_starting or await held.answers())
        if served.is_retired:
            return await self.connect(server, folder)
        # Another call may have replaced it meanwhile.
        if (found := served.connections.get(key)) is None or (found is held and not is_sound):
            found = self._open(connection_type, served, key)
        try:
            await found.until_ready()
        except KjError:
            if not served.is_retired:
                raise
            return await self.connect(server, folder)
        return found

    async def _match(self, configured: list[ServerConfig]) -> None:
        known = {server.name: server for server in await servers.every(self._db)}
        wanted = {config.name: config for config in configured if not config.disabled and config.name in known}
        # A restore, or a worker with another file, has removed it. It starts afresh at the next look.
        if missing := [config for config in configured if config.name not in known]:
            await servers.register(self._db, missing, is_news=False)
        for name, served in list(self._served.items()):
            if served.config != wanted.get(name) or served.restarts != known[name].restarts:
                self._retire(self._served.pop(name))
        for name in wanted.keys() - self._served.keys():
            served = self._served[name] = _Served(wanted[name], known[name])
            served.tending = asyncio.create_task(self._tend(served))

    async def _tend(self, served: _Served) -> None:
        """Keeps a server running. The pause between tries doubles, unless what it is started with has changed."""
        connection_type, pause = await _connection_type(), 2.0
        while True:
            connection = served.connections.get(None)
            if connection is None or connection.has_ended:
                connection = self._open(connection_type, served, None)
            began, environ = time.monotonic(), dict(os.environ)
            while not await connection.ends_within(60):
                self._close_idle(served)
            pause = 2 if time.monotonic() - began > _LONGEST_PAUSE else min(pause * 2, _LONGEST_PAUSE)
            retry_at = time.monotonic() + pause
            while time.monotonic() < retry_at and os.environ == environ and served.connections[None] is connection:
                await asyncio.sleep(0.5)

    def _open(self, connection_type: type["Connection"], served: _Served, folder: str | None) -> "Connection":
        if old := served.connections.get(folder):
            self._close(old)
        report = partial(self._report, served) if folder is None else None
        connection = connection_type(self._home, served.config, folder, report, served.is_legacy, can_ask=True)
        served.connections[folder] = connection
        return connection

    async def _report(self, served: _Served, error: str | None, tools: list[ListedTool] | None) -> None:
        if error:
            log.warning("server %s: %s", served.config.name, error)
            await servers.report(self._db, served.config, error, tools, restarts=served.restarts)
        else:
            connection = served.connections[None]
            served.is_legacy, served.has_prompts = connection.is_legacy, bool(connection.prompts)
            await servers.report(
                self._db, served.config, None, tools, connection.prompts, connection.is_legacy, served.restarts
            )
        served.answered.set()

    def _close_idle(self, served: _Served) -> None:
        for folder, connection in list(served.connections.items()):
            if folder is not None and connection.idle_seconds > _IDLE_SECONDS:
                self._close(served.connections.pop(folder))

    def _retire(self, served: _Served) -> None:
        served.is_retired = True
        served.answered.set()
        if served.tending:
            served.tending.cancel()
        for connection in served.connections.values():
            self._close(connection)

    def _close(self, connection: "Connection") -> None:
        self._closing.add(task := connection.stop())
        task.add_done_callback(self._closing.discard)


async def _connection_type() -> type["Connection"]:
    """The SDK takes over a second to import, which on the event loop would stall every heartbeat."""
    module = await asyncio.to_thread(importlib.import_module, f"{__name__}.connection")
    found: type[Connection] = module.Connection
    return found
