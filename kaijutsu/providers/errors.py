"""Finds the error in whatever a server answered. Gateways mix the shapes of every protocol, so one reader takes all."""

import json
import re
from contextlib import suppress

import httpx2

from kaijutsu.providers import faults
from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.records import Backend


def fault_in(
    error: object, backend: Backend, model: str, status: int = 200, retry_after: str | None = None
) -> ProviderFault:
    """Inside a stream, some servers give the status as the error's code, and some give no sign at all."""
    error = error_in(error) or error
    fields = error if isinstance(error, dict) else {}
    code = fields.get("code")
    kind = code if isinstance(code, str) else fields.get("type")
    if status == 200:
        status = code if isinstance(code, int) else 200 if kind else 500
    said = str(fields.get("message") or error)
    # OpenRouter's own message says only that the provider failed.
    if isinstance(metadata := fields.get("metadata"), dict) and metadata.get("raw"):
        said += f": {metadata['raw']}"
    # The rest of a proxy's page is markup, which may well mention images and sizes.
    if said.lstrip().startswith("<") and (title := re.search(r"(?i)<(?:title|h1)[^<>]*>([^<]+)", said)):
        said = title[1]
    return faults.refused(backend, model, status, str(kind), said, retry_after)


def error_in(sent: object) -> object:
    """None unless a body or an event reports one."""
    match sent:
        # Gemini wraps it in a list, and OpenRouter puts one that comes late in a choice.
        case [first, *_] | {"choices": [first, *_]} if inner := error_in(first):
            return inner
        case {"error": error} if error:
            return error
        case {"object": "error"} | {"type": "error"}:
            return sent
    return None


async def require_stream(response: httpx2.Response, backend: Backend, model: str) -> None:
    """A gateway that has already promised status 200 sends its error as the whole body."""
    if response.headers.get("content-type", "").startswith("application/json"):
        # Events under the wrong content type are no JSON, and can still be read afterwards.
        with suppress(ValueError):
            if error := error_in(json.loads(await response.aread())):
                raise fault_in(error, backend, model)
