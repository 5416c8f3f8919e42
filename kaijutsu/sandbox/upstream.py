"""The user's own proxy, as the worker's environment names it. Its password never enters a sandbox."""

import base64
import socket
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from kaijutsu.gate import hosts
from kaijutsu.gate.hosts import Host
from kaijutsu.types.errors import KjError

_SCHEMES = {"http": "http", "socks": "socks5", "socks5": "socks5", "socks5h": "socks5"}


class Proxy(NamedTuple):
    scheme: str
    host: Host
    username: str | None
    password: str | None

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        secret = base64.b64encode(f"{self.username}:{self.password or ''}".encode())
        return [(b"proxy-authorization", b"Basic " + secret)] if self.username else []

    async def tunnel_to(self, host: Host) -> socket.socket:
        # Imported here, since few have a proxy.
        import python_socks
        from python_socks.async_.asyncio import Proxy as Client

        kind = python_socks.ProxyType[self.scheme.upper()]
        client = Client(kind, self.host.name, self.host.port or 0, self.username, self.password, rdns=True)
        try:
            tunnel: socket.socket = await client.connect(host.name, host.port or 0)
        except (python_socks.ProxyError, python_socks.ProxyConnectionError, python_socks.ProxyTimeoutError) as error:
            raise KjError(f"the proxy {self.host} did not connect it: {error}") from error
        return tunnel


def proxy_for(host: Host, is_plain_http: bool) -> Proxy | None:
    named, address = getproxies(), hosts.address(host.name)
    url = named.get("http" if is_plain_http else "https") or named.get("all")
    if not url or (address and address.is_loopback) or proxy_bypass(str(host)):
        return None
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        scheme = _SCHEMES[parts.scheme]
        server = Host(parts.hostname or "", parts.port or (80 if scheme == "http" else 1080))
    except (KeyError, ValueError) as error:
        raise KjError("the kernel's environment names a proxy that is neither http:// nor socks5://") from error
    return Proxy(scheme, server, parts.username and unquote(parts.username), parts.password and unquote(parts.password))
