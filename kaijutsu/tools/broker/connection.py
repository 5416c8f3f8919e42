"""One session with one MCP server, from its start to its end. Nothing is ever sent twice."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

import anyio
from mcp import Client, types
from mcp.client import ClientMiddleware
from mcp.client.oauth import OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError

from kaijutsu import __version__
from kaijutsu.cluster.home import Home
from kaijutsu.tools.broker import leniency, resources
from kaijutsu.tools.broker.calls import Calls
from kaijutsu.tools.broker.listing import describe, describe_prompt, pages
from kaijutsu.tools.broker.results import render, render_prompt
from kaijutsu.tools.broker.transport import Transport, first_cause
from kaijutsu.tools.tool import Question, Result, Show, Store, outcome_unknown
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.servers import ListedTool, PromptReply, ServerConfig, ServerPrompt

log = logging.getLogger(__name__)

Report = Callable[[str | None, list[ListedTool] | None], Awaitable[None]]

_PROBE_SECONDS = 10
_WATCH_SECONDS = 15
_CHANGES = (
    types.ToolListChangedNotification,
    types.PromptListChangedNotification,
    types.ResourceListChangedNotification,
)


class Connection:
    """The SDK's client must be entered and left by one task, so a task of its own holds it."""

    def __init__(
        self,
        home: Home,
        config: ServerConfig,
        folder: str | None,
        report: Report | None,
        is_legacy: bool = False,
        can_ask: bool = False,
    ) -> None:
        """With no folder it serves every context. `is_legacy` says which handshake to try first."""
        # No version of the protocol has both `server/discover` and the older SSE.
        self.is_legacy = is_legacy or config.launch.transport == "sse"
        self.prompts: list[ServerPrompt] = []
        self._config = config
        self._transport = Transport(home, config, folder)
        self._report = report
        self._can_ask = can_ask
        self._client: Client | None = None
        self._failure = "it was stopped"
        self._calls = Calls(config, folder, self._transport.without_tokens)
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
            return bool(self._calls) and not self._is_suspect
        except (ConnectionClosedError, SessionNotFoundError):
            return False
        except Exception as error:
            # A refusal is an answer, but over HTTP it may be how a restarted server disowns the session.
            return isinstance(error, MCPError) and (
                error.code == types.METHOD_NOT_FOUND or self._config.launch.transport == "stdio"
            )
        self._is_suspect = False
        return True

    def suits(self, folder: str | None) -> bool:
        """Before 2026 roots belong to a session, so one that has been told them serves no other folder."""
        return not self.is_legacy or self._calls.roots_told <= {folder}

    async def call(
        self,
        tool: str,
        arguments: dict[str, Any],
        show: Show,
        store: Store,
        folder: str | None = None,
        question: Question | None = None,
    ) -> Result:
        async def progressed(progress: float, total: float | None, message: str | None) -> None:
            if next(updates, None) is not None:
                said = self._transport.without_tokens(message or f"{progress:g}" + (f" of {total:g}" if total else ""))
                show(f"[{said[:200]}]\n")

        client, updates = await self.until_ready(), iter(range(100))
        try:
            async with self._calls.making(folder, question) as call:
                if tool == resources.TOOL:
                    answer = await resources.read(client, arguments)
                else:
                    answer = await client.call_tool(tool, arguments, progress_callback=progressed)
        except (TimeoutError, RequestTimeoutError):
            self._is_suspect = True
            return self._unknown(f"did not answer within {self._config.seconds:g} seconds")
        except ConnectionClosedError:
            return self._unknown("stopped before it answered")
        except (MCPError, OAuthError) as error:
            return Result("\n".join([f"[The server refused it: {self._told(error)}]", *call.notes]), 1)
        except Exception as error:
            return self._unknown(f"gave an answer that could not be read ({self._told(error)})")
        finally:
            self._used_at = time.monotonic()
        # A call that changes the list should be followed by a request that has the new one.
        await self._list_if_stale(client)
        return await render(answer, store, call.notes)

    async def prompt(self, name: str, arguments: dict[str, str], folder: str | None) -> PromptReply:
        client = await self.until_ready()
        try:
            async with self._calls.making(folder, None):
                return render_prompt(await client.get_prompt(name, arguments))
        except TimeoutError:
            self._is_suspect = True
            return PromptReply(error=f"the server did not answer within {self._config.seconds:g} seconds")
        except Exception as error:
            return PromptReply(error=self._told(error))
        finally:
            self._used_at = time.monotonic()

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
            if not self._is_stopped:
                too_slow = f"it did not start within {self._config.startup_seconds:g} seconds"
                self._failure = "it stopped answering" if self._started.is_set() else too_slow
        except Exception as error:
            self._failure = self._transport.why_not_started(error)
        self._failure += self._transport.last_words()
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
        offered = client.server_capabilities
        kinds = (offered.tools, offered.prompts, offered.resources)
        tools, prompts, files = (bool(kind and kind.list_changed) for kind in kinds)
        if client.session.discover_result and (tools or prompts or files):
            with suppress(Exception):
                async with client.listen(
                    tools_list_changed=tools, prompts_list_changed=prompts, resources_list_changed=files
                ) as changes:
                    async for _ in changes:
                        self._is_stale.set()

    async def _heard(self, message: object) -> None:
        if isinstance(message, _CHANGES):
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
        name, offered = self._config.name, client.server_capabilities
        tools = [t for page in await pages(client.list_tools, "tools") for t in page.tools] if offered.tools else []
        if not self._report:
            return
        listed = await asyncio.to_thread(describe, name, tools)
        if offered.resources:
            async with self._doing_without("resources"):
                listed += await resources.offer(client, name, listed)
        if offered.prompts:
            async with self._doing_without("prompts"):
                found = await pages(client.list_prompts, "prompts")
                self.prompts = [describe_prompt(name, prompt) for page in found for prompt in page.prompts]
        await self._tell(None, listed)

    @asynccontextmanager
    async def _doing_without(self, what: str) -> AsyncIterator[None]:
        """Its tools are worth having even if it claims more than it can list."""
        try:
            async with asyncio.timeout(min(self._config.startup_seconds / 4, _PROBE_SECONDS)):
                yield
        except ConnectionClosedError:
            raise
        except (MCPError, KjError, ValueError, TimeoutError) as error:
            log.warning("server %s could not list its %s: %s", self._config.name, what, self._told(error))

    async def _tell(self, error: str | None, tools: list[ListedTool] | None) -> None:
        while self._report and not self._is_stopped:
            with suppress(Unreachable):
                return await self._report(error, tools)
            await asyncio.sleep(1)
        return None

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[Client]:
        """Some older servers exit at the newer handshake, and one that was older may have been upgraded since."""
        async with AsyncExitStack() as stack:
            try:
                client = await stack.enter_async_context(self._handshake())
            except Exception as error:
                if not self._suggests_other_handshake(first_cause(error)):
                    raise
                self.is_legacy = not self.is_legacy
                client = await stack.enter_async_context(self._handshake())
            self.is_legacy = client.session.discover_result is None
            yield client

    def _suggests_other_handshake(self, error: BaseException) -> bool:
        if isinstance(error, ConnectionClosedError):
            return not self.is_legacy
        refusals = (types.UNSUPPORTED_PROTOCOL_VERSION, types.METHOD_NOT_FOUND)
        return self.is_legacy and isinstance(error, MCPError) and error.code in refusals

    @asynccontextmanager
    async def _handshake(self) -> AsyncIterator[Client]:
        middleware: list[ClientMiddleware] = [self._transport.mask_tokens, partial(leniency.mend, self._config.name)]
        if self._config.launch.transport == "stdio":
            middleware.append(leniency.BriefProbe())
        async with AsyncExitStack() as stack:
            client = Client(
                await self._transport.open(stack),
                mode="legacy" if self.is_legacy else "auto",
                client_info=types.Implementation(name="kaijutsu", version=__version__),
                message_handler=self._heard,
                list_roots_callback=self._calls.list_roots if self._transport.takes_roots else None,
                elicitation_callback=self._calls.elicit if self._can_ask else None,
                middleware=middleware,
                # What a tool returned is shown even if it is not what the tool promised: the call cannot be repeated.
                validate_tool_results=False,
                cache=None,
            )
            yield await stack.enter_async_context(client)

    def _told(self, error: BaseException) -> str:
        return self._transport.told(error)
