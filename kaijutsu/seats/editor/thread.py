"""Turns a context's blocks into session updates. An editor's thread only grows, so this recalls what it has shown."""

import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass

from acp import schema

from kaijutsu.seats.editor.calls import Call
from kaijutsu.seats.transcript import UNFINISHED
from kaijutsu.types.records import Block, Change
from kaijutsu.types.text import visible

Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.SessionUpdateSessionMessage
)

_STATUSES: dict[str, schema.ToolCallStatus] = {"running": "in_progress", "done": "completed", "error": "failed"}
# Each update of a running command replaces the last, so it carries only the end.
_LIVE_OUTPUT = 8000


def note(text: str) -> schema.AgentMessageChunk:
    """A word from the seat, not the model. Names and errors in it stay text."""
    plain = re.sub(r"[\\*_<\[\]]", r"\\\g<0>", visible(text))
    quoted = "\n\n> " + plain.replace("\n", "  \n> ") + "\n\n"
    return schema.AgentMessageChunk(content=schema.TextContentBlock(text=quoted), message_id=str(uuid.uuid4()))


@dataclass
class _Seen:
    id: int
    role: str
    kind: str
    author: str
    parent_id: int | None
    content: str = ""
    status: str = ""
    rewrites: int = 0


class Thread:
    def __init__(self, me: str, cwd: str | None, parent: tuple[str, str] | None = None) -> None:
        """Of a child, `parent` is the character that gives it jobs, and that one's session."""
        self._parent = parent
        self.cwd = cwd
        # The texts and hashes that the editor has sent, and shows already, until they come back on the feed.
        self.echoes: list[str] = []
        self._me = me
        self._seen: dict[int, _Seen] = {}
        self._calls: dict[int, Call] = {}

    def call_of(self, block: int) -> Call | None:
        """By the id of a call or of its result."""
        seen = self._seen.get(block)
        return self._calls.get(block) or self._calls.get(seen.parent_id or 0 if seen else 0)

    def load(self, block: Block) -> Iterator[Update]:
        return self._show(block.id, block, block.content)

    def apply(self, change: Change) -> Iterator[Update]:
        if change.block_id is None or change.change == "removed":
            return iter(())
        seen, text = self._seen.get(change.block_id), change.text or ""
        if change.change in ("appended", "updated"):
            if seen is None:
                return iter(())
            text = seen.content + text
        return self._show(change.block_id, change, text)

    def _show(self, id: int, now: Block | Change, content: str) -> Iterator[Update]:
        seen = self._seen.setdefault(id, _Seen(id, now.role or "", now.kind or "", now.author or "", now.parent_id))
        before, was = seen.content, seen.status
        seen.content, seen.status = content, now.status or was
        if was and (before, was) == (content, seen.status):
            return
        detail = now.detail or {}
        if seen.kind == "tool_call":
            status = _STATUSES.get(seen.status, "pending")
            if not was:
                self._calls[id] = Call(id, str(detail.get("tool")), content, self.cwd)
                yield self._calls[id].started(status)
            elif status != _STATUSES.get(was, "pending"):
                yield schema.ToolCallProgress(tool_call_id=str(id), status=status)
        elif seen.kind == "tool_result":
            if (call := self.call_of(id)) and content:
                yield call.progress(
                    content[-_LIVE_OUTPUT:] if seen.status == "running" else content, seen.status == "done"
                )
        elif seen.role == "model" and seen.kind in ("text", "thinking"):
            yield from self._reply(seen, before, was)
        elif seen.kind == "error" and not was:
            yield note(content)
        elif seen.role == "user" and seen.kind in ("text", "drift", "media") and not was:
            yield from self._said(seen, now.content_hash, detail.get("from"))

    def _reply(self, seen: _Seen, before: str, was: str) -> Iterator[Update]:
        if not seen.content.startswith(before):
            seen.rewrites, before = seen.rewrites + 1, ""
            yield note("An earlier reply was changed, and now reads:")
        if more := seen.content[len(before) :]:
            chunk = schema.AgentMessageChunk if seen.kind == "text" else schema.AgentThoughtChunk
            yield chunk(content=schema.TextContentBlock(text=more), message_id=f"{seen.id}.{seen.rewrites}")
        if seen.kind == "text" and seen.status == "error" != was:
            yield note(UNFINISHED)

    def _said(self, seen: _Seen, stored: str | None, source: object) -> Iterator[Update]:
        if seen.author == self._me and (stored or seen.content) in self.echoes:
            self.echoes.remove(stored or seen.content)
            return
        text = f"(attached /v/cas/{stored})" if stored else seen.content
        if self._parent and seen.author == self._parent[0]:
            said = schema.TextContentBlock(text=text)
            yield schema.SessionUpdateSessionMessage(
                message_id=f"{seen.id}.0", sender_session_id=self._parent[1], content=[said]
            )
            return
        if seen.kind == "drift":
            text = f"[{seen.author}, drifted from {source}] {text}"
        elif seen.author != self._me:
            text = f"[{seen.author}] {text}"
        yield schema.UserMessageChunk(content=schema.TextContentBlock(text=text), message_id=f"{seen.id}.0")
