"""Opens one connection, to whatever a URL names: a server, the primary among several, or a pooler."""

import asyncio
import re
import socket
from contextlib import suppress
from typing import Any

import asyncpg

_SECONDS = 10
_SECONDS_FOR_ONE_OF_SEVERAL = 4
# libpq reads these itself. asyncpg would send them to the server, which refuses them.
_LIBPQ_ONLY = re.compile(r"(connect_timeout|keepalives\w*|tcp_user_timeout|gssencmode|channel_binding)=")
_URL = re.compile(r"(postgres(?:ql)?://(?:[^@/?]*@)?)([^/?]*)([^?]*)\??(.*)", re.DOTALL)
# A machine that loses its power closes nothing. These end its connections in 20 seconds instead of hours.
_TCP_OPTIONS = {"TCP_KEEPIDLE": 5, "TCP_KEEPALIVE": 5, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 20_000}
# A pooler makes up the process id that it greets a client with. With no parameter, this is sent unprepared.
_IS_SAME_PROCESS = "select where pg_backend_pid() = '{}'"

_last_answered: dict[str, str] = {}
_pooled: set[str] = set()


class _Connection(asyncpg.Connection):
    def __init__(self, protocol: Any, transport: asyncio.Transport, *others: Any) -> None:
        super().__init__(protocol, transport, *others)
        line = transport.get_extra_info("socket")
        if line.family != socket.AF_UNIX:
            line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in _TCP_OPTIONS.items():
                if hasattr(socket, name):
                    line.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    async def close(self, *, timeout: float | None = None) -> None:
        """A server that has already hung up needs no goodbye, and what it committed stands."""
        with suppress(ConnectionError):
            await super().close(timeout=timeout)


def is_pooled(url: str) -> bool:
    """Whether the last connection made to this URL reached a pooler."""
    return _last_answered.get(url) in _pooled


async def dial(url: str) -> "asyncpg.Connection[asyncpg.Record]":
    """Each host gets its own time limit, since one that is switched off never refuses. Raises ValueError for no URL."""
    *firsts, last = sorted(one_for_each_host(url), key=lambda each: each != _last_answered.get(url))
    for each in firsts:
        try:
            return await _open(url, each, _SECONDS_FOR_ONE_OF_SEVERAL)
        except (
            OSError,
            asyncpg.InternalClientError,
            asyncpg.OperatorInterventionError,
            asyncpg.PostgresConnectionError,
        ):
            continue
    return await _open(url, last, _SECONDS_FOR_ONE_OF_SEVERAL if firsts else _SECONDS)


def one_for_each_host(url: str) -> list[str]:
    """Of several hosts only the primary will do, unless the URL says otherwise."""
    if (parts := _URL.fullmatch(url)) is None:
        raise ValueError
    start, hosts, database, query = parts.groups()
    settings = dict(pair.split("=", 1) for pair in query.split("&") if pair and not _LIBPQ_ONLY.match(pair))
    listed = (hosts or settings.get("host", "")).replace("%2C", ",").split(",")
    ports = settings.get("port", "").replace("%2C", ",").split(",")
    if len(listed) > 1:
        settings.setdefault("target_session_attrs", "primary")
    urls = []
    for host, port in zip(listed, ports * len(listed) if len(ports) == 1 else ports, strict=True):
        own = settings | {"host": "" if hosts else host, "port": port}
        written = "&".join(f"{name}={value}" for name, value in own.items() if value)
        urls.append(f"{start}{hosts and host}{database}?{written}")
    return urls


async def _open(url: str, one: str, seconds: float) -> "asyncpg.Connection[asyncpg.Record]":
    """Behind a pooler the next transaction may reach another session, so no statement is kept prepared there."""
    async with asyncio.timeout(seconds):
        was_pooled = one in _pooled
        connection = await asyncpg.connect(
            one, connection_class=_Connection, statement_cache_size=0 if was_pooled else 100
        )
        try:
            same = await connection.execute(_IS_SAME_PROCESS.format(connection.get_server_pid()))
        except BaseException:
            connection.terminate()
            raise
    if same == "SELECT 0" and not was_pooled:
        _pooled.add(one)
        await connection.close()
        return await _open(url, one, seconds)
    _last_answered[url] = one
    return connection
