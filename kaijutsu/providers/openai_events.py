"""Posts to either of OpenAI's protocols and gives back the stream's events as plain JSON.

Compatible servers stray from the SDK's types, so it is used for the transport alone.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import httpx2
import msgspec
import openai
from msgspec import Struct

from kaijutsu.providers import faults
from kaijutsu.providers.addresses import Address, address_of, key_headers
from kaijutsu.providers.errors import error_in, fault_in, require_stream
from kaijutsu.providers.keys import read_key
from kaijutsu.providers.proxies import route_to
from kaijutsu.types.messages import Usage
from kaijutsu.types.records import Backend

T = TypeVar("T")

# Follows the events of a stream that the server closed with [DONE].
DONE = object()

# A stream that stalls is ended by `watch`.
_TIMEOUT = httpx2.Timeout(None, connect=10)
_REPLY_TIMEOUT = httpx2.Timeout(120, connect=10)


class Cached(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Stream(openai.AsyncStream[T]):
    """The SDK's own ends in the same way at [DONE] as at a body that was cut."""

    is_done = False

    async def _iter_events(self) -> AsyncIterator[Any]:
        try:
            async for event in super()._iter_events():
                self.is_done = event.data.startswith("[DONE]")
                # Some gateways ping with an event that holds nothing, which the SDK would take for bad JSON.
                if event.data.strip() and event.event != "ping":
                    yield event
        except openai.APIConnectionError as error:
            # The server took the request, so this must not pass for one that it hung up on.
            raise httpx2.ReadError(str(error.__cause__ or error)) from error


@lru_cache(maxsize=32)
def _client(address: Address, key: str, headers: tuple[tuple[str, str], ...]) -> openai.AsyncOpenAI:
    # Both are always given, or the SDK would send a key from the environment to whichever server this is.
    client = openai.AsyncOpenAI(
        base_url=address.base,
        api_key=key,
        max_retries=0,
        timeout=_TIMEOUT,
        default_query=dict(address.query),
        default_headers=dict(headers),
        http_client=openai.DefaultAsyncHttpxClient(**route_to(address)),
    )
    if not address.is_makers_own:
        client.organization = client.project = None
    return client


def base_url_of(backend: Backend) -> str:
    return address_of(backend).base


async def events_of(backend: Backend, path: str, body: dict[str, Any]) -> AsyncGenerator[object]:
    with _reaching(backend, body["model"]) as client:
        # Given a body, the SDK would copy and walk all of it first.
        content = msgspec.json.encode(body | {"stream": True})
        events = await client.post(path, content=content, cast_to=object, stream=True, stream_cls=_Stream[object])
        async with events:
            await require_stream(events.response, backend, body["model"])
            event = None
            async for event in events:
                if error := error_in(event):
                    raise fault_in(error, backend, body["model"])
                yield event
        if event is None:
            faults.require_api(backend, events.response.headers.get("content-type"))
        if events.is_done:
            yield DONE


async def reply_of(backend: Backend, path: str, body: dict[str, Any], seconds: float | None = None) -> object:
    """For a request that is answered in one piece."""
    with _reaching(backend, body["model"]) as client:
        return await client.post(path, body=body, cast_to=object, options={"timeout": seconds or _REPLY_TIMEOUT})


async def reply_to_form(backend: Backend, path: str, form: dict[str, Any], file: tuple[str, bytes, str]) -> object:
    """For an upload. `file` is a name, the content and its type."""
    with _reaching(backend, form["model"]) as client:
        options: openai.RequestOptions = {"headers": {"Content-Type": "multipart/form-data"}}
        reply = await client.post(path, body=form, files=[("file", file)], cast_to=object, options=options)
    if error := error_in(reply):
        raise fault_in(error, backend, form["model"])
    return reply


@contextmanager
def _reaching(backend: Backend, model: str) -> Iterator[openai.AsyncOpenAI]:
    key = read_key(backend)
    client = _client(address_of(backend), key or "none", tuple(key_headers(backend, key).items()))
    try:
        yield client
    except openai.APIStatusError as error:
        wait = error.response.headers.get("retry-after")
        raise fault_in(error.body or error.message, backend, model, error.status_code, wait) from error
    except openai.APIConnectionError as error:
        raise faults.unreachable(backend, base_url_of(backend), error) from error
    except openai.APIError as error:
        raise fault_in(error.body or error.message, backend, model) from error
    except (httpx2.HTTPError, ValueError) as error:
        raise faults.broke_off(backend, error) from error


def read_as(kind: type[T], event: object, backend: Backend) -> T:
    try:
        return msgspec.convert(event, kind)
    except msgspec.ValidationError as error:
        raise faults.broke_off(backend, error) from error


def usage_of(prompt: int, cached: Cached, output: int | None) -> Usage:
    """Here the prompt's count takes in its cached tokens, which ours keeps apart."""
    read, written = cached.cached_tokens or 0, cached.cache_write_tokens or 0
    return Usage(max(prompt - read - written, 0), written, read, output)
