"""Connections to the kernel, and the one place where Postgres errors become ours."""

import asyncio
import copy
import random
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, contextmanager, nullcontext
from typing import Any, Self, TypeVar
from urllib.parse import unquote

import asyncpg
import msgspec

from kaijutsu.kernel import telemetry
from kaijutsu.kernel.dialling import dial
from kaijutsu.types.errors import Code, KjError, Refusal, Unreachable
from kaijutsu.types.text import storable
from kaijutsu.types.work import Setting

T = TypeVar("T")

# SQLSTATE classes: connection, left idle, authorisation, unknown database, shutdown.
_UNREACHABLE = ("08", "25P03", "28", "3D", "57P")
_TOO_MANY_CONNECTIONS = "53300"
_MISSING_FILE = "58P01"
# How long a statement waits for the database to have a connection free.
_CROWDED_SECONDS = 8
# A process that freezes or vanishes inside a transaction keeps its locks no longer than this.
_IDLE_IN_TRANSACTION = "10s"
# The same, where it holds a lock on purpose while it works outside the database.
_LONGEST_HOLD = "5min"
# How long a visitor's statement may hold a connection while it waits for a lock, and how long it then stands aside.
_VISITORS_LOCK_TIMEOUT = "50ms"
_STAND_ASIDE_SECONDS = 0.25

MAKE_ROOM = (
    "end some of its clients, or raise max_connections (or the role's or database's connection limit) and restart "
    "Postgres; clients that use KJ_URL share the API's connections"
)
_REINSTALL = (
    "Postgres is missing one of its files; if ~/.cache/kaijutsu was deleted, `kj up` installs it again, and on a "
    "server of your own, reinstall its packages"
)


class Crowded(Unreachable):
    """The database is up, and has no connection to spare. Nothing was sent."""


def without_password(url: str) -> str:
    return re.sub(r"(password=)[^&\s]*", r"\1***", re.sub(r"(://[^:/@]*:).*@", r"\1***@", url))


def for_libpq(url: str) -> tuple[str, dict[str, str]]:
    """A URL fit for a command line, which anyone on the machine can read, and the variable that has its password."""
    variables = {}
    if match := re.fullmatch(r"(\w+://[^:/@]*):([^@/]*)(@.*)", url):
        url, variables["PGPASSWORD"] = match[1] + match[3], unquote(match[2])
    if match := re.fullmatch(r"(.*[?&])password=([^&]*)&?(.*)", url):
        url, variables["PGPASSWORD"] = (match[1] + match[3]).rstrip("?&"), unquote(match[2])
    return url, variables


@contextmanager
def translated(url: str) -> Iterator[None]:
    try:
        yield
    except asyncpg.PostgresError as error:
        if (error.sqlstate or "").startswith(_UNREACHABLE):
            raise _unreachable(url, error) from error
        if error.sqlstate == _TOO_MANY_CONNECTIONS:
            message = f"the database at {without_password(url)} has no connection free: {error}"
            raise Crowded(message, MAKE_ROOM) from error
        hint = error.hint or (_REINSTALL if error.sqlstate == _MISSING_FILE else None)
        raise Refusal(error.sqlstate or "", error.message or str(error), hint) from error
    except (OSError, asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
        raise _unreachable(url, error) from error


def _unreachable(url: str, error: Exception) -> Unreachable:
    cause = getattr(error, "strerror", None) or str(error) or "no answer"
    return Unreachable(
        f"cannot reach the database at {without_password(url)}: {cause}",
        "start it with `kj up`; if KJ_DATABASE_URL is set, check it, or unset it to use the embedded Postgres",
    )


async def connect(url: str) -> "asyncpg.Connection[asyncpg.Record]":
    with translated(url):
        try:
            connection = await dial(url)
        except (ValueError, IndexError, OverflowError):
            raise KjError(
                "KJ_DATABASE_URL is not a Postgres URL",
                "write it like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded",
            ) from None
        await connection.set_type_codec("uuid", schema="pg_catalog", encoder=str, decoder=str)
        for name in ("json", "jsonb"):
            await connection.set_type_codec(name, schema="pg_catalog", encoder=_json, decoder=msgspec.json.decode)
    return connection


async def _connect_when_free(url: str) -> "asyncpg.Connection[asyncpg.Record]":
    """Clients that start together may take every connection for a moment, before those that wait let go."""
    deadline = time.monotonic() + _CROWDED_SECONDS
    while True:
        try:
            return await connect(url)
        except Crowded:
            if time.monotonic() >= deadline:
                raise
        await asyncio.sleep(random.uniform(0, 4 * _STAND_ASIDE_SECONDS))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _storable(argument: object) -> object:
    if isinstance(argument, list):
        return [_storable(item) for item in argument]
    return storable(argument) if isinstance(argument, str) else argument


async def _keep_as_is(_connection: object) -> None:
    """Nothing here changes session state, so a released connection needs no round trip to reset it."""


class _NotTheDatabases(Exception):
    """Carries a file's OSError out of a transaction, past `translated`."""


class Database:
    def __init__(self, url: str, size: int = 2, acting: Setting | str | None = None) -> None:
        """With `acting`, a service makes every statement as a context's performer, or as a token's character."""
        self.url = url
        self._acting = acting
        self._lock_timeout: str | None = None
        self._lock_seconds = 0.0
        self._joined: asyncpg.pool.PoolConnectionProxy[asyncpg.Record] | None = None
        # While this is set, no connection is kept between statements.
        self.crowded = asyncio.Event()
        # Taken around a statement whose cost its input sets, so that such statements never fill the pool.
        self.costly = asyncio.Semaphore(max(1, size // 3))
        self._pool = asyncpg.create_pool(
            min_size=0, max_size=size, connect=lambda *_, **__: _connect_when_free(url), reset=_keep_as_is
        )

    async def __aenter__(self) -> Self:
        await self._pool
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await asyncio.wait_for(self._pool.close(), 2)
        except TimeoutError:
            self._pool.terminate()

    def with_token(self, token: str, lock_seconds: float) -> Self:
        """The same pool, for a visitor. Others need the connections, so it waits for a lock mostly without one."""
        visiting = copy.copy(self)
        visiting._acting, visiting._lock_timeout, visiting._lock_seconds = token, _VISITORS_LOCK_TIMEOUT, lock_seconds
        return visiting

    def connection(self) -> AbstractAsyncContextManager["asyncpg.pool.PoolConnectionProxy[asyncpg.Record]"]:
        """Where this acts as someone, it is one transaction as them: no way in leaves that identity behind."""
        return self.acting(self._acting) if self._acting and self._joined is None else self._acquired()

    @asynccontextmanager
    async def _acquired(self) -> AsyncIterator["asyncpg.pool.PoolConnectionProxy[asyncpg.Record]"]:
        with translated(self.url):
            async with self._pool.acquire() if self._joined is None else nullcontext(self._joined) as connection:
                yield connection
                if self.crowded.is_set() and self._joined is None:
                    await connection.close()

    @asynccontextmanager
    async def acting(self, who: Setting | str) -> AsyncIterator["asyncpg.pool.PoolConnectionProxy[asyncpg.Record]"]:
        """One transaction as someone else."""
        async with self._acquired() as connection, connection.transaction():
            if isinstance(who, str):
                sql = """select set_config('idle_in_transaction_session_timeout', $1, true),
                    set_config('lock_timeout', coalesce($2, current_setting('lock_timeout')), true),
                    kj_worker.act_with_token($3)"""
                await connection.execute(sql, _IDLE_IN_TRANSACTION, self._lock_timeout, storable(who))
            else:
                sql = "select set_config('idle_in_transaction_session_timeout', $1, true), kj_worker.act_as($2, $3, $4)"
                await connection.execute(sql, _IDLE_IN_TRANSACTION, who.performer_id, who.id, who.requester)
            if trace := telemetry.traceparent():
                await connection.execute("select set_config('kj.traceparent', $1, true)", trace)
            yield connection

    async def rows(self, row_type: type[T], sql: str, *arguments: object) -> list[T]:
        return [msgspec.convert(dict(record), row_type) for record in await self._fetch(sql, arguments)]

    async def plain_rows(self, row_type: type[T], sql: str, *arguments: object) -> list[T]:
        """Faster than `rows`, where the columns are the struct's fields in order and need no converting."""
        return [row_type(*record) for record in await self._fetch(sql, arguments)]

    async def row(self, row_type: type[T], sql: str, *arguments: object) -> T:
        [only] = await self.rows(row_type, sql, *arguments)
        return only

    async def values(self, sql: str, *arguments: object) -> list[Any]:
        return [record[0] for record in await self._fetch(sql, arguments)]

    async def value(self, value_type: type[T], sql: str, *arguments: object) -> T:
        [only] = await self.values(sql, *arguments)
        return msgspec.convert(only, value_type)

    @asynccontextmanager
    async def holding(self, row_type: type[T], sql: str, *arguments: object) -> AsyncIterator[T]:
        """The row of a statement whose locks are kept until this is left."""

        async def take() -> tuple[AsyncExitStack, T]:
            async with AsyncExitStack() as stack:
                connection = await stack.enter_async_context(self.connection())
                await stack.enter_async_context(connection.transaction())
                limit = "select set_config('idle_in_transaction_session_timeout', $1, true)"
                await connection.execute(limit, _LONGEST_HOLD)
                [record] = await connection.fetch(sql, *map(_storable, arguments))
                row = msgspec.convert(dict(record), row_type)
                return stack.pop_all(), row

        held, row = await self._patiently(take)
        try:
            yield row
        finally:
            # Not `async with`, or a file's OSError would be told as the database's.
            await held.aclose()

    async def atomically(self, work: Callable[[Self], Awaitable[T]], *, is_slow: bool = False) -> T:
        """Every statement that `work` makes on the database that it is given commits, or none does.

        A visitor's work starts again after waiting for a lock. `is_slow` is for work that also changes files.
        """

        async def attempt() -> T:
            async with self.connection() as connection, connection.transaction():
                limit = "select set_config('idle_in_transaction_session_timeout', $1, true)"
                await connection.execute(limit, _LONGEST_HOLD if is_slow else _IDLE_IN_TRANSACTION)
                joined = copy.copy(self)
                joined._joined, joined._lock_seconds = connection, 0.0
                try:
                    return await work(joined)
                except OSError as error:
                    raise _NotTheDatabases(error) from error

        try:
            return await self._patiently(attempt)
        except _NotTheDatabases as carried:
            raise carried.args[0] from None

    async def _fetch(self, sql: str, arguments: tuple[object, ...]) -> list[asyncpg.Record]:
        async def fetch() -> list[asyncpg.Record]:
            async with self.connection() as connection:
                return await connection.fetch(sql, *map(_storable, arguments))

        return await self._patiently(fetch)

    async def _patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        deadline = time.monotonic() + self._lock_seconds
        while True:
            try:
                return await attempt()
            except Refusal as refusal:
                if refusal.code != Code.LOCK_TIMEOUT or time.monotonic() >= deadline:
                    raise
            await asyncio.sleep(random.uniform(0, 2 * _STAND_ASIDE_SECONDS))
