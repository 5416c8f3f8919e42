"""Streams a reply from Anthropic's Messages API, or from any server that speaks it."""

import json
from collections.abc import AsyncGenerator, Iterator
from functools import lru_cache

import anthropic
import httpx2
from anthropic.types import MessageDeltaUsage, RawMessageStreamEvent
from anthropic.types import Usage as WireUsage
from msgspec.structs import replace

from kaijutsu.providers import faults
from kaijutsu.providers.anthropic_request import wire_request
from kaijutsu.providers.keys import read_key
from kaijutsu.types.messages import PartGrew, PartStarted, ProviderFault, Request, Stopped, StreamEvent, Usage
from kaijutsu.types.records import Backend

_HOSTED = "https://api.anthropic.com"
_TIMEOUT = httpx2.Timeout(300, connect=10)


@lru_cache(maxsize=32)
def _client(base_url: str, key: str) -> anthropic.AsyncAnthropic:
    # Both are always given, or the SDK would send a key from the environment to whichever server this is.
    # Retries are the kernel's, so that they survive this worker and hold none of its slots.
    return anthropic.AsyncAnthropic(base_url=base_url, api_key=key, max_retries=0, timeout=_TIMEOUT)


async def stream(backend: Backend, request: Request) -> AsyncGenerator[StreamEvent]:
    base_url = backend.base_url or _HOSTED
    client = _client(base_url, read_key(backend) or "none")
    body = wire_request(request, backend.max_tokens)
    required = {name: body.pop(name) for name in ("model", "max_tokens", "messages")}
    try:
        events: anthropic.AsyncStream[RawMessageStreamEvent] = await client.messages.create(
            stream=True, **required, extra_body=body
        )
        async with events:
            stopped = None
            async for event in events:
                if event.type == "message_delta" and event.delta.stop_reason:
                    details = event.delta.stop_details
                    stopped = Stopped(event.delta.stop_reason, details.explanation if details else None)
                elif event.type == "message_stop" and stopped:
                    yield stopped
                for translated in _translate(event):
                    yield translated
    except anthropic.APIStatusError as error:
        said, wait = str(error.api_message or error.message), error.response.headers.get("retry-after")
        raise faults.refused(backend, request.model, error.status_code, error.type, said, wait) from error
    except anthropic.APIConnectionError as error:
        raise faults.unreachable(backend, base_url, error) from error
    except (httpx2.HTTPError, ValueError) as error:
        raise faults.broke_off(backend, error) from error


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
        else:
            raise ProviderFault(
                "permanent", f"the reply holds a {block.type} block", "upgrade kj, or use another model"
            )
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
