"""The one spelling of a host, so that what a reviewer reads is what the proxy compares."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import urlsplit

LOOPBACK = "127.0.0.1"
# A last part that is a number would be read as an address, as in 127.1 or 0x7f000001.
_NAME = re.compile(r"(\*\.)?([a-z0-9_-]{1,63}\.)*(?!0x)[a-z][a-z0-9_-]{0,62}")
# Anyone can have a name under these.
_REGISTRY = re.compile(r"[^.]+|(ac|co|com|edu|gov|ne|net|or|org)\.[a-z]{2}")
_FORM = "give a name, an address or *.DOMAIN, with :PORT unless that is 80 or 443"


class Host(NamedTuple):
    # An IPv6 address has no brackets here.
    name: str
    port: int | None

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return name if self.port is None else f"{name}:{self.port}"


def parse(text: str) -> Host:
    """Takes a URL too. Raises ValueError."""
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        name, port = _spelled((parts.hostname or "").removesuffix(".")), parts.port
    except ValueError:
        name = port = None
    if name is None or port == 0 or "@" in parts.netloc or not text.isprintable() or " " in text:
        raise ValueError(f"{text[:100]!r} is not a host; {_FORM}")
    return Host(name, port)


def pattern(text: str, holds_back: bool = False) -> str:
    """What may be allowed in one go. A pattern that holds hosts back may be as wide as it likes."""
    if text.partition(":")[0] == "*" and not holds_back:
        raise ValueError(f"{text} is too wide; name each host, or use *.DOMAIN")
    host = parse(text)
    if not holds_back and host.name.startswith("*.") and _REGISTRY.fullmatch(host.name[2:]):
        raise ValueError(f"{text} is too wide, since anyone can have a name there; name each host, or use *.DOMAIN")
    if not holds_back and host == (LOOPBACK, None):
        raise ValueError(f"{text} needs a port, as in {LOOPBACK}:5432")
    return str(host)


def address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        found = ipaddress.ip_address(name)
    except ValueError:
        return None
    return (found.version == 6 and found.ipv4_mapped) or found


def _spelled(name: str) -> str | None:
    if found := address(name):
        return LOOPBACK if found.is_unspecified or str(found) == "::1" else None if "%" in name else str(found)
    name = name.encode("idna").decode()
    return LOOPBACK if name == "localhost" else name if len(name) <= 253 and _NAME.fullmatch(name) else None
