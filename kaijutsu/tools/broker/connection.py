"""One session with one MCP server, from its start to its end. Nothing is ever sent twice."""

import asyncio
import logging
import math
import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError

from kaijutsu import __version__
from kaijutsu.cluster import servers as server_file
from kaijutsu.cluster.home import Home, expanded, last_lines
from kaijutsu.host.environment import command_environment
from kaijutsu.tools.broker.listing import describe
from kaijutsu.tools.broker.results import render
from kaijutsu.tools.tool import Result, Show, Store, outcome_unknown
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.servers import Launch, ListedTool, ServerConfig
from kaijutsu.types.text import storable, uncoloured

log = logging.getLogger(__name__)

Report = Callable[[str | None, list[ListedTool] | None], Awaitable[None]]

_PROBE_SECONDS = 10
_WATCH_SECONDS = 15
_MOST_PAGES = 200
_LARGEST_EVENT = 64 * 1024 * 1024
_LARGEST_LOG = 8 * 1024 * 1024


class Connection:
    """The SDK's client must be entered and left by one task, so a task of its own holds it."""

    def __init__(self, home: Home, config: ServerConfig, folder: str | None, report: Report | None) -> None:
        self._config = config
        self._own_folder = home.path / "servers" / config.name
        self._folder = folder or str(self._own_folder)
        self._log = home.logs / "servers" / f"{config.name}.log"
        self._log_start: int | None = None
        self._report = report
        self._client: Client | None = None
        self._failure = "it was stopped"
        self._refusal: str | None = None
        self._secrets: list[str] = []
        self._calls = 0
        # A call has timed out, and it has answered nothing since.
        self._is_suspect = False
        self._used_at = time.monotonic()
        self._started = asyncio.Event()
        self._is_stale = asyncio.Event()
        self._listing = asyncio.Lock()
        self._is_stopped = False
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + config.startup_seconds)
        self._task = asyncio.create_task(self._live())

    @property
    def is_starting(self) -> bool:
        return not self._started.is_set()

    @property
    def has_ended(self) -> bool:
        return self._started.is_set() and self._client is None

    @property
    def idle_seconds(self) -> float:
        return 0 if self._calls else time.monotonic() - self._used_at

    def stop(self) -> asyncio.Task[None]:
        """Returns the task that ends when the server has."""
        self._is_stopped = True
        self._scope.cancel()
        return self._task

    async def ends_within(self, seconds: float) -> bool:
        return bool((await asyncio.wait([self._task], timeout=seconds))[0])

    async def until_ready(self) -> Client:
        await self._started.wait()
        if self._client is None:
            raise KjError(f"the server {self._config.name} is not running: {self._failure}", "see `kj server list`")
        return self._client

    async def answers(self) -> bool:
        """Finding out before a call that the server is gone saves that call from an unknown outcome."""
        if (client := self._client) is None:
            return False
        # A server that does one thing at a time is busy, not hung.
        if self._calls and not self._is_suspect:
            return True
        try:
            async with asyncio.timeout(min(self._config.seconds, _PROBE_SECONDS)):
                if client.session.discover_result is None:
                    await client.session.send_ping()
                else:
                    await client.session.send_discover(client.protocol_version)
        except (TimeoutError, RequestTimeoutError):
            return self._calls > 0 and not self._is_suspect
        except (ConnectionClosedError, SessionNotFoundError):
            return False
        except Exception as error:
            # A refusal is an answer, but over HTTP it may be how a restarted server disowns the session.
            return isinstance(error, MCPError) and (
                error.code == types.METHOD_NOT_FOUND or self._config.launch.transport == "stdio"
            )
        self._is_suspect = False
        return True

    async def call(self, tool: str, arguments: dict[str, Any], show: Show, store: Store) -> Result:
        async def progressed(progress: float, total: float | None, message: str | None) -> None:
            if next(updates, None) is not None:
                show(f"[{(message or f'{progress:g}' + (f' of {total:g}' if total else ''))[:200]}]\n")

        client, updates = await self.until_ready(), iter(range(100))
        self._calls += 1
        try:
            async with asyncio.timeout(self._config.seconds):
                answer = await client.call_tool(tool, arguments, progress_callback=progressed)
        except (TimeoutError, RequestTimeoutError):
            self._is_suspect = True
            return self._unknown(f"did not answer within {self._config.seconds:g} seconds")
        except ConnectionClosedError:
            return self._unknown("stopped before it answered")
        except MCPError as error:
            return Result(f"[The server refused it: {self._told(error)}]", 1)
        except Exception as error:
            return self._unknown(f"gave an answer that could not be read ({self._told(error)})")
        finally:
            self._calls -= 1
            self._used_at = time.monotonic()
        # A call that changes the list should be followed by a request that has the new one.
        await self._list_if_stale(client)
        return await render(answer, store)

    def _unknown(self, cause: str) -> Result:
        return outcome_unknown(f"the server {self._config.name} {cause}")

    async def _live(self) -> None:
        try:
            with self._scope:
                async with self._session() as client:
                    await self._list(client)
                    self._scope.deadline = math.inf
                    self._client = client
                    self._started.set()
                    try:
                        await self._watch(client)
                    finally:
                        self._client = None
            if self._started.is_set():
                self._failure = "it stopped answering"
            elif not self._is_stopped:
                self._failure = f"it did not start within {self._config.startup_seconds:g} seconds"
        except Exception as error:
            self._failure = self._refusal or self._told(error)
        self._failure += self._last_words()
        try:
            await self._tell(self._failure, None)
        finally:
            self._started.set()

    async def _watch(self, client: Client) -> None:
        """Returns when the server stops answering."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._subscribe, client)
            # Someone else's server is not troubled while nobody needs it.
            is_ours = self._config.launch.transport == "stdio"
            while not (is_ours and self.idle_seconds >= _WATCH_SECONDS) or await self.answers():
                with anyio.move_on_after(_WATCH_SECONDS):
                    await self._is_stale.wait()
                await self._list_if_stale(client)
                await anyio.sleep(1)
            tasks.cancel_scope.cancel()

    async def _subscribe(self, client: Client) -> None:
        """Older servers announce a change unasked. Without either, a new list waits for a restart."""
        if client.session.discover_result and (offered := client.server_capabilities.tools) and offered.list_changed:
            with suppress(Exception):
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._is_stale.set()

    async def _heard(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._is_stale.set()

    async def _list_if_stale(self, client: Client) -> None:
        async with self._listing:
            if self._is_stale.is_set():
                self._is_stale.clear()
                try:
                    async with asyncio.timeout(self._config.startup_seconds):
                        await self._list(client)
                except Exception as error:
                    # Ending the session for this would take the calls under way with it.
                    log.warning("server %s keeps its old list of tools: %s", self._config.name, self._told(error))

    async def _list(self, client: Client) -> None:
        tools: list[types.Tool] = []
        cursor: str | None = None
        for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        if cursor:
            raise KjError(f"its list of tools had not ended after {_MOST_PAGES} pages")
        if self._report:
            await self._tell(None, await asyncio.to_thread(describe, self._config.name, tools))

    async def _tell(self, error: str | None, tools: list[ListedTool] | None) -> None:
        while self._report and not self._is_stopped:
            with suppress(Unreachable):
                return await self._report(error, tools)
            await asyncio.sleep(1)
        return None

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[Client]:
        launch = server_file.filled(self._config.launch, os.environ, self._folder)
        named = [os.environ.get(name, "") for name in server_file.variables([self._config.launch]) - {"HOME"}]
        secrets = [launch.url, *launch.env.values(), *launch.headers.values(), *named]
        self._secrets = sorted({s for secret in secrets for s in (secret, *secret.split()) if len(s) >= 8}, key=len)
        async with AsyncExitStack() as stack:
            client = Client(
                await self._transport(launch, stack),
                client_info=types.Implementation(name="kaijutsu", version=__version__),
                message_handler=self._heard,
                # What a tool returned is shown even if it is not what the tool promised: the call cannot be repeated.
                validate_tool_results=False,
                cache=None,
            )
            yield await stack.enter_async_context(client)

    async def _transport(self, launch: Launch, stack: AsyncExitStack) -> Any:
        for name, value in launch.headers.items():
            # Checked here because an HTTP library would refuse it with a message that quotes the value.
            if not (value.isascii() and value.isprintable() and value == value.strip()):
                raise KjError(f"its header {name} holds a line break, a stray space or more than ASCII")
        if launch.transport == "sse":
            day = 24 * 3600
            return sse_client(launch.url, launch.headers, sse_read_timeout=day, max_sse_event_size=_LARGEST_EVENT)
        if launch.transport == "http":
            timeout = httpx2.Timeout(30, read=None)
            http = httpx2.AsyncClient(headers=launch.headers, timeout=timeout, event_hooks={"response": [self._note]})
            await stack.enter_async_context(http)
            return streamable_http_client(launch.url, http_client=http, max_sse_event_size=_LARGEST_EVENT)

        for folder in (self._own_folder, self._log.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_full = self._log.exists() and self._log.stat().st_size > _LARGEST_LOG
        errors = stack.enter_context(self._log.open("w" if is_full else "a"))
        self._log_start = errors.tell()
        # Not in a project unless it says so: npx or python -m would run what a model had written there.
        parameters = StdioServerParameters(
            command=str(expanded(launch.command)) if launch.command.startswith("~") else launch.command,
            args=launch.args,
            env=command_environment(os.environ) | launch.env,
            cwd=self._own_folder / expanded(launch.cwd or "."),
        )
        return stdio_client(parameters, errors)

    async def _note(self, response: httpx2.Response) -> None:
        """The SDK reports every HTTP refusal in the same words."""
        if response.request.method == "POST":
            advice = '; give it a token in "headers"' * (response.status_code in (401, 403))
            self._refusal = f"it answered with status {response.status_code}{advice}" if response.is_error else None

    def _told(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, KjError):
            text = error.in_one_line
        elif isinstance(error, OSError) and error.filename:
            text = f"{error.filename}: {error.strerror}"
        elif isinstance(error, ConnectionClosedError) and self._config.launch.transport == "stdio":
            text = "it exited"
        else:
            text = str(error) or type(error).__name__
        return self._without_secrets(text)[:2000]

    def _last_words(self) -> str:
        with suppress(OSError):
            if self._log_start is not None and self._log.stat().st_size > self._log_start:
                said = self._without_secrets(last_lines(self._log, 4))[-800:]
                return f"; {self._log} ends:\n{uncoloured(said)}"
        return ""

    def _without_secrets(self, text: str) -> str:
        """What is said of a failure goes to the database and to the model."""
        for secret in reversed(self._secrets):
            text = text.replace(secret, "***")
        return storable(re.sub(r"(://[^\s:/@]*:)[^\s/]*@", r"\1***@", text))
