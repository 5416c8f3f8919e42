"""Measuring the database, and deleting from it."""

from datetime import datetime

from kaijutsu.kernel.database import Database, translated
from kaijutsu.types.errors import Code, Refusal
from kaijutsu.types.space import ContextSize, Deletion, KindSize, Shrunk, Size

# Every table is at least a few pages, and rewriting those gains nothing.
_WORTH_REWRITING_BYTES = 128 * 1024


async def delete_context(db: Database, ref: str, subtree: bool, dry_run: bool) -> Deletion:
    return await db.row(Deletion, "select * from kj.delete_context($1, $2, $3)", ref, subtree, dry_run)


async def prune(db: Database, archived_before: datetime, dry_run: bool) -> Deletion:
    return await db.row(Deletion, "select * from kj.prune_contexts($1, $2)", archived_before, dry_run)


async def size(db: Database, most_contexts: int) -> Size:
    kinds = await db.rows(KindSize, "select * from kj.size_by_kind()")
    largest = await db.rows(ContextSize, "select * from kj.largest_contexts($1)", most_contexts)
    return Size(sum(kind.bytes for kind in kinds), kinds, largest)


async def may_shrink(db: Database) -> bool:
    """Postgres passes over another's tables with only a warning."""
    return await db.value(bool, "select pg_has_role(nspowner, 'usage') from pg_namespace where nspname = 'kernel'")


async def shrink(db: Database) -> Shrunk:
    """One table at a time, smallest first, so that each frees room for the copy of the next."""
    total, busy = "select pg_database_size(current_database())", []
    before = await db.value(int, total)
    sql = "select format('kernel.%I', name) from kj.table_sizes() where bytes > $1 order by bytes"
    tables = await db.values(sql, _WORTH_REWRITING_BYTES)
    async with db.connection() as connection:
        # Everyone else queues behind this wait, and it must end before one of them is taken for a deadlock's victim.
        await connection.execute("set lock_timeout = '500ms'")
        try:
            for table in tables:
                try:
                    with translated(db.url):
                        await connection.execute(f"vacuum (full, analyze) {table}")
                except Refusal as refusal:
                    if refusal.code != Code.LOCK_TIMEOUT:
                        raise
                    busy.append(table)
        finally:
            if not connection.is_closed():
                await connection.execute("reset lock_timeout")
    return Shrunk(before, await db.value(int, total), busy)
