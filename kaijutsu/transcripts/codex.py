"""Codex's rollouts, from ~/.codex/sessions: a line about the session, then its items."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.transcripts.reading import CallId, Outsider, Reading, Record, heading_of, parse, unknown
from kaijutsu.types.transcripts import in_utc

_TOOL = "codex"
# The program's own state. An event_msg repeats a response_item for the screen.
_BOOKKEEPING = ("event_msg", "world_state", "token_usage_record", "security_risk_score", "retained_context")
# Items with nothing to read: a commit for undo, and summaries that only the provider can decrypt.
_OPAQUE = ("ghost_snapshot", "compaction", "compaction_summary")
# What the program sends in the user's name.
_INJECTED = ("<environment_context>", "<user_instructions>", "<turn_aborted>", "# AGENTS.md instructions")
_DATA_URL = re.compile(r"data:([^;,]+);base64,")
_FAILED = re.compile(r'(?:\A|\n)(?:Exit code:|Process exited with code) -?[1-9]|"metadata":\s*\{"exit_code":\s*-?[1-9]')
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=\.jsonl$)")


class _Session(Struct):
    id: str
    timestamp: datetime | None = None
    cwd: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    source: Any = None

    @property
    def parent(self) -> str | None:
        match self.source:
            case {"subagent": {"thread_spawn": {"parent_thread_id": str(spawner)}}}:
                return spawner
        return self.parent_thread_id or self.forked_from_id


def recognises(record: Record) -> bool:
    is_item = "payload" in record and record.get("type") in ("session_meta", "response_item", "event_msg")
    return is_item or _is_early_header(record)


def _is_early_header(record: Record) -> bool:
    """Early versions wrote the session and each item bare, with no envelope."""
    return "id" in record and "timestamp" in record and "type" not in record


def read(reading: Reading, lines: Iterable[bytes]) -> None:
    reading.each(lines, _Reader(reading).take)


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._talk: Outsider | None = None

    @property
    def talk(self) -> Outsider:
        if self._talk:
            return self._talk
        # The first line is damaged, but a rollout's name ends with the same id.
        if named := _SESSION_ID.search(self._reading.file):
            return self._begin(_Session(named[0]))
        raise ValueError("no session_meta line came before it")

    def take(self, raw: bytes) -> None:
        match record := parse(raw):
            case {"type": "session_meta", "payload": session}:
                self._begin(msgspec.convert(session, _Session))
            case {"type": "turn_context", "payload": dict(settings)}:
                self.talk.model = msgspec.convert(settings.get("model"), str | None)
            case {"type": "response_item", "payload": item}:
                self._date(record)
                self._take_item(item)
            case {"type": "compacted", "payload": {"message": str(summary)}}:
                self._date(record)
                if summary.strip():
                    self.talk.summarise(summary)
            case _ if record.get("type") in _BOOKKEEPING or "record_type" in record:
                pass
            case _ if _is_early_header(record):
                self._begin(msgspec.convert(record, _Session))
            case _:
                self._take_item(record)

    def _begin(self, session: _Session) -> Outsider:
        # A fork's rollout repeats its parent's session line after its own.
        if self._talk is None:
            heading = heading_of(_TOOL, session.id, session.parent, session.cwd, session.timestamp)
            self._talk = Outsider(self._reading, _TOOL, heading)
            self._talk.moment = heading.created_at
        return self._talk

    def _date(self, record: Record) -> None:
        if moment := msgspec.convert(record.get("timestamp"), datetime | None):
            self.talk.moment = in_utc(moment)

    def _take_item(self, item: Any) -> None:
        match item:
            case {"type": "message", "role": str(role), "content": list(parts)}:
                for part in parts:
                    self._reading.attempt(partial(self._take_part, role), part)
            case {"type": "reasoning"}:
                self.talk.say("model", "thinking", _text(item.get("content")) or _text(item.get("summary")))
            case {"type": "function_call", "name": str(name), "arguments": str(arguments)}:
                self.talk.call(_call_id(item), name, arguments)
            case {"type": "custom_tool_call", "name": str(name), "input": str(text)}:
                self.talk.call(_call_id(item), name, msgspec.json.encode({"input": text}).decode())
            case {"type": "local_shell_call" | "web_search_call" as kind}:
                action = msgspec.json.encode(item.get("action") or {}).decode()
                self.talk.call(_call_id(item), kind.removesuffix("_call"), action)
            case {"type": "function_call_output" | "custom_tool_call_output", "call_id": id, "output": output}:
                media = [found for part in output if (found := self._image(part))] if isinstance(output, list) else []
                text = _text(output)
                failed = bool(_FAILED.search(text[:200]) or _FAILED.search(text[-100:]))
                self.talk.result(msgspec.convert(id, CallId), text, failed, media)
            case {"type": kind} if kind in _OPAQUE:
                pass
            case _:
                raise unknown("type", item.get("type") if isinstance(item, dict) else None)

    def _take_part(self, role: str, part: object) -> None:
        match part:
            case {"text": str(text)} if role == "assistant":
                self.talk.say("model", "text", text)
            case {"text": str(text)} if role == "user" and not text.lstrip().startswith(_INJECTED):
                self.talk.prompt(text)
            case {"text": str(text)}:
                self.talk.say("system", "notification", text)
            case _ if stored := self._image(part):
                self.talk.show(stored)
            case {"image_url": str(address)}:
                self.talk.say("user", "text", address)
            case _:
                raise unknown("type of content", part.get("type") if isinstance(part, dict) else None)

    def _image(self, part: object) -> str | None:
        match part:
            case {"image_url": str(url)} if prefix := _DATA_URL.match(url):
                return self._reading.store_base64(url[prefix.end() :], prefix[1])
        return None


def _call_id(item: Record) -> str | None:
    found: str | None = msgspec.convert(item.get("call_id"), CallId | None)
    return found


def _text(content: object) -> str:
    match content:
        case None | {"image_url": _}:
            return ""
        case str(text) | {"text": str(text)} | {"content": str(text)}:
            return text
        case list():
            return "\n".join(filter(None, map(_text, content)))
    return msgspec.json.encode(content).decode()
