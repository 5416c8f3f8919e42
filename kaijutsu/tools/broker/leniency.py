"""Middleware for servers that stray from the protocol in ways that the SDK would not forgive."""

import logging
from typing import Any

import anyio
from mcp import types
from mcp.client import MCPMessage, SendNext
from mcp.shared.exceptions import RequestTimeoutError

log = logging.getLogger(__name__)

_PROBE_SECONDS = 1


class BriefProbe:
    """Some older servers never answer `server/discover`, for which the SDK would wait ten seconds.

    A newer one that was only slow to start loses nothing: it refuses the older handshake, and the SDK asks again.
    """

    def __init__(self) -> None:
        self._is_first = True

    async def __call__(self, message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
        is_probe, self._is_first = self._is_first and message.method == "server/discover", False
        with anyio.move_on_after(_PROBE_SECONDS if is_probe else None):
            return await call_next(message)
        raise RequestTimeoutError(types.REQUEST_TIMEOUT, "server/discover was not answered")


async def mend(server: str, message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
    """The SDK refuses a whole list over one loose entry, so each is rebuilt from the parts that are used here."""
    answer = await call_next(message)
    if message.method == "tools/call" and "structuredContent" in answer:
        return {"content": []} | answer
    kind = {"tools/list": "tools", "prompts/list": "prompts"}.get(message.method)
    if kind is None or not isinstance(answer.get(kind), list):
        return answer
    named = _named(answer[kind])
    if nameless := len(answer[kind]) - len(named):
        log.warning("server %s lists %d %s with no name, which cannot be called", server, nameless, kind)
    return answer | {kind: list(map(_tool if kind == "tools" else _prompt, named))}


def _tool(listed: dict[str, Any]) -> dict[str, Any]:
    schema = dict(_of(dict, listed, "inputSchema").get("inputSchema", {}))
    properties, required = schema.pop("properties", None), schema.pop("required", None)
    schema.pop("$schema", None)
    if isinstance(properties, dict):
        # As a schema, true means anything.
        schema["properties"] = {
            name: each if isinstance(each, dict) else {} for name, each in properties.items() if each is not False
        }
    if isinstance(required, list):
        schema["required"] = [name for name in required if isinstance(name, str)]
    return _of(str, listed, "name", "title", "description") | {
        "inputSchema": schema | {"type": "object"},
        "annotations": _of(bool, listed.get("annotations"), "readOnlyHint", "destructiveHint"),
    }


def _prompt(listed: dict[str, Any]) -> dict[str, Any]:
    arguments = [
        _of(str, each, "name", "description") | _of(bool, each, "required") for each in _named(listed.get("arguments"))
    ]
    return _of(str, listed, "name", "title", "description") | {"arguments": arguments}


def _named(entries: object) -> list[dict[str, Any]]:
    return [each for each in entries if _of(str, each, "name").get("name")] if isinstance(entries, list) else []


def _of(kind: type, holder: object, *keys: str) -> dict[str, Any]:
    """Those of some keys whose values are of the right kind."""
    return {key: holder[key] for key in keys if isinstance(holder, dict) and isinstance(holder.get(key), kind)}
