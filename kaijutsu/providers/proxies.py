"""Chooses the proxy for every HTTP client that reaches a model."""

from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2

from kaijutsu.providers.addresses import Address
from kaijutsu.types.messages import ProviderFault

_KNOWN = ("http", "https", "socks5", "socks5h")
# As the SDKs have them. httpx would hold a worker to 100 streams.
_LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)


def proxies() -> dict[str, str]:
    return {name: url for name, url in getproxies().items() if name in ("http", "https", "all")}


def route_to(address: Address) -> dict[str, Any]:
    """Arguments for an httpx client. It follows the environment's proxies unless it is given a transport."""
    if not (named := proxies()):
        return {}
    if not address.is_loopback and all(_scheme(url) in _KNOWN for url in named.values()):
        return {}
    # httpx would fail on a scheme that it does not know, even in a variable that this address does not use.
    proxy = named.get(address.base.partition(":")[0]) or named.get("all")
    if proxy is None or address.is_loopback or proxy_bypass(address.host):
        return {"transport": httpx2.AsyncHTTPTransport(limits=_LIMITS)}
    # Desktops export their SOCKS 5 proxy as socks://.
    scheme = "socks5" if _scheme(proxy) == "socks" else _scheme(proxy)
    if scheme not in _KNOWN:
        hint = "give HTTPS_PROXY or ALL_PROXY an http, https or socks5 address; then `kj down` and `kj up`"
        raise ProviderFault("permanent", f"the environment names a {scheme} proxy, which cannot be used", hint)
    return {"transport": httpx2.AsyncHTTPTransport(proxy=f"{scheme}://{proxy.rpartition('://')[2]}", limits=_LIMITS)}


def _scheme(proxy: str) -> str:
    return proxy.rpartition("://")[0].lower() or "http"
