"""The children that a context gives jobs to, each as a session of its own, for an editor that can show those."""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing
from typing import Any

from acp import schema
from acp.interfaces import Client as Editor

from kaijutsu.client.base import Client
from kaijutsu.seats import contexts
from kaijutsu.seats.editor.plan import Plan
from kaijutsu.seats.editor.thread import Thread, note
from kaijutsu.types.errors import Code, KjError, ignoring
from kaijutsu.types.presence import Snapshot
from kaijutsu.types.records import LIVE_STATES, Block, Change, Context

_STATES: dict[str, dict[str, str]] = {
    "queued": {"state": "running"},
    "running": {"state": "running"},
    "waiting": {"state": "requires_action"},
    "completed": {"state": "idle", "stopReason": "end_turn"},
    "cancelled": {"state": "idle", "stopReason": "cancelled"},
    "failed": {"state": "idle", "stopReason": "error"},
}


class Children:
    def __init__(self, editor: Editor, client: Client, me: str, session: str, parent: Context, thread: Thread) -> None:
        self.editor, self.client, self.me, self.session, self.parent = editor, client, me, session, parent
        self._thread = thread
        self._known: dict[str, _Child] = {}

    async def notice(self, block: int | None, now: Block | Change) -> None:
        """Before the parent's thread shows a block: if it is the result of a job, take up the child that has it."""
        id, call = (now.detail or {}).get("child"), self._thread.call_of(now.parent_id or 0)
        if not (block and now.kind == "tool_result" and isinstance(id, str) and call) or call.child:
            return
        with ignoring(Code.NO_SUCH_CONTEXT):
            context = await self.client.context(id)
            # A fork inherits calls whose children are not its own.
            if context.parent_id == self.parent.id:
                child = self._known[id] = self._known.get(id) or _Child(self, context, block)
                await child.take_up(context)
                call.child = child.session
                await self.editor.session_update(self.session, call.progress("", False))

    def context_of(self, session: str) -> str | None:
        """Of the child, at any depth, that the editor knows by this id."""
        found = (id if c.session == session else c.children.context_of(session) for id, c in self._known.items())
        return next(filter(None, found), None)

    async def close(self) -> None:
        await asyncio.gather(*(child.close() for child in self._known.values()))


class _Child:
    """It is followed only while it has a turn. Its asks are put in the session of whoever waits for it."""

    def __init__(self, siblings: Children, context: Context, first_block: int) -> None:
        # Not the context's id, which the editor may also open as a session that can be prompted.
        self.session = f"{siblings.session}/{context.id}"
        self._siblings, self._id, self._client = siblings, context.id, siblings.client
        self._thread = Thread(siblings.me, context.cwd, (siblings.parent.performer, siblings.session))
        self.children = Children(siblings.editor, self._client, siblings.me, self.session, context, self._thread)
        self._plan = Plan(self._client, context.id)
        # Any older block was inherited, and the parent's thread has it.
        self._first_block = first_block
        self._delivered: int | None = None
        self._following: asyncio.Task[None] | None = None
        self._state: dict[str, str] | None = None

    async def take_up(self, context: Context) -> None:
        await self._stop()
        await self._report(title=context.label, cwd=context.cwd, capabilities={"cancel": {}})
        if await self._load(await contexts.snapshot(self._client, self._id)):
            self._following = asyncio.create_task(self._follow())

    async def close(self) -> None:
        await self._stop()
        await self.children.close()

    async def _stop(self) -> None:
        if self._following:
            self._following.cancel()
            await asyncio.gather(self._following, return_exceptions=True)

    async def _follow(self) -> None:
        try:
            async with aclosing(self._client.follow(self._id, self._delivered)) as changes:
                async for change in changes:
                    if not await (self._load(change) if isinstance(change, Snapshot) else self._apply(change)):
                        return
        except KjError as error:
            await self._send([note(f"This thread no longer follows its context: {error.message}.")])
            await self._tell({"state": "unknown"})

    async def _load(self, snapshot: Snapshot) -> bool:
        """Whether there is more to come."""
        own = [block for block in snapshot.blocks if block.id > self._first_block]
        for block in own:
            await self.children.notice(block.id, block)
            await self._send(self._thread.load(block))
        if any(block.kind == "task" for block in own):
            await self._send(await self._plan.updates())
        self._delivered = snapshot.version
        now = await self._client.context(self._id)
        if now.turn_state not in LIVE_STATES and now.version > snapshot.version:
            return await self._load(await contexts.snapshot(self._client, self._id))
        await self._tell(_STATES[now.turn_state or "completed"])
        return now.turn_state in LIVE_STATES

    async def _apply(self, change: Change) -> bool:
        await self.children.notice(change.block_id, change)
        await self._send(self._thread.apply(change))
        if change.kind == "task":
            await self._send(await self._plan.updates())
        self._delivered = change.version
        if change.change != "turn":
            return True
        detail = change.detail or {}
        # A turn also waits for a child or a summary, which needs nothing of the person.
        await self._tell(
            _STATES["running" if detail["state"] == "waiting" and not detail.get("ask") else detail["state"]]
        )
        return detail["state"] in LIVE_STATES or (await self._client.context(self._id)).turn_state in LIVE_STATES

    async def _tell(self, state: dict[str, str]) -> None:
        if state != self._state:
            self._state = state
            await self._report(state=state)

    async def _report(self, **fields: object) -> None:
        update = schema.SessionUpdateSubagentUpdate.model_validate({"sessionId": self.session, **fields})
        await self._siblings.editor.session_update(self._siblings.session, update)

    async def _send(self, updates: Iterable[Any]) -> None:
        for update in updates:
            await self._siblings.editor.session_update(self.session, update)
