"""What holds for a call in any protocol: it cannot stall for ever, and a field that it can do without cannot end it."""

import asyncio
import re
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from typing import Any

from msgspec.structs import replace

from kaijutsu.providers.carried import OF_MESSAGE
from kaijutsu.providers.wire import effort_field, effort_of
from kaijutsu.types.messages import Message, Part, ProviderFault, Request, StreamEvent, Text, Thinking, ToolCall
from kaijutsu.types.records import Backend

Provider = Callable[[Backend, Request], AsyncGenerator[StreamEvent]]

QUIET_SECONDS = 600.0
# A model that hides its reasoning sends only pings meanwhile, and may spend its whole reply so.
SLOWEST_TOKENS_A_SECOND = 50
_UNWANTED = re.compile(
    r"unsupported|not supported|unknown|unrecogni[sz]ed|unexpected|not permitted|not allowed|extra_forbidden|"
    r"additional propert|input should be",
    re.IGNORECASE,
)
_ABOUT_EFFORT = re.compile(r"reasoning|think|effort|'(?:none|minimal)'", re.IGNORECASE)

# What each model's server has refused, for as long as this worker runs.
_refused: defaultdict[tuple[str | None, str], set[str]] = defaultdict(set)


def with_omissions(backend: Backend, request: Request) -> Request:
    """Names the fields to leave out, so that they can be recorded before it is sent."""
    omitted = sorted(_refused[backend.base_url, request.model])
    return replace(request, options=replace(request.options, omitted=omitted)) if omitted else request


async def watch(provider: Provider, backend: Backend, request: Request) -> AsyncGenerator[StreamEvent]:
    seconds = max(QUIET_SECONDS, backend.max_tokens / SLOWEST_TOKENS_A_SECOND)
    try:
        async with aclosing(provider(backend, as_sent(backend.kind, request))) as events:
            while True:
                # Pings keep the socket's own timeout from ever passing, but they make no event.
                async with asyncio.timeout(seconds):
                    event = await anext(events, None)
                if event is None:
                    return
                yield event
    except TimeoutError as error:
        message = f"backend {backend.name} sent no more of its reply for {seconds:.0f} seconds"
        raise ProviderFault("transient", message, "prompt again in a while; the context is intact") from error
    except ProviderFault as fault:
        if fault.fault != "permanent" or not (named := _unwanted(backend.kind, request, fault.message)):
            raise
        _refused[backend.base_url, request.model] |= named
        message = f"{fault.message} ({', '.join(sorted(named))} will be left out)"
        raise ProviderFault("transient", message, fault.hint or "") from fault


def _unwanted(kind: str, request: Request, refusal: str) -> set[str]:
    """The fields of our own choosing that a refusal is about."""
    said, options = refusal.partition(": ")[2], request.options
    if options.is_hurried and kind != "anthropic" and (level := effort_of(request)) and _ABOUT_EFFORT.search(said):
        return {effort_field(level)}
    optional = {*_instead(kind), *_carried_names(request)} - {*options.omitted, *options.extra}
    return optional & set(re.findall(r"\w[\w-]*", said)) if _UNWANTED.search(refusal) else set()


def _instead(kind: str) -> dict[str, dict[str, Any]]:
    """For each field or header of our own choosing, the extra settings that do without it."""
    if kind == "anthropic":
        return {name: {"thinking": {"display": "summarized"}} for name in ("display", "anthropic-beta")}
    return {name: {name: None} for name in ("stream_options", "prompt_cache_key", "cache_control")}


def _carried_names(request: Request) -> Iterator[str]:
    for message in request.messages:
        for part in message.parts:
            if isinstance(part, Text | Thinking | ToolCall):
                yield from (name.removeprefix(OF_MESSAGE) for name in part.fields)


def as_sent(kind: str, request: Request) -> Request:
    if not (names := request.options.omitted):
        return request

    def bare(part: Part) -> Part:
        if not isinstance(part, Text | Thinking | ToolCall):
            return part
        return replace(part, fields={n: v for n, v in part.fields.items() if n.removeprefix(OF_MESSAGE) not in names})

    extra = {name: value for each in names for name, value in _instead(kind).get(each, {}).items()}
    return replace(
        request,
        messages=[Message(message.role, list(map(bare, message.parts))) for message in request.messages],
        options=replace(request.options, extra=extra | request.options.extra),
    )
