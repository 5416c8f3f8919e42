"""Streams a reply from Anthropic's Messages API, or from any server that speaks it."""

import json
import time
from collections.abc import AsyncGenerator, Iterator
from email.utils import parsedate_to_datetime
from functools import lru_cache

import anthropic
import httpx2
from anthropic.types import MessageDeltaUsage, RawMessageStreamEvent
from anthropic.types import Usage as WireUsage

from kaijutsu.providers.anthropic_request import wire_request
from kaijutsu.providers.keys import how_to_supply, read_key
from kaijutsu.types.messages import SHRINK, PartGrew, PartStarted, ProviderFault, Request, Stopped, StreamEvent, Usage
from kaijutsu.types.records import Backend
from kaijutsu.types.text import one_line

_HOSTED = "https://api.anthropic.com"
_TIMEOUT = httpx2.Timeout(300, connect=10)
_TRANSIENT = {"rate_limit_error", "overloaded_error", "api_error", "timeout_error"}
_TRY_LATER = "prompt again in a while; the context is intact"


@lru_cache(maxsize=32)
def _client(base_url: str, key: str) -> anthropic.AsyncAnthropic:
    # Both are always given, or the SDK would send a key from the environment to whichever server this is.
    # Retries are the kernel's, so that they survive this worker and hold none of its slots.
    return anthropic.AsyncAnthropic(base_url=base_url, api_key=key, max_retries=0, timeout=_TIMEOUT)


async def stream(backend: Backend, request: Request) -> AsyncGenerator[StreamEvent]:
    base_url = backend.base_url or _HOSTED
    client = _client(base_url, read_key(backend) or "none")
    body = wire_request(request, backend.max_tokens)
    try:
        events: anthropic.AsyncStream[RawMessageStreamEvent] = await client.messages.create(stream=True, **body)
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
        raise _classify(error, backend, request.model) from error
    except anthropic.APIConnectionError as error:
        message = f"cannot reach backend {backend.name} at {base_url}: {error.__cause__ or error.message}"
        raise ProviderFault(
            "unreachable", message, "check the network, and the address in `kj backend list`"
        ) from error
    except (httpx2.HTTPError, ValueError) as error:
        message = f"the reply from backend {backend.name} broke off: {error or type(error).__name__}"
        raise ProviderFault("transient", message, _TRY_LATER) from error


def _translate(event: RawMessageStreamEvent) -> Iterator[StreamEvent]:
    if event.type == "message_start":
        yield _usage(event.message.usage)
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


def _classify(error: anthropic.APIStatusError, backend: Backend, model: str) -> ProviderFault:
    """An error inside a stream arrives under status 200, so its type counts as much as the status."""
    status = error.status_code
    said = str(error.api_message or error.message)
    if key := read_key(backend):
        said = said.replace(key, "***")
    said = one_line(said, 500)
    if status in (401, 403) or error.type in ("authentication_error", "permission_error"):
        return ProviderFault("permanent", f"backend {backend.name} rejected its key: {said}", how_to_supply(backend))
    if status == 404 or error.type == "not_found_error":
        return ProviderFault(
            "permanent",
            f"backend {backend.name} does not know the model {model}: {said}",
            "choose another with `kj context set CONTEXT --model` or `kj backend default`, or check its address",
        )
    if status in (408, 409, 429) or status >= 500 or error.type in _TRANSIENT:
        message = f"backend {backend.name} is busy or failing: {said}"
        return ProviderFault("transient", message, _TRY_LATER, _retry_after(error.response.headers.get("retry-after")))
    return ProviderFault("permanent", f"backend {backend.name} refused the request: {said}", SHRINK)


def _retry_after(header: str | None) -> float | None:
    """The header holds either seconds or a date."""
    if header is None:
        return None
    try:
        is_date = header[:1].isalpha()
        seconds = parsedate_to_datetime(header).timestamp() - time.time() if is_date else float(header)
    except ValueError:
        return None
    return min(max(0, seconds), 86400)
