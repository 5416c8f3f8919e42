"""Searches the web through a SearXNG server, or through a model whose service has a search of its own."""

import asyncio
import importlib
from typing import Any, TypeVar

import httpx2
import msgspec
from msgspec import Struct

from kaijutsu import __version__
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Backend

T = TypeVar("T")

SECONDS = 120
_LARGEST = 4 * 1024 * 1024
_REPLY_TOKENS = 2000
_PROMPT = "Search the web for this, and say briefly what the pages say:\n{}"


class Page(Struct, frozen=True):
    url: str = ""
    title: str | None = None
    content: str | None = None


class Found(Struct, frozen=True):
    pages: list[Page]
    # A model's words about the pages, or what the server says went wrong.
    remark: str = ""


class _Searxng(Struct):
    results: list[Page]
    unresponsive_engines: list[list[str]] = []


class _AnthropicBlock(Struct):
    type: str
    text: str = ""
    content: Any = None


class _AnthropicReply(Struct):
    content: list[_AnthropicBlock]


class _ResponsesPart(Struct):
    text: str = ""
    annotations: list[Page] = []


class _ResponsesItem(Struct):
    type: str
    content: list[_ResponsesPart] | None = None


class _ResponsesReply(Struct):
    output: list[_ResponsesItem]


async def by_searxng(address: str, query: str) -> Found:
    headers = {"user-agent": f"kaijutsu/{__version__}", "accept-encoding": "identity"}
    asked, body = {"q": query, "format": "json"}, b""
    try:
        async with (
            httpx2.AsyncClient(headers=headers, timeout=SECONDS) as client,
            client.stream("GET", f"{address}/search", params=asked) as response,
        ):
            if response.status_code == 403:
                raise KjError(f"{address} refuses to give JSON", "add json to search.formats in its settings.yml")
            if not response.is_success:
                raise KjError(f"{address} answered with status {response.status_code}", "check `kj backend search`")
            async for chunk in response.aiter_raw():
                if len(body := body + chunk) > _LARGEST:
                    raise KjError(f"the answer from {address} is over 4 MiB")
        answer = msgspec.json.decode(body, type=_Searxng)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise KjError(f"{address} did not answer: {error}", "check `kj backend search`") from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise KjError(f"{address} did not answer as SearXNG does: {error}", "check `kj backend search`") from error
    silent = ", ".join(": ".join(engine) for engine in answer.unresponsive_engines)
    return Found(answer.results, silent and f"[Engines that did not answer: {silent}]")


async def by_model(backend: Backend, model: str, query: str) -> Found:
    prompt = _PROMPT.format(query)
    # An SDK takes seconds to import, which on the event loop would stall every heartbeat.
    if backend.kind == "anthropic":
        protocol = await asyncio.to_thread(importlib.import_module, "kaijutsu.providers.anthropic")
        tool = {"type": "web_search_20250305", "name": "web_search", "max_uses": 3}
        body = {"max_tokens": _REPLY_TOKENS, "messages": [{"role": "user", "content": prompt}], "tools": [tool]}
        return _from_anthropic(await protocol.reply_of(backend, "/v1/messages", body | {"model": model}))
    protocol = await asyncio.to_thread(importlib.import_module, "kaijutsu.providers.openai_events")
    body = {"input": prompt, "tools": [{"type": "web_search"}], "tool_choice": "required", "store": False}
    return _from_responses(await protocol.reply_of(backend, "/responses", body | {"model": model}, SECONDS))


def _from_anthropic(reply: object) -> Found:
    blocks = _read(reply, _AnthropicReply).content
    searches = [block.content for block in blocks if block.type == "web_search_tool_result"]
    if not (answered := [_read(pages, list[Page]) for pages in searches if isinstance(pages, list)]):
        raise _no_search(", ".join(str(each.get("error_code")) for each in searches if isinstance(each, dict)))
    return Found([page for pages in answered for page in pages], "".join(block.text for block in blocks))


def _from_responses(reply: object) -> Found:
    items = _read(reply, _ResponsesReply).output
    if all(item.type != "web_search_call" for item in items):
        raise _no_search("")
    parts = [part for item in items if item.type == "message" for part in item.content or ()]
    return Found([page for part in parts for page in part.annotations], "".join(part.text for part in parts))


def _no_search(cause: str) -> KjError:
    """What a model says without searching must not pass for what the web says."""
    return KjError(": ".join(filter(None, ["the service made no search", cause])), "try again, or use fetch")


def _read(reply: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(reply, kind)
    except msgspec.ValidationError as error:
        raise KjError(f"the service's answer cannot be read: {error}", "check `kj backend search`") from error
