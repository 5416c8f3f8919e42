"""Builds the request for a stored conversation, repairing whatever a provider would refuse.

The result depends on the entries alone, so every worker builds the same bytes, and more entries
only ever extend the request that fewer gave.
"""

import copy
import json
import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.conversation.seals import fold
from kaijutsu.conversation.validate import TOOL_NAME
from kaijutsu.types.messages import (
    Conversation,
    Entry,
    Message,
    Options,
    Part,
    Request,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)

_REPLY_KINDS = ("text", "thinking", "tool_call")
_NUDGE = "(continue)"
_NO_RESULT = "[No result: the call was interrupted, or its result was removed.]"
_UNSEEN = "\n[Here was an image, which this model cannot see.]"
_PLAIN = Options()


def build_request(conversation: Conversation, options: Options = _PLAIN) -> Request:
    return Builder(conversation, options.images).extend(conversation.entries, options)


class Builder:
    """Builds a growing conversation's requests, each for the cost of its new entries."""

    def __init__(self, preamble: Conversation, sees_images: bool) -> None:
        self._preamble = (preamble.model, preamble.instructions, preamble.tools)
        self._sees_images = sees_images
        self._draft = _Draft(fold("", *self._preamble), preamble.maker)
        # The end of a reply, which is read as one with any more of it that the next entries bring.
        self._unfinished: list[Entry] = []

    def extend(self, entries: list[Entry], options: Options) -> Request:
        entries = self._unfinished + (entries if self._sees_images else list(map(_without_image, entries)))
        settled = len(entries)
        while settled and _reply_key(entries[settled - 1])[0]:
            settled -= 1
        self._draft.add(entries[:settled])
        self._unfinished = entries[settled:]

        whole = self._draft.copy()
        whole.add(self._unfinished)
        whole.answer()
        return Request(*self._preamble, whole.messages, whole.digest, options, whole.maker)


def _without_image(entry: Entry) -> Entry:
    return replace(entry, content=entry.content + _UNSEEN, image=None) if entry.image else entry


def _reply_key(entry: Entry) -> tuple[bool, int | None]:
    is_reply = entry.role == "model" and entry.kind in _REPLY_KINDS
    return is_reply, entry.call if is_reply else None


def _says_something(entry: Entry) -> bool:
    return entry.kind == "tool_call" or (entry.kind == "text" and bool(entry.content.strip()))


def _is_note(entry: Entry) -> bool:
    return entry.kind == "media" or (entry.kind != "tool_result" and bool(entry.content.strip()))


class _Draft:
    """Alternates user and assistant messages, holding back inbound entries until a reply needs them."""

    def __init__(self, digest: str, maker: str | None) -> None:
        self.digest = digest
        self.maker = maker
        self.messages: list[Message] = []
        self.inbound: list[Entry] = []
        self._open_calls: dict[int, str] = {}
        self._call_ids: set[str] = set()
        self._last_call: int | None = None
        self._first_speaker: int | None = None

    def copy(self) -> "_Draft":
        other = copy.copy(self)
        other.messages, other.inbound = self.messages.copy(), self.inbound.copy()
        other._open_calls, other._call_ids = self._open_calls.copy(), self._call_ids.copy()
        return other

    def add(self, entries: list[Entry]) -> None:
        for (is_reply, _), group in groupby(entries, _reply_key):
            if is_reply:
                self._add_reply(list(group))
            else:
                self.inbound.extend(group)

    def _add_reply(self, entries: list[Entry]) -> None:
        # A block that was put in the middle of one reply waits until after it.
        if entries[0].call is not None and entries[0].call == self._last_call:
            self.messages[-1] = Message("assistant", [*self.messages[-1].parts, *self._reply_parts(entries)])
        elif any(map(_says_something, entries)):
            self.answer()
            self._last_call = entries[0].call
            self.messages.append(Message("assistant", list(self._reply_parts(entries))))

    def answer(self) -> None:
        """Add the user message: a result for each open call, then all else that came in."""
        results = {entry.parent: entry for entry in self.inbound if entry.kind == "tool_result"}
        parts: list[Part] = [_result(call_id, results.get(block)) for block, call_id in self._open_calls.items()]
        for entry in filter(_is_note, self.inbound):
            parts += [self._note(entry), entry.image] if entry.image else [self._note(entry)]
        message = Message("user", parts or [Text(_NUDGE)])
        self.messages.append(message)
        self.digest = fold(self.digest, message)
        self.inbound, self._open_calls = [], {}

    def _reply_parts(self, entries: list[Entry]) -> Iterable[Part]:
        for entry in entries:
            digest = fold(self.digest, entry.kind, entry.content)
            # A block stored before makers were has none, and its seal still ties it to the model's name.
            detail = entry.detail if entry.detail.get("maker", self.maker) == self.maker else {}
            if entry.kind != "tool_call" and detail.get("seal") == digest and detail.get("signature"):
                # Prose too, where it came as a thinking block.
                signature, dialect = str(detail["signature"]), str(detail.get("dialect", "anthropic"))
                yield Thinking(entry.content, signature, bool(detail.get("redacted")), dialect, _fields(detail))
            elif entry.kind == "tool_call":
                yield replace(self._call(entry), fields=_fields(detail))
            elif _says_something(entry):
                yield Text(entry.content, {} if "signature" in detail else _fields(detail))
            else:
                continue
            self.digest = digest

    def _call(self, entry: Entry) -> ToolCall:
        call_id = str(entry.detail.get("call_id", ""))
        if not TOOL_NAME.fullmatch(call_id):
            call_id = f"call_{entry.block}"
        while call_id in self._call_ids:
            call_id = f"call_{entry.block}" + "_" * call_id.count("_")
        self._call_ids.add(call_id)
        self._open_calls[entry.block] = call_id
        try:
            arguments = read_arguments(entry.content)
        except ValueError:
            arguments = {"malformed": entry.content}
        name = re.sub(r"[^a-zA-Z0-9_-]", "_", str(entry.detail.get("tool", "")))[:64]
        return ToolCall(call_id, name or "unnamed", arguments)

    def _note(self, entry: Entry) -> Text:
        if entry.kind != "text" or entry.role != "user":
            return Text(f"[{_heading(entry)}] {entry.content}")
        if self._first_speaker is None:
            self._first_speaker = entry.author
        return Text(entry.content if entry.author == self._first_speaker else f"[{entry.speaker}] {entry.content}")


def _fields(detail: dict[str, Any]) -> dict[str, Any]:
    if "maker" not in detail or "fields" not in detail:
        return {}
    try:
        return read_arguments(str(detail["fields"]))
    except ValueError:
        return {}


def _heading(entry: Entry) -> str:
    detail = entry.detail
    match entry.kind:
        case "task":
            return f"task {entry.block}, {detail.get('task')}" + (f", part of {entry.parent}" if entry.parent else "")
        case "drift" if detail.get("drift") == "continuation":
            return f"summary of the work so far, from {detail.get('from')}"
        case "drift":
            return f"drift from {detail.get('from')}, sent by {entry.speaker}"
        case "media" if "name" in detail:
            return f"attached file {json.dumps(detail['name'], ensure_ascii=False)}, at /v/cas/{detail.get('hash')}"
        case "media":
            return f"media, stored as {detail.get('hash')}"
    return entry.kind


def _result(call_id: str, entry: Entry | None) -> ToolResult:
    if entry is None:
        return ToolResult(call_id, _NO_RESULT, True)
    return ToolResult(
        call_id, entry.content if entry.content.strip() else "[No output.]", entry.status == "error", entry.image
    )
