"""The protocol's methods. A session is a context, and its id is that context's."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import acp
from acp import RequestError, schema
from acp.interfaces import Client as Editor

from kaijutsu import __version__
from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home
from kaijutsu.seats import contexts
from kaijutsu.seats.editor import prompts, servers
from kaijutsu.seats.editor.session import Session, mode_of
from kaijutsu.types.errors import Code, KjError, Refusal, UsageError
from kaijutsu.types.records import LIVE_STATES, Context
from kaijutsu.types.text import one_line
from kaijutsu.verbs import character as character_verbs
from kaijutsu.verbs import context as context_verbs

_PAGE = 100
_MODES = [
    schema.SessionMode(id="edit", name="Edit", description="Make changes, asking before risky ones"),
    schema.SessionMode(id="plan", name="Plan", description="Only read, and reply with a plan"),
]
_ERRORS: dict[str, int] = {Code.TOKEN_ENDED: -32000, Code.NO_SUCH_CONTEXT: -32002}
_BAD_PARAMETERS, _FAILED = -32602, -32603


async def serve(reach: Callable[[], Awaitable[Client]], home: Home, flags: list[str], cwd: str | None) -> None:
    """Until the editor closes its end. `flags` are for `kj context create`, and `cwd` replaces the editor's folder."""
    agent = Agent(reach, home, flags, cwd)
    try:
        # The SDK answers "method not found" for those that are left out.
        await acp.run_agent(cast(acp.Agent, agent))
    finally:
        await agent.close()


@contextmanager
def _told() -> Iterator[None]:
    """Editors show an error's message and little else, so the hint goes there too."""
    try:
        yield
    except KjError as error:
        code = error.code if isinstance(error, Refusal) else None
        number = _BAD_PARAMETERS if isinstance(error, UsageError) else _ERRORS.get(code or "", _FAILED)
        raise RequestError(number, error.with_hint, code and {"code": code}) from error


class Agent:
    def __init__(self, reach: Callable[[], Awaitable[Client]], home: Home, flags: list[str], cwd: str | None) -> None:
        self._reach = reach
        self._reaching = asyncio.Lock()
        self._lender = servers.Lender(home)
        self._flags = flags
        self._cwd = cwd
        self._sessions: dict[str, Session] = {}
        self._abilities = schema.ClientCapabilities()

    def on_connect(self, editor: Editor) -> None:
        self._editor = editor

    async def close(self) -> None:
        await asyncio.gather(*(self.close_session(id) for id in list(self._sessions)))
        await self._lender.close()

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        self._abilities = client_capabilities or self._abilities
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="kaijutsu", title="Kaijutsu", version=__version__),
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
                mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
                session_capabilities=schema.SessionCapabilities(
                    list=schema.SessionListCapabilities(),
                    resume=schema.SessionResumeCapabilities(),
                    close=schema.SessionCloseCapabilities(),
                ),
            ),
            auth_methods=[],
        )

    async def new_session(
        self, cwd: str, mcp_servers: Sequence[servers.Given] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        with _told():
            folder, client = self._folder(cwd), await self._client()
            made = await contexts.create(client, Path(folder).name, f"--cwd={folder}", *self._flags)
            session = await self._open(client, made.id, cwd, mcp_servers, replays=False)
            return schema.NewSessionResponse(session_id=session.id, modes=_modes(session))

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[servers.Given] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        return schema.LoadSessionResponse(modes=_modes(await self._return_to(session_id, cwd, mcp_servers, True)))

    async def resume_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[servers.Given] | None = None, **_: Any
    ) -> schema.ResumeSessionResponse:
        return schema.ResumeSessionResponse(modes=_modes(await self._return_to(session_id, cwd, mcp_servers, False)))

    async def close_session(self, session_id: str, **_: Any) -> schema.CloseSessionResponse:
        """A prompt under way is cancelled, as the protocol asks. At the editor's exit there is none left."""
        if session := self._sessions.pop(session_id, None):
            await session.end_prompts()
            await session.aclose()
        return schema.CloseSessionResponse()

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        with _told():
            folder = cwd and self._folder(cwd)
            places = folder and (folder, str(Path(folder).resolve()))
            found = [
                context
                for context in await (await self._client()).call(context_verbs.list_contexts)
                if context.cwd and context.type != "scribe" and (not places or context.cwd in places)
            ]
            if cursor is not None and not (cursor[:1].isdigit() and " " in cursor):
                raise UsageError("that is no cursor", "pass the nextCursor of the page before")
            page = sorted((c for c in found if cursor is None or _order(c) < cursor), key=_order, reverse=True)
            sessions = [
                schema.SessionInfo(
                    session_id=c.id,
                    cwd=cwd or c.cwd or "/",
                    title=f"{c.label}: {one_line(c.gist, 60)}" if c.gist else c.label,
                    updated_at=c.active_at.isoformat(),
                )
                for c in page[:_PAGE]
            ]
            more = _order(page[_PAGE - 1]) if len(page) > _PAGE else None
            return schema.ListSessionsResponse(sessions=sessions, next_cursor=more)

    async def prompt(self, session_id: str, prompt: list[prompts.Part], **_: Any) -> schema.PromptResponse:
        with _told():
            return schema.PromptResponse(stop_reason=await self._session(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancel()
        for child in [each.children.context_of(session_id) for each in self._sessions.values() if each.children]:
            if child:
                await contexts.interrupt(await self._client(), child)

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> schema.SetSessionModeResponse:
        with _told():
            if mode_id not in ("edit", "plan"):
                raise UsageError(f"there is no mode {mode_id}", "use edit or plan")
            context_id = self._session(session_id).info.id
            await (await self._client()).call(context_verbs.plan, context_id, off=mode_id == "edit")
            return schema.SetSessionModeResponse()

    async def _client(self) -> Client:
        """Not before a request needs it, so that the editor can show why a kernel is out of reach."""
        async with self._reaching:
            return await self._reach()

    def _session(self, id: str) -> Session:
        if id not in self._sessions:
            raise UsageError(f"the session {id} is not open", "make one with session/new, or open it with session/load")
        return self._sessions[id]

    def _folder(self, cwd: str) -> str:
        if not cwd.startswith("/") or "\0" in cwd:
            raise UsageError(f"the folder {cwd} is not an absolute path", "send one that starts with /")
        return self._cwd or cwd

    async def _return_to(self, id: str, cwd: str, given: Sequence[servers.Given] | None, replays: bool) -> Session:
        with _told():
            folder, client = self._folder(cwd), await self._client()
            session = await self._open(client, id, cwd, given, replays)
            info = session.info
            if info.cwd not in (folder, str(Path(folder).resolve())):
                await session.say(f"{info.label} works in {info.cwd or 'no folder'}, not in {folder}.")
            if info.state == "open" and info.turn_state not in LIVE_STATES:
                # An rc file that fails says so in the context, and so in the thread.
                await client.answer(["rc", "run", info.id, "attach"])
            return session

    async def _open(
        self, client: Client, id: str, cwd: str, given: Sequence[servers.Given] | None, replays: bool
    ) -> Session:
        info = await client.call(context_verbs.info, id)
        me = (await client.call(character_verbs.whoami)).name
        session = Session(id, self._editor, client, me, info, self._abilities)
        if earlier := self._sessions.pop(id, None):
            await earlier.aclose()
        try:
            session.notices += await self._lender.lend(client, me, info, cwd, given or [])
            await session.open(replays)
        except BaseException:
            await session.aclose()
            raise
        self._sessions[id] = session
        return session


def _modes(session: Session) -> schema.SessionModeState:
    return schema.SessionModeState(current_mode_id=mode_of(session.info), available_modes=_MODES)


def _order(context: Context) -> str:
    return f"{context.active_at.timestamp():018.6f} {context.id}"
