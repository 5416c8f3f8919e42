"""One module for each model protocol. Each turns a request into a stream of neutral events."""

import asyncio
import gc
import importlib
from functools import partial
from pathlib import Path
from typing import Any

from kaijutsu.providers.watched import Provider as Provider
from kaijutsu.providers.watched import as_sent, watch
from kaijutsu.types.messages import Request
from kaijutsu.types.messages import StreamEvent as StreamEvent
from kaijutsu.types.records import Backend as Backend

_loaded: dict[str, Provider] = {}


def kinds() -> list[str]:
    """Each protocol has a module for its request. A script is sent none."""
    modules = sorted(Path(__file__).parent.glob("*_request.py"))
    return [*(path.stem.removesuffix("_request") for path in modules), "scripted"]


async def load(kind: str) -> Provider:
    """An SDK takes seconds to import, which on the event loop would stall every heartbeat."""
    if kind not in _loaded:
        module = await asyncio.to_thread(importlib.import_module, f"{__name__}.{kind}")
        _loaded[kind] = partial(watch, module.stream)
        # Or each full collection would look through all of the SDK's classes, with every stream waiting.
        gc.freeze()
    return _loaded[kind]


def wire_request(kind: str, request: Request, max_tokens: int) -> dict[str, Any]:
    """The body that a backend of this kind is sent. No SDK is imported for it."""
    protocol = importlib.import_module(f"{__name__}.{kind}_request")
    body: dict[str, Any] = protocol.wire_request(as_sent(kind, request), max_tokens)
    return body
