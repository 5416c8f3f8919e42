"""Codex's rollouts, from ~/.codex/sessions: a line about the session, then its items."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property, partial
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.transcripts.codex_scripts import Ended, Scripts
from kaijutsu.transcripts.reading import CallId, Outsider, Reading, Record, heading_of, parse, unknown
from kaijutsu.types.transcripts import Passage, in_utc

_TOOL = "codex"
# The program's own state, its tools' definitions, and summaries that only the provider can decrypt.
_BOOKKEEPING = (
    "additional_tools",
    "compaction",
    "compaction_summary",
    "event_msg",
    "ghost_snapshot",
    "retained_context",
    "security_risk_score",
    "token_usage_record",
    "tool_search_call",
    "tool_search_output",
    "world_state",
)
_CALLS = ("CommandExecution", "FileChange", "McpToolCall")
# What the program sends in the user's name.
_INJECTED = ("<environment_context>", "<user_instructions>", "<turn_aborted>", "# AGENTS.md instructions")
_RELAYED = ("<subagent_notification>", "<user_shell_command>", "<skill>")
_METADATA = "internal_chat_message_metadata_passthrough"
_DATA_URL = re.compile(r"data:([^;,]+);base64,")
_FAILED = re.compile(
    r"\AScript (?:failed|terminated)\n"
    r'|(?:\A|\n)(?:Exit code:|Process exited with code) -?[1-9]|"metadata":\s*\{"exit_code":\s*-?[1-9]'
)
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=\.jsonl$)")


class _Session(Struct):
    id: str
    timestamp: datetime | None = None
    cwd: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    source: Any = None
    agent_path: str | None = None
    # A subagent's lines before this one are a copy of its parent's.
    subagent_history_start_ordinal: int | None = None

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
    reader = _Reader(reading)
    reading.each(lines, reader.take)
    reader.finish()


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._talk: Outsider | None = None
        self._first_own_line = 0
        self._calls: set[str | None] = set()
        self._results: list[tuple[str, Passage]] = []
        self._failed: set[str] = set()

    @cached_property
    def _scripts(self) -> Scripts:
        return Scripts(self.talk)

    def finish(self) -> None:
        """How a command ended may be written before its output, or long after."""
        for id, result in self._results:
            if id in self._failed:
                result.status = "error"
        if self._talk:
            self._scripts.drop_repeats()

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
            case {"ordinal": int(ordinal)} if ordinal < self._first_own_line:
                self._reading.bookkeeping["inherited"] += 1
            case {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind}} as event} if (
                kind in _CALLS
            ):
                self._date(record)
                self._take_ended(msgspec.convert(event["item"], Ended), _turn(event))
            case {"type": "turn_context", "payload": dict(settings)}:
                self.talk.model = msgspec.convert(settings.get("model"), str | None)
            case {"type": "response_item", "payload": item}:
                self._date(record)
                self._take_item(item)
            case {"type": "compacted", "payload": {"message": str(summary)}}:
                self._date(record)
                if summary.strip():
                    self.talk.summarise(summary)
            case {"record_type": _}:
                self._reading.bookkeeping["state"] += 1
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
            self._talk.name((session.agent_path or "").rpartition("/")[2])
            self._first_own_line = session.subagent_history_start_ordinal or 0
        return self._talk

    def _date(self, record: Record) -> None:
        if moment := msgspec.convert(record.get("timestamp"), datetime | None):
            self.talk.moment = in_utc(moment)

    def _take_ended(self, ended: Ended, turn: str | None) -> None:
        if ended.has_failed:
            self._failed.add(ended.id)
        if ended.id not in self._calls:
            self._scripts.take_call(ended, turn)

    def _call(self, item: Record, tool: str, arguments: str) -> None:
        self._calls.add(id := _call_id(item))
        self.talk.call(id, tool, arguments)

    def _take_item(self, item: Any) -> None:
        match item:
            case {"type": "message", "role": str(role), "content": list(parts)}:
                for number, part in enumerate(parts):
                    self._reading.attempt(partial(self._take_part, role, _is_relayed(item, number)), part)
            case {"type": "agent_message", "author": str(sender), "content": content}:
                self.talk.say("system", "notification", _text(content), {"from": sender})
            case {"type": "reasoning"}:
                self.talk.say("model", "thinking", _text(item.get("content")) or _text(item.get("summary")))
            case {"type": "function_call", "name": str(name), "arguments": str(arguments)}:
                self._call(item, name, arguments)
            case {"type": "custom_tool_call", "name": "exec", "input": str(source), "call_id": id}:
                self._scripts.begin(msgspec.convert(id, CallId), source, _turn(item.get(_METADATA)))
            case {"type": "custom_tool_call", "name": str(name), "input": str(text)}:
                self._call(item, name, msgspec.json.encode({"input": text}).decode())
            case {"type": "local_shell_call" | "web_search_call" as kind}:
                action = msgspec.json.encode(item.get("action") or {}).decode()
                self._call(item, kind.removesuffix("_call"), action)
            case {"type": "function_call_output" | "custom_tool_call_output", "call_id": id, "output": output}:
                media = [found for part in output if (found := self._image(part))] if isinstance(output, list) else []
                text = _text(output)
                failed = bool(_FAILED.search(text[:200]) or _FAILED.search(text[-100:]))
                result = self.talk.result(msgspec.convert(id, CallId), text, failed, media)
                self._results.append((id, result))
                if id in self._scripts:
                    self._scripts.end(id, result)
            case {"type": str(kind)} if kind.endswith(("message", "_call", "_output")) and kind not in _BOOKKEEPING:
                raise unknown("type", kind)
            case _:
                self._reading.pass_over(item, _BOOKKEEPING)

    def _take_part(self, role: str, is_relayed: bool, part: object) -> None:
        match part:
            case {"text": str(text)} if role == "assistant":
                self.talk.say("model", "text", text)
            case {"text": str(text)} if role == "user" and not text.lstrip().startswith(_INJECTED):
                if is_relayed or text.lstrip().startswith(_RELAYED):
                    self.talk.relay(text)
                else:
                    self.talk.prompt(text)
            case {"text": str(text)} if role != "user" and not text.lstrip().startswith(_INJECTED):
                # Codex's instructions to its model, which are the same 26 KB in every conversation.
                self._reading.bookkeeping["instructions"] += 1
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


def _turn(holder: object) -> str | None:
    match holder:
        case {"turn_id": str(turn)}:
            return turn
    return None


def _is_relayed(message: Record, number: int) -> bool:
    """Newer rollouts say where each part of a message came from."""
    match message.get(_METADATA):
        case {"content_item_metadata": list(parts)}:
            match parts[number : number + 1]:
                case [{"provenance": {"type": "harness" | "skills" | "tool"}}]:
                    return True
    return False


def _call_id(item: Record) -> str | None:
    found: str | None = msgspec.convert(item.get("call_id"), CallId | None)
    return found


def _text(content: object) -> str:
    match content:
        case None | {"image_url": _}:
            return ""
        case {"type": "encrypted_content"}:
            return "[Encrypted, so that only the provider can read it.]"
        case str(text) | {"text": str(text)} | {"content": str(text)}:
            return text
        case list():
            return "\n".join(filter(None, map(_text, content)))
    return msgspec.json.encode(content).decode()
