"""Streams a reply from OpenAI's Responses API, which its reasoning models need in order to use tools."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any, cast

from msgspec import Struct

from kaijutsu.providers.carried import carry, unread
from kaijutsu.providers.errors import fault_in
from kaijutsu.providers.openai_events import DONE, Cached, events_of, read_as, usage_of
from kaijutsu.providers.responses_request import wire_request
from kaijutsu.types.messages import PartGrew, PartKind, PartStarted, Request, Stopped, StreamEvent, Usage
from kaijutsu.types.records import Backend

_KINDS: dict[str, PartKind] = {"message": "text", "reasoning": "thinking", "function_call": "tool_call"}
_PROSE = ("response.output_text.delta", "response.reasoning_summary_text.delta", "response.reasoning_text.delta")
_INCOMPLETE = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}


class _Item(Struct):
    type: str
    id: str | None = None
    call_id: str | None = None
    name: str = ""
    arguments: str = ""
    summary: list[Any] = []
    content: list[Any] | None = None
    encrypted_content: str | None = None


_READ = (*_Item.__struct_fields__, "role", "status")


class _Counted(Struct):
    input_tokens: int
    output_tokens: int
    input_tokens_details: Cached | None = None


class _Response(Struct):
    usage: _Counted | None = None
    error: dict[str, Any] | None = None
    incomplete_details: dict[str, Any] | None = None


class _Event(Struct):
    type: str
    item: _Item | None = None
    item_id: str | None = None
    delta: str = ""
    response: _Response | None = None


async def stream(backend: Backend, request: Request) -> AsyncGenerator[StreamEvent]:
    reading = _Reading()
    async with aclosing(events_of(backend, "/responses", wire_request(request, backend.max_tokens))) as events:
        async for raw in events:
            if raw is DONE:
                continue
            if (unknown := reading.take_unknown(raw)) is not None:
                for translated in unknown:
                    yield translated
                continue
            event = read_as(_Event, raw, backend)
            if event.type == "response.failed":
                raise fault_in(event.response.error if event.response else raw, backend, request.model)
            for translated in reading.take(event, cast(dict[str, Any], raw)):
                yield translated


class _Reading:
    def __init__(self) -> None:
        self._parts: dict[str | None, int] = {}
        self._has_calls = False
        self._refusal = ""

    def take_unknown(self, event: object) -> list[StreamEvent] | None:
        """An item of a kind that we do not read is kept as reasoning is. None for an event of any other item."""
        match event:
            case {"type": stage, "item": {"type": str() as kind, **fields}} if kind not in _KINDS:
                if stage != "response.output_item.done":
                    return [Usage(has_begun=True)]
                index = self._parts[f"unknown {len(self._parts)}"] = len(self._parts)
                # Without its id, as every item is sent.
                whole = json.dumps({"type": kind} | {name: value for name, value in fields.items() if name != "id"})
                detail = {"signature": whole, "dialect": "responses"}
                return [PartStarted(index, "thinking"), PartGrew(index, detail=detail)]
        return None

    def take(self, event: _Event, raw: dict[str, Any]) -> Iterator[StreamEvent]:
        item = event.item
        if item:
            name = item.call_id or item.id
            if name not in self._parts:
                self._parts[name] = len(self._parts)
                yield Usage(has_begun=True)
                yield PartStarted(self._parts[name], _KINDS[item.type])
            yield from carry(self._parts[name], unread(raw["item"], _READ))
            if event.type == "response.output_item.done":
                yield from self._finished(self._parts[name], item)
        elif event.type in _PROSE:
            yield PartGrew(self._parts.get(event.item_id, -1), event.delta)
        elif event.type == "response.function_call_arguments.delta":
            yield Usage(has_begun=True)
        elif event.type == "response.refusal.delta":
            self._refusal += event.delta
        elif event.response and event.type in ("response.completed", "response.incomplete"):
            if counted := event.response.usage:
                yield usage_of(counted.input_tokens, counted.input_tokens_details or Cached(), counted.output_tokens)
            reason = "tool_use" if self._has_calls else "end_turn"
            if event.type == "response.incomplete":
                reason = str((event.response.incomplete_details or {}).get("reason"))
            yield Stopped("refusal" if self._refusal else _INCOMPLETE.get(reason, reason), self._refusal or None)

    def _finished(self, index: int, item: _Item) -> Iterator[StreamEvent]:
        if item.type == "function_call":
            self._has_calls = True
            yield PartGrew(index, item.arguments, {"tool": item.name, "call_id": item.call_id or ""})
        elif item.type == "reasoning" and (item.encrypted_content or item.content):
            # Without its id, which names nothing on a server that was asked to store nothing.
            kept = {"content": item.content, "encrypted_content": item.encrypted_content}
            signature = json.dumps({"summary": item.summary} | {name: value for name, value in kept.items() if value})
            yield PartGrew(index, detail={"signature": signature, "dialect": "responses"})
