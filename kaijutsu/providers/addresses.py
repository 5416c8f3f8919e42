"""Where a backend answers, and the way there. A base URL is taken as people paste it from a provider's page."""

import ipaddress
import re
from urllib.parse import parse_qsl, urlsplit

from msgspec import Struct

from kaijutsu.types.records import Backend

_ANTHROPIC, _OPENAI = "https://api.anthropic.com", "https://api.openai.com"
_ROUTE = re.compile(r"/(chat/completions|completions|responses|messages|embeddings|audio/transcriptions|models)$")
_AZURE = re.compile(r"\.azure\.(com|us|cn)$")
# Where a service keeps OpenAI's routes, if that is not /v1.
_USUAL_PATHS = {"openrouter.ai": "/api/v1", "generativelanguage.googleapis.com": "/v1beta/openai"}


class Address(Struct, frozen=True):
    """`base` is what a route such as /chat/completions or /messages follows."""

    base: str
    query: tuple[tuple[str, str], ...] = ()

    @property
    def root(self) -> str:
        return self.base.removesuffix("/v1")

    @property
    def host(self) -> str:
        return urlsplit(self.base).hostname or ""

    @property
    def is_makers_own(self) -> bool:
        return self.root in (_ANTHROPIC, _OPENAI)

    @property
    def is_azure(self) -> bool:
        return bool(self.query or _AZURE.search(self.host))

    @property
    def is_loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return f".{self.host}".rstrip(".").endswith(".localhost")
        # Servers print 0.0.0.0 as their address, and a connection to it stays on this machine.
        return address.is_loopback or address.is_unspecified


def address_of(backend: Backend) -> Address:
    url = urlsplit(backend.base_url or (_ANTHROPIC if backend.kind == "anthropic" else _OPENAI))
    path, routes = _ROUTE.subn("", url.path.rstrip("/"))
    host = url.hostname or ""
    if path in ("", "/api") and host in _USUAL_PATHS:
        path = _USUAL_PATHS[host]
    elif backend.kind == "anthropic":
        path = path.removesuffix("/v1") + "/v1"
    elif _AZURE.search(host) and path in ("", "/openai") and not routes:
        # A dated version goes with Azure's older routes, and none with the newer.
        path = "/openai" if url.query else "/openai/v1"
    elif not (path or routes):
        path = "/v1"
    return Address(f"{url.scheme}://{url.netloc}{path}", tuple(parse_qsl(url.query)))


def key_headers(backend: Backend, key: str | None) -> dict[str, str]:
    """Those that a server may want besides the bearer token, which is all that the SDKs send."""
    address = address_of(backend)
    if key is None or address.is_makers_own:
        return {}
    if backend.kind == "anthropic":
        return {"x-api-key": key}
    return {"api-key": key} if address.is_azure else {}
