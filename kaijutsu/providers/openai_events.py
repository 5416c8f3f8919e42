"""Posts to either of OpenAI's protocols and gives back the stream's events as plain JSON.

Compatible servers stray from the SDK's types, so it is used for the transport alone.
"""

from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import httpx2
import msgspec
import openai
from msgspec import Struct

from kaijutsu.providers import faults
from kaijutsu.providers.keys import read_key
from kaijutsu.types.messages import ProviderFault, Usage
from kaijutsu.types.records import Backend

T = TypeVar("T")

_HOSTED = "https://api.openai.com/v1"
_TIMEOUT = httpx2.Timeout(600, connect=10)
_REPLY_TIMEOUT = httpx2.Timeout(120, connect=10)


class Cached(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


@lru_cache(maxsize=32)
def _client(base_url: str, key: str) -> openai.AsyncOpenAI:
    # Both are always given, or the SDK would send a key from the environment to whichever server this is.
    client = openai.AsyncOpenAI(base_url=base_url, api_key=key, max_retries=0, timeout=_TIMEOUT)
    if base_url != _HOSTED:
        client.organization = client.project = None
    return client


def base_url_of(backend: Backend) -> str:
    """An address with no path gets the /v1 under which every such server answers."""
    base_url = (backend.base_url or _HOSTED).rstrip("/")
    return base_url if base_url.count("/") > 2 else base_url + "/v1"


async def events_of(backend: Backend, path: str, body: dict[str, Any]) -> AsyncGenerator[object]:
    with _reaching(backend, body["model"]) as client:
        events = await client.post(
            path, body=body | {"stream": True}, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
        )
        async with events:
            async for event in events:
                yield event


async def reply_of(backend: Backend, path: str, body: dict[str, Any]) -> object:
    """For a request that is answered in one piece."""
    with _reaching(backend, body["model"]) as client:
        return await client.post(path, body=body, cast_to=object, options={"timeout": _REPLY_TIMEOUT})


@contextmanager
def _reaching(backend: Backend, model: str) -> Iterator[openai.AsyncOpenAI]:
    base_url = base_url_of(backend)
    client = _client(base_url, read_key(backend) or "none")
    try:
        yield client
    except openai.APIStatusError as error:
        wait = error.response.headers.get("retry-after")
        raise fault_in(error.body or error.message, backend, model, error.status_code, wait) from error
    except openai.APIConnectionError as error:
        raise faults.unreachable(backend, base_url, error) from error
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


def fault_in(
    error: object, backend: Backend, model: str, status: int = 200, retry_after: str | None = None
) -> ProviderFault:
    """Inside a stream, some servers give the status as the error's code, and some give no sign at all."""
    fields = error if isinstance(error, dict) else {}
    code = fields.get("code")
    kind = code if isinstance(code, str) else fields.get("type")
    if status == 200:
        status = code if isinstance(code, int) else 200 if kind else 500
    return faults.refused(backend, model, status, str(kind), str(fields.get("message") or error), retry_after)
