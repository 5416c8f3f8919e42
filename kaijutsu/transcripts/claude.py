"""Claude Code's transcripts, from ~/.claude/projects. Each line names its session, so a file may hold several."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from pathlib import PurePath
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.transcripts.reading import CallId, Outsider, Reading, Record, heading_of, parse, unknown
from kaijutsu.types.transcripts import Role, in_utc

_TOOL = "claude"
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
# The program's own state, which is no part of the conversation even where it repeats some of its words.
_BOOKKEEPING = (
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-shape",
    "cost-state",
    "file-history-delta",
    "file-history-snapshot",
    "frame-link",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "worktree-state",
)
# What the program says in the user's turn. A reminder may also be put before what the user did type.
_RELAYED = re.compile(
    r"\s*<(?:task-notification|teammate-message|(?:local-command|bash)-(?:stdout|stderr|caveat))[ >]"
    r"|\s*<(system-reminder|ide_opened_file|ide_selection)>(?:(?!</\1>).)*</\1>\s*\Z"
    r"|\[Request interrupted by user[ a-z]*\]\Z",
    re.DOTALL,
)


class _Message(Struct):
    content: str | list[Any]
    model: str | None = None


class _Line(Struct, rename="camel"):
    type: str
    session_id: str
    uuid: str | None = None
    timestamp: datetime | None = None
    cwd: str | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    message: _Message | None = None
    content: Any = None
    attachment: Record = {}
    origin: Any = None

    @property
    def is_relayed(self) -> bool:
        match self.origin or self.attachment.get("origin"):
            case {"kind": str(kind)}:
                return kind != "human"
        return False


def is_relayed(text: str) -> bool:
    """Whether a text in the user's turn is the program's, such as a task's notification or a command's output."""
    return bool(_RELAYED.match(text))


def recognises(record: Record) -> bool:
    return ("sessionId" in record and "type" in record) or record.get("type") in ("summary", *_BOOKKEEPING)


def is_journal(file: str, record: Record) -> bool:
    """A workflow notes there when each of its agents starts and ends. Each agent has a transcript of its own."""
    is_entry = record.get("type") in ("started", "result") and "key" in record and "agentId" in record
    return is_entry or ("type" in record and PurePath(file).match("workflows/*/journal.jsonl"))


def read_journal(reading: Reading, lines: Iterable[bytes]) -> None:
    reading.each(lines, lambda line: reading.pass_over(parse(line), ("launched", "started", "result", "failed")))


def read(reading: Reading, lines: Iterable[bytes]) -> None:
    reader = _Reader(reading)
    reading.each(lines, reader.take)
    # A title may come before its conversation. One that the user chose outranks the program's.
    for kind in _TITLES:
        for owner, title in reader.titles[kind]:
            if named := reader.owners.get(owner) or reader.conversations.get(owner):
                named.name(title)


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.conversations: dict[str, Outsider] = {}
        # By the uuid of each line read.
        self.owners: dict[str, Outsider] = {}
        self.titles: dict[str, list[tuple[str, str]]] = {kind: [] for kind in _TITLES}

    def take(self, raw: bytes) -> None:
        match record := parse(raw):
            case {"type": "user" | "assistant" | "system" | "attachment"}:
                self._take_line(msgspec.convert(record, _Line))
            case {"type": str(kind)} if kind in _TITLES:
                owner = record.get("sessionId") or record.get("leafUuid")
                self.titles[kind].append((str(owner), str(record.get(_TITLES[kind]) or "")))
            case _:
                self._reading.pass_over(record, _BOOKKEEPING)

    def _take_line(self, line: _Line) -> None:
        # Resuming and compacting can write a line again.
        if line.uuid in self.owners:
            return
        talk = self._conversation(line)
        talk.moment = in_utc(line.timestamp) if line.timestamp else talk.moment
        if line.uuid:
            self.owners[line.uuid] = talk

        role: Role = "model" if line.type == "assistant" else "system" if line.is_meta else "user"
        if line.type == "system":
            content, role = line.content or "", "system"
        elif line.type == "attachment":
            # What was typed during a turn. The other attachments are reminders to the model.
            if line.attachment.get("type") != "queued_command":
                return
            content = line.attachment.get("prompt")
            role = "user" if line.attachment.get("commandMode", "prompt") == "prompt" else "system"
        elif line.message is None:
            raise ValueError("it has no message")
        else:
            content, talk.model = line.message.content, line.message.model
        for part in _parts(content):
            self._reading.attempt(partial(self._take_part, talk, line, role), part)

    def _conversation(self, line: _Line) -> Outsider:
        parent = line.session_id if line.is_sidechain else None
        id = f"{parent}/{line.agent_id or 'sidechain'}" if parent else line.session_id
        if id not in self.conversations:
            heading = heading_of(_TOOL, id, parent, line.cwd, line.timestamp)
            self.conversations[id] = Outsider(self._reading, _TOOL, heading)
        return self.conversations[id]

    def _take_part(self, talk: Outsider, line: _Line, role: Role, part: Any) -> None:
        match part:
            case {"type": "text", "text": str(text)}:
                if line.is_compact_summary:
                    talk.summarise(text)
                elif line.is_api_error_message:
                    talk.say("system", "error", text)
                elif role == "user" and (line.is_relayed or is_relayed(text)):
                    talk.relay(text)
                elif role == "user":
                    talk.prompt(text)
                else:
                    talk.say(role, "text" if role == "model" else "notification", text)
            case {"type": "thinking", "thinking": str(text)}:
                talk.say("model", "thinking", text)
            case {"type": "redacted_thinking"}:
                pass
            case {"type": "tool_use" | "server_tool_use", "id": id, "name": str(name), "input": arguments}:
                talk.call(msgspec.convert(id, CallId), name, msgspec.json.encode(arguments).decode())
            case {"type": "tool_result", "tool_use_id": id}:
                pieces = _parts(part.get("content") or [])
                media = [stored for piece in pieces if (stored := self._media(piece))]
                text = "\n".join(filter(None, map(_text, pieces)))
                talk.result(msgspec.convert(id, CallId), text, bool(part.get("is_error")), media)
            case {"tool_use_id": id, "content": found}:
                # The result of a tool that the provider ran, such as a web search.
                talk.result(msgspec.convert(id, CallId), msgspec.json.encode(found).decode(), False, [])
            case _ if stored := self._media(part):
                talk.show(stored)
            case _:
                raise unknown("type of content", part.get("type") if isinstance(part, dict) else None)

    def _media(self, part: object) -> str | None:
        match part:
            case {"source": {"type": "base64", "media_type": str(content_type), "data": str(data)}}:
                return self._reading.store_base64(data, content_type)
        return None


def _parts(content: object) -> list[Any]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _text(piece: object) -> str:
    match piece:
        case {"type": "text", "text": str(text)}:
            return text
        case {"source": {"type": "base64", "media_type": str(), "data": str()}}:
            return ""
    return msgspec.json.encode(piece).decode()
