"""Decides whether a confined command may reach a host, connects it, and records that."""

import asyncio
import re
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from kaijutsu.cluster import control
from kaijutsu.cluster.home import PORT, Home
from kaijutsu.gate import hosts
from kaijutsu.gate.hosts import Host
from kaijutsu.host.planner import load_policy
from kaijutsu.kernel import sandboxes
from kaijutsu.kernel.database import Database
from kaijutsu.sandbox import upstream
from kaijutsu.sandbox.relay import Traffic
from kaijutsu.types.errors import KjError

_CONNECT_SECONDS = 30
_MOST_TOLD = 10
_WEB_PORTS = (80, 443)


class NotReached(Exception):
    def __init__(self, outcome: str, reason: str, missing: str | None = None) -> None:
        """`missing` is what `hosts` would have to name for it to be allowed."""
        super().__init__(reason)
        self.outcome, self.missing = outcome, missing


class Reached(NamedTuple):
    socket: socket.socket
    traffic: Traffic
    # Set if the socket leads to the user's HTTP proxy, which is yet to be asked for the page.
    proxy: upstream.Proxy | None


class Destinations:
    """Those of one command."""

    def __init__(self, home: Home, db: Database, ask: str) -> None:
        self._home, self._db, self._ask = home, db, ask
        # Each with whether the command named it itself, rather than a host that leads to it.
        self._missing: dict[str, bool] = {}
        self._told: dict[str, None] = {}

    @asynccontextmanager
    async def reach(self, host: Host, is_plain_http: bool = False) -> AsyncIterator[Reached]:
        """Raises NotReached."""
        record = (self._db, self._ask, host.name, host.port or 0)
        try:
            rule = await self._require_allowed(host, host)
            async with asyncio.timeout(_CONNECT_SECONDS):
                far, address, proxy = await self._connect(host, is_plain_http)
        except (OSError, KjError, NotReached) as error:
            refusal = error if isinstance(error, NotReached) else NotReached("failed", str(error) or "it timed out")
            self._note(host, refusal)
            await asyncio.shield(sandboxes.open_connection(*record, None, refusal.outcome, str(refusal)))
            raise refusal from None
        with far:
            connection, traffic = await sandboxes.open_connection(*record, address, "connected", rule), Traffic()
            try:
                yield Reached(far, traffic, proxy)
            finally:
                await asyncio.shield(sandboxes.close_connection(self._db, connection, traffic.sent, traffic.received))

    def tell(self, note: str) -> None:
        self._told[note] = None

    def notes(self, named: list[str]) -> list[str]:
        """`named` is the `hosts` that the command was given."""
        notes = list(self._told)[:_MOST_TOLD]
        if missing := list(self._missing)[:_MOST_TOLD]:
            listed = ", ".join(f'"{host}"' for host in dict.fromkeys([*named, *missing]))
            untold = ", ".join(host for host in missing if self._missing[host])
            blocked = f"The sandbox blocked {untold}. " if untold else ""
            notes.append(f"{blocked}To ask for that, call again with hosts: [{listed}]")
        if left_out := max(0, len(self._told) - _MOST_TOLD) + max(0, len(self._missing) - _MOST_TOLD):
            notes.append(f"{left_out} more are in the view kj.connections")
        return notes

    def _note(self, host: Host, refusal: NotReached) -> None:
        if refusal.missing:
            self._missing[refusal.missing] = refusal.missing == _short(host)
        if refusal.missing != _short(host):
            verb = "blocked" if refusal.outcome == "blocked" else "could not reach"
            self.tell(f"The sandbox {verb} {_short(host)}: {refusal}")

    async def _require_allowed(self, host: Host, asked: Host) -> str:
        judged = await sandboxes.judge(self._db, self._ask, str(host), load_policy(self._home))
        if judged.verdict == "deny":
            raise NotReached("blocked", f"it is denied by {judged.rule}")
        if judged.verdict != "allow":
            reason = "nobody has allowed it" if host == asked else f"it leads to the private address {host.name}"
            raise NotReached("blocked", reason, _short(host))
        return judged.rule

    async def _connect(
        self, host: Host, is_plain_http: bool
    ) -> tuple[socket.socket, str | None, upstream.Proxy | None]:
        proxy = upstream.proxy_for(host, is_plain_http)
        try:
            addresses = await _resolve(host)
        except OSError as error:
            # Behind a proxy, this machine may have no way to look names up.
            if proxy is None:
                raise NotReached("failed", f"its name could not be looked up ({error.strerror})") from error
            addresses = []
        usable = await self._usable(host, addresses)
        if proxy and is_plain_http and proxy.scheme == "http":
            return (await _connect_to_any(await _resolve(proxy.host), proxy.host.port))[0], None, proxy
        if proxy:
            return await proxy.tunnel_to(host), None, None
        # To the very address that was checked, since a second look-up could give another.
        return *await _connect_to_any(usable, host.port), None

    async def _usable(self, host: Host, addresses: list[str]) -> list[str]:
        usable, refusals = [], []
        for address in addresses:
            try:
                if await self._is_kernels(Host(address, host.port)):
                    raise NotReached("blocked", "that is the kernel's own port, which no sandbox reaches")
                if address != host.name and not _is_public(address):
                    await self._require_allowed(Host(address, host.port), host)
                usable.append(address)
            except NotReached as refusal:
                refusals.append(refusal)
        if refusals and not usable:
            raise refusals[0]
        return usable

    async def _is_kernels(self, host: Host) -> bool:
        ports = {await sandboxes.postgres_port(self._db)}
        for server in _servers_in(self._home.database_url):
            with suppress(OSError):
                if host.port in (server.port, *ports) and host.name in await _resolve(server):
                    return True
            ports.add(server.port)
        if not _is_this_machine(host.name):
            return False
        supervision = await control.greet(self._home)
        if supervision is None and control.supervisor_pid(self._home):
            raise NotReached("failed", "the kernel did not say which ports are its own")
        return host.port in ports or (supervision is not None and host.port == supervision.settings.port)


def _short(host: Host) -> str:
    return str(host._replace(port=None) if host.port in _WEB_PORTS and host.name != hosts.LOOPBACK else host)


def _servers_in(url: str) -> list[Host]:
    """The TCP servers that a database's URL names."""
    parts = urlsplit(url)
    query = dict(re.findall(r"(?:^|&)(host|port)=([^&]*)", parts.query))
    servers = []
    for named in unquote(parts.netloc.rpartition("@")[2] or query.get("host", "")).split(","):
        with suppress(ValueError):
            server = hosts.parse(named)
            servers.append(server._replace(port=server.port or int(query.get("port", PORT))))
    return servers


def _is_public(name: str) -> bool:
    address = hosts.address(name)
    return address is not None and address.is_global and not address.is_multicast and not _is_this_machine(name)


def _is_this_machine(address: str) -> bool:
    with suppress(OSError), socket.socket(_family(address), socket.SOCK_DGRAM) as probe:
        probe.bind((address, 0))
        return True
    return False


def _family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


async def _resolve(host: Host) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host.name, host.port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(hosts.parse(str(Host(str(entry[4][0]).partition("%")[0], None))).name for entry in found))


async def _connect_to_any(addresses: list[str], port: int | None) -> tuple[socket.socket, str]:
    for address in addresses:
        far = socket.socket(_family(address))
        far.setblocking(False)
        try:
            # An address that drops packets must leave time for the others.
            async with asyncio.timeout(None if address == addresses[-1] else 5):
                await asyncio.get_running_loop().sock_connect(far, (address, port))
            return far, address
        except BaseException as error:
            far.close()
            if address == addresses[-1] or not isinstance(error, OSError):
                raise
    raise NotReached("failed", "its name has no address")
