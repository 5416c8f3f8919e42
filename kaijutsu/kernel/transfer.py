"""Whole exports, out of one kernel and into another, a few records in memory at a time."""

from collections.abc import AsyncGenerator, Iterable

import msgspec

from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Ask, Context
from kaijutsu.types.transcripts import Arrived

# A record may be a block's whole text.
_FETCHED = 20


async def records(db: Database, context: str, subtree: bool) -> AsyncGenerator[str]:
    async with db.connection() as connection, connection.transaction():
        # Whoever reads it may be slow, and it keeps no writer waiting.
        await connection.execute("select set_config('idle_in_transaction_session_timeout', '0', true)")
        sql = "select record::text from kj.export_whole($1, $2) record"
        async for row in connection.cursor(sql, context, subtree, prefetch=_FETCHED):
            yield row[0]


async def take_in(db: Database, batches: Iterable[list[str]]) -> list[Arrived]:
    """If reading the batches raises, or the kernel refuses any part, nothing has changed."""

    async def work(joined: Database) -> list[Arrived]:
        for batch in batches:
            await joined.values("select kj.stage_import($1::text[]::jsonb[])", batch)
        arrived = await joined.rows(Arrived, "select * from kj.finish_import()")
        await _read_back(joined, [each.context_id for each in arrived if each.is_new])
        return arrived

    return await db.atomically(work, is_slow=True)


async def _read_back(db: Database, contexts: list[str]) -> None:
    """The lists of contexts and of asks are everyone's, and one row that cannot be read would fail them."""
    try:
        await db.rows(Context, "select * from kj.contexts where id = any ($1::uuid[])", contexts)
        async with db.connection() as connection:
            async for ask in connection.cursor("select * from kj.asks where context_id = any ($1::uuid[])", contexts):
                msgspec.convert(dict(ask), Ask)
    except msgspec.ValidationError as error:
        raise KjError(f"the export is damaged: {error}", "nothing of it was imported; export it again") from error
