"""Streams a reply from Anthropic's Messages API, or from any server that speaks it."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import anthropic
import httpx2
import msgspec
from anthropic.types import Message, MessageDeltaUsage, RawMessageStreamEvent
from anthropic.types import Usage as WireUsage
from msgspec.structs import replace

from kaijutsu.providers import faults
from kaijutsu.providers.addresses import Address, address_of, key_headers
from kaijutsu.providers.anthropic_request import WHOLE_BLOCK, wire_request
from kaijutsu.providers.carried import carry, joined, unread
from kaijutsu.providers.errors import error_in, fault_in, require_stream
from kaijutsu.providers.keys import read_key
from kaijutsu.providers.proxies import route_to
from kaijutsu.types.messages import PartGrew, PartStarted, Request, Stopped, StreamEvent, Usage
from kaijutsu.types.records import Backend

# A stream that stalls is ended by `watch`.
_TIMEOUT = httpx2.Timeout(None, connect=10)
_UPDATES_BETA = "thinking-display-updates-2026-08-18"
# The kinds of block and of delta that we read, and which of their fields.
_READ = {
    "text": ("text",),
    "thinking": ("thinking", "signature"),
    "redacted_thinking": ("data",),
    "tool_use": ("id", "name", "input"),
}
_READ_DELTAS = ("text_delta", "thinking_delta", "input_json_delta", "signature_delta")

T = TypeVar("T")


class _Stream(anthropic.AsyncStream[T]):
    """The SDK's own skips an event that has no name, which is how some gateways send an error."""

    async def _iter_events(self) -> AsyncIterator[Any]:
        async for event in super()._iter_events():
            if event.event is None and event.data.startswith("{") and error_in(event.json()):
                yield type(event)(event="error", data=event.data, raw=event.raw)
            else:
                yield event


@lru_cache(maxsize=32)
def _client(address: Address, key: str) -> anthropic.AsyncAnthropic:
    # Both are always given, or the SDK would send a key from the environment to whichever server this is.
    # Retries are the kernel's, so that they survive this worker and hold none of its slots.
    return anthropic.AsyncAnthropic(
        base_url=address.root,
        api_key=key,
        max_retries=0,
        timeout=_TIMEOUT,
        default_query=dict(address.query),
        http_client=anthropic.DefaultAsyncHttpxClient(**route_to(address)),
    )


async def stream(backend: Backend, request: Request) -> AsyncGenerator[StreamEvent]:
    address, key = address_of(backend), read_key(backend)
    client, headers = _client(address, key or "none"), key_headers(backend, key)
    body = wire_request(request, backend.max_tokens)
    thinking = body["thinking"] if isinstance(body.get("thinking"), dict) else {}
    if thinking.get("display") == "updates":
        headers["anthropic-beta"] = _UPDATES_BETA
    updates = _Updates() if thinking.get("display") == "updates" or thinking.get("type") == "between_tools" else None
    unknown, fields = _UnknownBlocks(), _UnreadFields()
    with _as_faults(backend, address, request.model):
        events = await client.post(
            "/v1/messages",
            # Given a body, the SDK would copy and walk all of it first.
            content=msgspec.json.encode(body | {"stream": True}),
            options={"headers": headers},
            cast_to=Message,
            stream=True,
            stream_cls=_Stream[RawMessageStreamEvent],
        )
        async with events:
            await require_stream(events.response, backend, request.model)
            stopped = event = None
            async for event in events:
                if event.type == "message_delta" and event.delta.stop_reason:
                    details = event.delta.stop_details
                    stopped = Stopped(event.delta.stop_reason, details.explanation if details else None)
                elif event.type == "message_stop" and stopped:
                    yield stopped
                for translated in unknown.take(event) or (updates.take(event) if updates else _translate(event)):
                    yield translated
                for carried in fields.take(event):
                    yield carried
        if event is None:
            faults.require_api(backend, events.response.headers.get("content-type"))


async def reply_of(backend: Backend, path: str, body: dict[str, Any]) -> object:
    """For a request that is answered in one piece."""
    address, key = address_of(backend), read_key(backend)
    with _as_faults(backend, address, body["model"]):
        client, headers = _client(address, key or "none"), key_headers(backend, key)
        return await client.post(path, body=body, options={"headers": headers}, cast_to=object)


@contextmanager
def _as_faults(backend: Backend, address: Address, model: str) -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        wait = error.response.headers.get("retry-after")
        raise fault_in(error.body or error.message, backend, model, error.status_code, wait) from error
    except anthropic.APIConnectionError as error:
        raise faults.unreachable(backend, address.root, error) from error
    except (httpx2.HTTPError, ValueError) as error:
        raise faults.broke_off(backend, error) from error


class _UnknownBlocks:
    """A block of a kind that we do not read is kept as thinking is: whole, unseen, and for its maker alone."""

    def __init__(self) -> None:
        self._blocks: dict[int, dict[str, Any]] = {}

    def take(self, event: RawMessageStreamEvent) -> list[StreamEvent]:
        """Empty for an event of any other block."""
        index = getattr(event, "index", -1)
        if event.type == "content_block_start" and event.content_block.type not in _READ:
            self._blocks[index] = event.content_block.to_dict(mode="json", warnings=False)
            return [PartStarted(index, "thinking")]
        if (block := self._blocks.get(index)) is None:
            return []
        if event.type == "content_block_delta":
            _add_delta(block, event.delta.to_dict(mode="json", warnings=False))
            return [Usage(has_begun=True)]
        if written := block.pop("partial_json", None):
            block["input"] = json.loads(written)
        return [PartGrew(index, detail={"signature": WHOLE_BLOCK + json.dumps(block)})]


class _UnreadFields:
    """What a block of a known kind holds besides what we read, from its start and from deltas of other kinds."""

    def __init__(self) -> None:
        self._fields: dict[int, dict[str, Any]] = {}

    def take(self, event: RawMessageStreamEvent) -> list[PartGrew]:
        if event.type == "content_block_start" and (read := _READ.get(event.content_block.type)):
            block = event.content_block.to_dict(mode="json", warnings=False)
            self._fields[event.index] = unread(block, ("type", *read))
            # Now as well, in case a server never closes the block.
            return carry(event.index, self._fields[event.index])
        if event.type == "content_block_delta" and event.index in self._fields:
            if event.delta.type not in _READ_DELTAS:
                _add_delta(self._fields[event.index], event.delta.to_dict(mode="json", warnings=False))
        elif event.type == "content_block_stop":
            return carry(event.index, self._fields.pop(event.index, {}))
        return []


def _add_delta(block: dict[str, Any], delta: dict[str, Any]) -> None:
    """A delta's fields extend the block's fields of the same names. Only a citation is named apart from its list."""
    for name, more in unread(delta, ["type"]).items():
        if name == "citation":
            block["citations"] = [*(block.get("citations") or []), more]
        else:
            block[name] = (block.get(name) or "") + more if isinstance(more, str) else joined(block.get(name), more)


class _Updates:
    """Where reasoning is hidden, a thinking block that has text is the model speaking to its user, so it becomes prose.

    It keeps its signature, by which it is sent back as the thinking block that it was.
    """

    def __init__(self) -> None:
        # The events of each thinking block that has shown no text yet.
        self._undecided: dict[int, list[StreamEvent]] = {}

    def take(self, event: RawMessageStreamEvent) -> Iterator[StreamEvent]:
        index = getattr(event, "index", -1)
        if event.type == "content_block_start" and event.content_block.type == "thinking":
            self._undecided[index] = []
        if (held := self._undecided.get(index)) is None:
            yield from _translate(event)
            return
        held += _translate(event)
        has_text = any(isinstance(each, PartGrew) and each.text for each in held)
        if has_text or event.type == "content_block_stop":
            del self._undecided[index]
            yield PartStarted(index, "text" if has_text else "thinking")
            yield from held[1:]
        else:
            yield Usage(has_begun=True)


def _translate(event: RawMessageStreamEvent) -> Iterator[StreamEvent]:
    if event.type == "message_start":
        # Its count of output is only a first token or two. Kept, it would price a reply that broke off as that short.
        yield replace(_usage(event.message.usage), output=None)
    elif event.type == "message_delta":
        yield _usage(event.usage)
    elif event.type == "content_block_start":
        block = event.content_block
        if block.type == "text":
            yield PartStarted(event.index, "text")
            yield PartGrew(event.index, block.text or "")
        elif block.type == "thinking":
            yield PartStarted(event.index, "thinking")
            yield PartGrew(event.index, block.thinking or "", {"signature": block.signature or ""})
        elif block.type == "redacted_thinking":
            yield PartStarted(event.index, "thinking")
            yield PartGrew(event.index, detail={"signature": block.data, "redacted": True})
        elif block.type == "tool_use":
            yield PartStarted(event.index, "tool_call")
            whole = json.dumps(block.input) if block.input else ""
            yield PartGrew(event.index, whole, {"tool": block.name or "", "call_id": block.id or ""})
    elif event.type == "content_block_delta":
        delta = event.delta
        if delta.type == "text_delta":
            yield PartGrew(event.index, delta.text)
        elif delta.type == "thinking_delta":
            yield PartGrew(event.index, delta.thinking)
        elif delta.type == "input_json_delta":
            yield PartGrew(event.index, delta.partial_json)
        elif delta.type == "signature_delta":
            yield PartGrew(event.index, detail={"signature": delta.signature})


def _usage(usage: WireUsage | MessageDeltaUsage | None) -> Usage:
    if usage is None:
        return Usage()
    return Usage(
        usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens, usage.output_tokens
    )
