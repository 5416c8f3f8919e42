"""What a context made, and the files that were promoted."""

from collections.abc import Sequence

from kaijutsu.kernel.database import Database
from kaijutsu.types.artefacts import Artefact, Command, File, Input, InputVersion, LastChange, Measuring, WritingTime


async def last_changes(db: Database, context: str, only_name: str | None) -> list[LastChange]:
    return await db.rows(LastChange, "select * from kj.made_files($1, $2)", context, only_name)


async def writing_times(db: Database, context: str) -> list[WritingTime]:
    return await db.rows(WritingTime, "select * from kj.writing_times($1)", context)


async def command_of(db: Database, ask: str | None) -> Command | None:
    return next(iter(await db.rows(Command, "select * from kj.command_of($1)", ask)), None)


async def input_versions(db: Database, ask: str | None, paths: Sequence[str]) -> list[InputVersion]:
    return await db.rows(InputVersion, "select * from kj.input_versions($1, $2)", ask, list(paths))


async def measurings_after(db: Database, ask: str | None) -> list[Measuring]:
    return await db.rows(Measuring, "select * from kj.measurings_after($1)", ask)


async def require_name(db: Database, name: str) -> None:
    await db.values("select kj.require_artefact_name($1)", name)


async def promote(
    db: Database,
    context: str,
    name: str,
    file: File,
    parts: Sequence[str],
    ask: str | None,
    inputs: Sequence[Input],
    scored_by: Sequence[int],
) -> Artefact:
    sql = "select * from kj.promote_artefact($1, $2, $3, $4, $5, $6, $7)"
    return await db.row(Artefact, sql, context, name, file, list(parts), ask, tuple(inputs), list(scored_by))


async def find(db: Database, name: str, version: int | None) -> Artefact:
    return await db.row(Artefact, "select * from kj.artefact($1, $2)", name, version)


async def versions(db: Database, name: str | None) -> list[Artefact]:
    sql = "select * from kj.artefacts where $1::text is null or name = $1 order by name, version desc"
    return await db.rows(Artefact, sql, name)


async def promoted_from(db: Database, contexts: Sequence[str]) -> list[Artefact]:
    sql = "select * from kj.artefacts where context_id = any ($1::uuid[]) order by name, version"
    return await db.rows(Artefact, sql, list(contexts))


async def remove(db: Database, name: str, version: int) -> Artefact:
    return await db.row(Artefact, "select * from kj.remove_artefact($1, $2)", name, version)
