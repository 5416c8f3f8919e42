import csv
import getpass
import io
import re
import sys
from typing import Annotated, Literal

import msgspec
from msgspec import Raw, Struct

from kaijutsu.types.calls import Display, Table, Verbatim
from kaijutsu.types.errors import UsageError
from kaijutsu.types.rows import Rows
from kaijutsu.types.text import storable
from kaijutsu.verbs import costly
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb

# What a spreadsheet would evaluate: at the start of a cell, or after a character at which some locales split cells.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[^\S\t\r\n]*+\"*+[=+\-@\uff1d\uff0b\uff0d\uff20])")


class _CsvRows(Rows, frozen=True):
    pass


def _plain(cell: Raw, null: str) -> str:
    text = bytes(cell).decode()
    return null if text == "null" else msgspec.json.decode(cell, type=str) if text[0] == '"' else text


def _inert(text: str) -> str:
    return _FORMULA.sub(r"\1'", text)


def _csv_cell(cell: Raw) -> str:
    # A negative number stays a number.
    return _plain(cell, "") if bytes(cell)[:1] == b"-" else _inert(_plain(cell, ""))


def _show(result: Rows) -> Display:
    if not isinstance(result, _CsvRows):
        return Table(result.columns, [[_plain(cell, "-") for cell in row.values()] for row in result.rows], "No rows.")
    text = io.StringIO()
    csv.writer(text).writerows([map(_inert, result.columns), *(map(_csv_cell, row.values()) for row in result.rows)])
    return Verbatim(text.getvalue())


@verb("sql", Effect.READ, show=_show)
async def sql(
    caller: Caller,
    query: Annotated[str | None, Arg('one select; "-" reads standard input', "QUERY", reads_input=True)] = None,
    *,
    dialect: Annotated[Literal["postgres", "sqlite", "mysql", "duckdb"], Arg("what it is written in")] = "postgres",
    as_csv: Annotated[bool, Arg("print CSV, in which no cell is a formula", flag="--csv")] = False,
    limit: Annotated[int, Arg("return at most this many rows", "N", least=1, most=1_000_000)] = 1000,
    timeout: Annotated[float, Arg("stop the query after this long", "SECONDS", least=0.01, most=300)] = 10,
) -> Rows:
    """Ask about cost, approvals or history in read-only SQL. With no query, list what can be asked.

    It sees the views and the reading functions of schema kj, and "." is your context. For example:

      kj sql "select context, author, content from history where content ilike '%retry%'"
      kj sql "select source, state, decided_by from asks order by created_at desc limit 5"
      kj sql "select kind, count(*) from blocks('.') group by 1"
    """
    # The parser is slow to import, and every `kj --help` and `kj db` loads this module.
    from kaijutsu.gate.query import read_query
    from kaijutsu.kernel import reader

    if as_csv and caller.wants_json:
        raise UsageError("--csv and --json are two formats", "give one of them")
    written = (reader.CATALOGUE, "postgres") if query is None else (storable(query), dialect)
    checked = await costly.run(caller, "reading the query", read_query, *written)
    here = storable(caller.environ.get("KJ_CONTEXT", ""))
    found = await reader.run(await caller.db(), checked, most_rows=limit, seconds=timeout, context=here)
    if found.truncated == "rows":
        caller.notify(f"There are more than these {limit} rows. Narrow the query, or raise --limit.")
    elif found.truncated:
        caller.notify(f"The result stops at {reader.MOST_BYTES >> 20} MiB. Ask for less, such as left(content, 200).")
    return _CsvRows(found.columns, found.rows, found.truncated) if as_csv else found


class Reader(Struct, frozen=True):
    role: str


@verb("db reader", Effect.WRITE, side=Side.CALLER, show=lambda login: f"`kj sql` logs in as {login.role}")
async def set_reader(
    caller: Caller,
    role: Annotated[str, Arg("a Postgres login with no other rights")],
    *,
    password: Annotated[bool, Arg("read its password from standard input")] = False,
) -> Reader:
    """Name the login that `kj sql` runs under, where the kernel may not create one itself."""
    from kaijutsu.kernel import reader

    db = await caller.db()
    await reader.appoint(db, role, _read_password(caller) if password else None)
    async with reader.session(db, seconds=10):
        return Reader(role)


def _read_password(caller: Caller) -> str:
    return getpass.getpass() if sys.stdin.isatty() else caller.read_input().rstrip("\r\n")
