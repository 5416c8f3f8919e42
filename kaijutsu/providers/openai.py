"""Streams a reply from a server that speaks OpenAI's Chat Completions API, more or less."""

import json
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from kaijutsu.providers.carried import OF_MESSAGE, carry, joined, unread
from kaijutsu.providers.openai_events import DONE, Cached, events_of, read_as, usage_of
from kaijutsu.providers.openai_request import wire_request
from kaijutsu.types.messages import PartGrew, PartKind, PartStarted, Request, Stopped, StreamEvent, Usage
from kaijutsu.types.records import Backend

_THINKING, _TEXT, _FIRST_CALL = range(3)
_STOP_REASONS = {
    "length": "max_tokens",
    "max_tokens": "max_tokens",
    "model_length": "model_context_window_exceeded",
    "model_context_window_exceeded": "model_context_window_exceeded",
    "content_filter": "refusal",
    "sensitive": "refusal",
}
# Failures that are given as a finish reason, such as network_error and Gemini's MALFORMED_FUNCTION_CALL.
_CUT_OFF = re.compile("error|fail|abort|cancel|time_?out|overload|insufficient|malformed", re.IGNORECASE)


class _Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _CallPiece(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _ContentPart(Struct):
    type: str = "text"
    text: str = ""
    thinking: "str | list[_ContentPart]" = ""


class _Delta(Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    tool_calls: list[_CallPiece] | None = None


# The last three say only where a piece belongs.
_READ_OF_DELTA = (*_Delta.__struct_fields__, "role", "index", "channel")
_READ_OF_CALL = ("index", "id", "type")


class _Choice(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Counted(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: Cached | None = None
    prompt_cache_hit_tokens: int | None = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: _Counted | None = None


async def stream(backend: Backend, request: Request) -> AsyncGenerator[StreamEvent]:
    reading = _Reading()
    async with aclosing(events_of(backend, "/chat/completions", wire_request(request, backend.max_tokens))) as events:
        async for event in events:
            if event is DONE:
                reading.take_done()
                continue
            for translated in reading.take(read_as(_Chunk, event, backend), event):
                yield translated
    for translated in reading.finish():
        yield translated


@dataclass
class _Call:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""
    fields: dict[str, Any] = field(default_factory=dict)

    def goes_on_in(self, piece: _CallPiece) -> bool:
        """Some servers give every parallel call the index 0, and some give none an id."""
        if piece.index != self.index:
            return False
        if piece.id and self.id:
            return piece.id == self.id
        return not (piece.function and piece.function.name and self.name and _is_whole(self.arguments))


def _is_whole(arguments: str) -> bool:
    try:
        json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        return False
    return True


def _text_of(content: str | list[_ContentPart]) -> str:
    return content if isinstance(content, str) else "".join(part.text for part in content)


class _Reading:
    def __init__(self) -> None:
        self._started: set[int] = set()
        self._calls: list[_Call] = []
        self._reasoning_field = "reasoning"
        self._details: list[dict[str, Any]] = []
        self._fields: dict[str, Any] = {}
        self._refusal = ""
        self._finish_reason: str | None = None

    def take(self, chunk: _Chunk, raw: Any) -> Iterator[StreamEvent]:
        if chunk.usage:
            yield _usage(chunk.usage)
        for choice in (chunk.choices or [])[:1]:
            if choice.delta:
                yield from self._take_delta(choice.delta, raw["choices"][0]["delta"])
            self._finish_reason = choice.finish_reason or self._finish_reason

    def _take_delta(self, delta: _Delta, raw: dict[str, Any]) -> Iterator[StreamEvent]:
        if delta.reasoning_content:
            self._reasoning_field = "reasoning_content"
        for detail in delta.reasoning_details or []:
            self._keep(detail)
        if (thought := delta.reasoning_content or delta.reasoning) or delta.reasoning_details:
            yield from self._grow(_THINKING, "thinking", thought or "")
        # Mistral's is a list of parts, which holds its reasoning too.
        for part in delta.content if isinstance(delta.content, list) else []:
            if thought := _text_of(part.thinking):
                self._reasoning_field = "content"
                yield from self._grow(_THINKING, "thinking", thought)
        if said := _text_of(delta.content or ""):
            yield from self._grow(_TEXT, "text", said)
        if delta.tool_calls:
            yield Usage(has_begun=True)
            for piece, raw_piece in zip(delta.tool_calls, raw["tool_calls"], strict=True):
                self._add(piece, raw_piece)
        self._refusal += delta.refusal or ""
        if fields := unread(raw, _READ_OF_DELTA):
            self._fields = joined(self._fields, fields)

    def take_done(self) -> None:
        """Some gateways give no finish reason. Others say [DONE] after a reply that broke, so it has to look whole."""
        is_whole = all(call.name and call.arguments and _is_whole(call.arguments) for call in self._calls)
        if is_whole and (self._calls or _TEXT in self._started):
            self._finish_reason = self._finish_reason or "stop"

    def finish(self) -> Iterator[StreamEvent]:
        """With no reason given the stream was cut, and no call in it can be trusted."""
        if self._finish_reason is None or _CUT_OFF.search(self._finish_reason):
            return
        if _THINKING in self._started:
            beside = {"reasoning_details": self._details} if self._details else {}
            signature = json.dumps({"field": self._reasoning_field, **beside})
            yield PartGrew(_THINKING, detail={"signature": signature, "dialect": "openai"})
        fields = {index: call.fields for index, call in enumerate(self._calls, _FIRST_CALL)}
        for index, call in enumerate(self._calls, _FIRST_CALL):
            yield PartStarted(index, "tool_call")
            yield PartGrew(index, call.arguments, {"tool": call.name, "call_id": call.id or ""})
        # The message's own fields may sign its thought, so they go with that, and are left out where it is.
        holders = [*self._started & {_THINKING}, *fields, *self._started]
        for index in holders[:1]:
            fields[index] = fields.get(index, {}) | {OF_MESSAGE + name: value for name, value in self._fields.items()}
        for index, held in fields.items():
            yield from carry(index, held)
        # Whether there are calls is believed before the reason, which some servers give as "stop" regardless.
        usual = "tool_use" if self._calls else "end_turn"
        reason = "refusal" if self._refusal else _STOP_REASONS.get(self._finish_reason, usual)
        yield Stopped(reason, self._refusal or None)

    def _grow(self, index: int, kind: PartKind, text: str) -> Iterator[StreamEvent]:
        if index not in self._started:
            self._started.add(index)
            yield PartStarted(index, kind)
        yield PartGrew(index, text)

    def _add(self, piece: _CallPiece, raw: dict[str, Any]) -> None:
        call = next((call for call in reversed(self._calls) if call.index == piece.index), None)
        if call is None or not call.goes_on_in(piece):
            self._calls.append(call := _Call(piece.index, piece.id))
        function = piece.function or _Function()
        in_function = unread(raw.get("function") or {}, _Function.__struct_fields__)
        call.fields = joined(call.fields, unread(raw | {"function": in_function}, _READ_OF_CALL))
        call.id, call.name = call.id or piece.id, call.name or function.name or ""
        if isinstance(function.arguments, dict):
            call.arguments = json.dumps(function.arguments, ensure_ascii=False)
        else:
            call.arguments += function.arguments or ""

    def _keep(self, detail: dict[str, Any]) -> None:
        """OpenRouter streams each signed block of reasoning in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        is_more = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        if not (last and is_more and detail.get("type") in ("reasoning.text", "reasoning.summary")):
            self._details.append(detail)
            return
        for name, value in detail.items():
            if value:
                last[name] = f"{last.get(name) or ''}{value}" if name in ("text", "summary") else value


def _usage(counted: _Counted) -> Usage:
    if counted.prompt_tokens is None:
        return Usage(output=counted.completion_tokens)
    cached = counted.prompt_tokens_details or Cached()
    cached.cached_tokens = cached.cached_tokens or counted.prompt_cache_hit_tokens
    return usage_of(counted.prompt_tokens, cached, counted.completion_tokens)
