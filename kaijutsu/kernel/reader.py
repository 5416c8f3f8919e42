"""Runs anyone's SQL under the reader login, on a connection that is used once and never commits."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, quote, unquote

import asyncpg
import msgspec
from msgspec import Raw, Struct

from kaijutsu.gate.query import READS_ONLY, Query
from kaijutsu.kernel.database import Database, connect, translated
from kaijutsu.types.errors import Code, Exit, KjError, Refusal, Unreachable
from kaijutsu.types.rows import Rows
from kaijutsu.types.text import one_line

MOST_BYTES = 32 * 1024 * 1024

# Lists what the reader may ask.
CATALOGUE = """select 'kj.' || relname as name, (
      select string_agg(attname, ', ' order by attnum) from pg_attribute where attrelid = c.oid and attnum > 0
    ) as columns
    from pg_class c where relnamespace = 'kj'::regnamespace and relkind = 'v'
    union all
    select format('kj.%s(%s)', proname, array_to_string(proargnames[:pronargs], ', ')), pg_get_function_result(oid)
    from pg_proc where pronamespace = 'kj'::regnamespace and has_function_privilege(oid, 'execute')
    order by 1"""

_HINTS: dict[str, str] = {
    Code.NO_PRIVILEGE: READS_ONLY,
    Code.NO_CHARACTER: "that function depends on who is asking, and the reader is no one; use its verb or `kj psql`",
}
# For a server that is too busy, or too far gone, to notice its own limit.
_GRACE_SECONDS = 2

_SETTINGS = """select session_user::text, set_config('statement_timeout', $1, true), set_config('kj.context', $2, true),
    set_config('search_path', 'kj', true), set_config('standard_conforming_strings', 'on', true),
    set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true)"""

# A read-only transaction may still sleep, take locks, signal, change settings and write to the WAL. Everything
# that can is volatile, so the catalogue is the list, whatever the version and the extensions.
_ACTING = """select proname::text from pg_proc
    where (proname = any ($1) or proname = any ($2) and pronargs > 0 and pronargs - pronargdefaults <= 1)
      and provolatile = 'v' and 'internal'::regtype <> all (proargtypes) and has_function_privilege(oid, 'execute')
      and not (pronamespace = 'pg_catalog'::regnamespace
        and proname ~ '^(random|clock_timestamp|gen_random_uuid|pg_[a-z_]+_size)$')"""

# The limits are applied in the server, so that no row, however large, is sent past them.
_LIMITED = """/* kj sql */
    select case when sum(octet_length(line)) over (rows unbounded preceding) <= {bytes} then line end
    from (select to_json(given.*)::text as line from (\n{query}\n) given {names} limit {rows}) lines"""


class TimedOut(KjError):
    exit = Exit.TIMED_OUT


class _Login(Struct, frozen=True):
    role: str
    password: str | None
    database: str
    # The role that the kernel itself arrived as.
    own_role: str


async def appoint(db: Database, role: str, password: str | None) -> None:
    await db.values("select kj.set_reader($1, $2)", role, password)


async def run(db: Database, query: Query, *, most_rows: int, seconds: float, context: str = "") -> Rows:
    try:
        async with asyncio.timeout(None) as limit, session(db, seconds, context) as connection:
            limit.reschedule(asyncio.get_running_loop().time() + seconds + _GRACE_SECONDS)
            if acting := await connection.fetchval(_ACTING, query.functions, query.fields):
                raise KjError(f"the function {acting} does more than read, so it is not allowed", READS_ONLY)
            return await _fetch(connection, query.text, most_rows)
    except TimeoutError:
        pass
    except Refusal as refusal:
        if refusal.code != Code.CANCELLED:
            hint = _HINTS.get(refusal.code, refusal.hint)
            # A message may quote a value of any size.
            message = one_line(refusal.message, 1000)
            raise Refusal(refusal.code, message, hint or "`kj sql` alone lists the views and columns") from refusal
    raise TimedOut(f"the query was stopped at its limit of {seconds:g} s", "narrow it, or raise --timeout")


@asynccontextmanager
async def session(
    db: Database, seconds: float, context: str = ""
) -> AsyncIterator["asyncpg.Connection[asyncpg.Record]"]:
    """All that holds even for a query that got past every check."""
    login = await _login(db)
    url = _url(db.url, login)
    try:
        connection = await connect(url)
    except Unreachable as error:
        raise KjError(
            f'the reader login "{login.role}" could not connect: {error.__cause__}',
            "try again when fewer queries are running"
            if isinstance(error.__cause__, asyncpg.TooManyConnectionsError)
            else f"let it in through pg_hba.conf and any pooler, or run `kj db reader {login.role} --password`",
        ) from error
    try:
        with translated(url):
            # With the kernel's own codecs, asyncpg cannot even describe a column that is a whole row.
            for name in ("uuid", "json", "jsonb"):
                await connection.reset_type_codec(name, schema="pg_catalog")
            await connection.execute("begin isolation level repeatable read, read only")
            user = await connection.fetchval(_SETTINGS, str(max(1, round(seconds * 1000))), context)
            if user != login.role:
                raise KjError(f'the reader login arrived as "{user}"', "have the pooler pass each role on as it is")
            yield connection
    finally:
        try:
            # Passes on a cancellation, where terminating would leave the query running.
            await connection.close(timeout=_GRACE_SECONDS)
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
            connection.terminate()


async def _login(db: Database) -> _Login:
    try:
        return await db.row(_Login, "select *, session_user::text as own_role from kj_worker.reader()")
    except Refusal as refusal:
        if refusal.code not in (Code.NO_PRIVILEGE, Code.NOT_A_SERVICE):
            raise
        raise KjError(
            "only the kernel's own Postgres role may use the reader login",
            "query as yourself with `kj psql`, or go through the API with KJ_URL and KJ_TOKEN",
        ) from refusal


def _url(url: str, login: _Login) -> str:
    """The same server, with nothing of the kernel's own login but the project that it names to a pooler.

    Supabase's pooler serves many projects, and is told which by the user ROLE.PROJECT or by options=reference=PROJECT.
    """
    address, _, query = url.partition("?")
    own, _, hosts = address.partition("://")[2].partition("/")[0].rpartition("@")
    given = dict(parse_qsl(query))
    user = unquote(own.partition(":")[0]) or given.get("user") or os.environ.get("PGUSER", "")
    project = user.removeprefix(login.own_role) if user.startswith(f"{login.own_role}.") else ""
    settings = [pair for pair in query.split("&") if pair and not re.match("(user|password|options)=", pair)]
    if reference := re.search(r"\breference=[\w-]+", given.get("options", "")):
        settings.append(f"options={quote(reference[0])}")
    parts = (login.role + project, login.password, login.database)
    role, password, database = (quote(part or "", safe="") for part in parts)
    return f"postgresql://{role}:{password}@{hosts}/{database}?{'&'.join(settings)}"


async def _fetch(connection: "asyncpg.Connection[asyncpg.Record]", query: str, most_rows: int) -> Rows:
    # Planned first on its own, which names its columns and shows that it is one whole statement.
    described = await connection.prepare(query)
    if described.get_parameters():
        raise KjError("the query has parameters", "write values in place of $1 and the rest")
    columns = _distinct([attribute.name for attribute in described.get_attributes()])
    names = f"({', '.join(f'c{n}' for n in range(len(columns)))})" if columns else ""
    found = await connection.fetch(_LIMITED.format(bytes=MOST_BYTES, query=query, names=names, rows=most_rows + 1))
    lines = [line for [line] in found[:most_rows] if line is not None]
    cells = msgspec.json.Decoder(dict[str, Raw])
    try:
        rows = [dict(zip(columns, cells.decode(line).values(), strict=True)) for line in lines]
    except (msgspec.DecodeError, RecursionError) as error:
        raise KjError(f"a json value in the result cannot be read: {error}", "cast it to text") from error
    if len(rows) < min(len(found), most_rows):
        return Rows(columns, rows, "bytes")
    return Rows(columns, rows, "rows" if len(found) > most_rows else None)


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        free, count = name, 1
        while free in taken:
            count += 1
            free = f"{name}_{count}"
        taken[free] = None
    return list(taken)
