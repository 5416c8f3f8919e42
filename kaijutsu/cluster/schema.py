"""Installs this release's schema in one transaction: dbmate's migrations, then the functions as a set."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import asyncpg
from msgspec import Struct

from kaijutsu.kernel import release
from kaijutsu.kernel.database import Database, without_password
from kaijutsu.types.errors import Code, KjError, Refusal
from kaijutsu.types.records import Release

OLDEST_POSTGRES = 15

_INSTALL = release.SHIPPED / "db" / "install"
_HEADER = re.compile(r"create or replace (function|view) ([a-z_]+\.[a-z_]+)")


class Migrated(Struct, frozen=True):
    migrations: list[str]
    functions_reloaded: bool


class _Definition(Struct, frozen=True):
    name: str
    is_view: bool
    create: str
    comment: str


async def migrate(db: Database) -> Migrated:
    try:
        async with db.connection() as connection, connection.transaction(isolation="read_committed"):
            return await _migrate(connection)
    except Refusal as refusal:
        hints: dict[str, str] = {
            Code.NO_PRIVILEGE: "connect as the database's owner, or a role that may create in it and in schema public",
            Code.HAS_DEPENDENTS: "drop your own object that depends on it, migrate, and create that again",
        }
        raise KjError(
            f"could not migrate {without_password(db.url)}, so nothing was changed: {refusal.message}",
            hints.get(refusal.code, refusal.hint or "use a database in which schemas kj and kernel are Kaijutsu's"),
        ) from refusal


async def _migrate(connection: "asyncpg.pool.PoolConnectionProxy[asyncpg.Record]") -> Migrated:
    if (major := connection.get_server_version().major) < OLDEST_POSTGRES:
        raise KjError(f"this is Postgres {major}", f"use Postgres {OLDEST_POSTGRES} or newer")
    if (encoding := await connection.fetchval("show server_encoding")) != "UTF8":
        raise KjError(f"this database's encoding is {encoding}", "use one created with encoding 'UTF8'")

    await connection.execute((_INSTALL / "begin.sql").read_text())
    installed = None
    if await connection.fetchval("select to_regclass('kj.release') is not null"):
        [row] = await connection.fetch("select version, migration, digest from kj.release")
        installed = Release(*row)
        release.refuse_newer(installed)

    applied = {row[0] for row in await connection.fetch("select version from schema_migrations")}
    pending = {version: path for version, path in release.migrations().items() if version not in applied}
    if not pending and installed == release.ours():
        return Migrated([], functions_reloaded=False)

    for path in pending.values():
        await connection.execute(path.read_text().partition("-- migrate:down")[0])
    definitions = _in_dependency_order([_read(path) for path in release.function_files()])
    await connection.execute((_INSTALL / "before_functions.sql").read_text())
    await connection.execute("\n".join(definition.create for definition in definitions))
    ours = release.ours()
    await connection.execute(
        "select kernel.finish_install($1, $2, $3, $4, $5)",
        *(ours.version, ours.migration, ours.digest, list(pending), [d.name for d in definitions if d.is_view]),
    )
    # A comment names no arguments, so it is unambiguous only once older signatures are gone.
    await connection.execute("\n".join(definition.comment for definition in definitions))
    return Migrated([path.stem for path in pending.values()], functions_reloaded=True)


def _read(path: Path) -> _Definition:
    create, marker, comment = path.read_text().rpartition("\ncomment on ")
    header = _HEADER.match(create)
    if header is None:
        raise KjError(f"{path} is not a function file", "begin with `create or replace` and end with `comment on`")
    return _Definition(header[2], header[1] == "view", create, marker + comment)


def _in_dependency_order(definitions: list[_Definition]) -> list[_Definition]:
    """Bodies are not checked as they load, so only a view's query and a function's signature need anything."""
    named = {definition.name: definition for definition in definitions}
    needs = {
        name: sorted(set(re.findall(r"\w+\.\w+", definition.create.partition("$$")[0])) & named.keys() - {name})
        for name, definition in named.items()
    }
    return [named[name] for name in TopologicalSorter(needs).static_order()]
