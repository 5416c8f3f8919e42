"""Answers a client's first requests without the SDK, whose import takes longer than Codex waits for a tool list.

Only a request that is plainly in order is answered here, and a test holds each answer equal to the SDK's own.
"""

from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu import __version__
from kaijutsu.seats.mcp import offer

Json = dict[str, Any]

# A client of one of these versions opens with `initialize`.
HANDSHAKES = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# A client of this one has no handshake, and names the version in every request.
STATELESS = "2026-07-28"

_META = "io.modelcontextprotocol/"
_SERVER = {"name": offer.NAME, "version": __version__}


class Request(Struct, frozen=True):
    jsonrpc: str
    id: int | str
    method: str
    params: Json = {}

    @property
    def is_stateless(self) -> bool:
        meta = self.params.get("_meta")
        return (
            self.method != "initialize"
            and isinstance(meta, dict)
            and meta.get(f"{_META}protocolVersion") == STATELESS
            and isinstance(meta.get(f"{_META}clientCapabilities"), dict)
        )


def request_in(line: bytes) -> Request | None:
    try:
        request = msgspec.json.decode(line, type=Request)
    except (ValueError, RecursionError):
        return None
    return request if request.jsonrpc == "2.0" else None


def answer(request: Request, has_shaken_hands: bool) -> Json | None:
    """None if the request must wait for the SDK."""
    match request.method, request.params:
        case "initialize", {
            "protocolVersion": str(asked),
            "capabilities": dict(),
            "clientInfo": {"name": str(), "version": str()},
        } if not has_shaken_hands:
            version = asked if asked in HANDSHAKES else HANDSHAKES[-1]
            result = {"protocolVersion": version, "serverInfo": _SERVER, **_description(lists_change=False)}
        case "server/discover", _ if request.is_stateless and not has_shaken_hands:
            result = {"supportedVersions": [STATELESS], **_description(lists_change=True)}
        case "tools/list", _ if request.is_stateless != has_shaken_hands:
            result = {"tools": offer.definitions()}
        case "ping", _ if not request.is_stateless:
            result = {}
        case _:
            return None
    uncached = {"cacheScope": "private", "ttlMs": 0}
    return _reply(request, result | uncached if request.is_stateless else result)


def refusal(request: Request, cause: str) -> Json:
    """A tool's failure is a result, so that the model reads the cause."""
    if request.method != "tools/call":
        return {"jsonrpc": "2.0", "id": request.id, "error": {"code": -32603, "message": cause}}
    content = [{"type": "text", "text": cause}]
    return _reply(request, {"content": content, "structuredContent": {"text": cause}, "isError": True})


def _description(lists_change: bool) -> Json:
    lists = {"listChanged": lists_change}
    capabilities = {"completions": {}, "resources": {**lists, "subscribe": True}, "tools": lists}
    return {"capabilities": capabilities, "instructions": offer.INSTRUCTIONS}


def _reply(request: Request, result: Json) -> Json:
    if request.is_stateless:
        result = result | {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
    return {"jsonrpc": "2.0", "id": request.id, "result": result}
