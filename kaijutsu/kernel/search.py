import os
import socket
from contextlib import nullcontext
from datetime import timedelta

import msgspec

from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError
from kaijutsu.types.search import Duty, EmbeddingWork, Filters, Hit, IndexStatus, Likeness, Mode, Vector
from kaijutsu.types.text import storable

EMBED_CHANNEL = "kj_embed"


async def search(db: Database, query: str, mode: Mode, filters: Filters, limit: int, seconds: float) -> list[Hit]:
    """A function cannot set a limit on the statement that called it, so that is done here."""
    # These two read every text, and a pattern may take any time over each.
    turn = db.costly if mode in ("exact", "regex") else nullcontext()
    async with turn, db.connection() as connection, connection.transaction():
        await connection.execute("select set_config('statement_timeout', $1, true)", f"{seconds * 1000:.0f}")
        texts = [text and storable(text) for text in (query, mode, filters.context, filters.subtree, filters.author)]
        given = (*texts, [storable(kind) for kind in filters.kinds], filters.since, filters.until, limit)
        found = await connection.fetch("select * from kj.search($1, $2, $3, $4, $5, $6, $7, $8, $9)", *given)
    return [msgspec.convert(dict(record), Hit) for record in found]


async def similar(db: Database, context: str, limit: int) -> list[Likeness]:
    return await db.rows(Likeness, "select * from kj.similar_contexts($1, $2)", context, limit)


async def update_index(db: Database, seconds: float, with_gists: bool = True) -> bool:
    return await db.value(bool, "select kj.update_index($1, $2)", timedelta(seconds=seconds), with_gists)


async def status(db: Database, with_counts: bool = True) -> IndexStatus:
    return await db.row(IndexStatus, "select * from kj.index_status($1)", with_counts)


async def set_model(db: Database, model: str | None, is_local: bool = False) -> IndexStatus:
    return await db.row(IndexStatus, "select * from kj.set_embedding_model($1, $2)", model, is_local)


async def adopt_model(db: Database, model: str) -> bool:
    return await db.value(bool, "select kj.adopt_embedding_model($1)", model)


async def embed_query(db: Database, query: str) -> bool:
    return await db.value(bool, "select kj.embed_query($1)", query)


async def duty(db: Database) -> Duty:
    return await db.row(Duty, "select * from kj_worker.indexing_duty($1, $2)", socket.gethostname(), os.getpid())


async def embedding_work(db: Database, most: int) -> EmbeddingWork | None:
    [work] = await db.values("select kj_worker.embedding_work($1)", most)
    return None if work is None else msgspec.convert(work, EmbeddingWork)


async def store_vectors(db: Database, work: EmbeddingWork, probe: Vector, vectors: list[Vector]) -> None:
    """`vectors` are those of the questions, then those of the wordings."""
    # They travel as real[], which asyncpg sends in binary. The pgvector package's codecs need parameters of type
    # vector, and no function can declare one, since the schema must load where the extension is missing.
    ids, flat = [wording.id for wording in work.wordings], tuple(number for vector in vectors for number in vector)
    sql = "select kj_worker.store_vectors($1, $2, $3, $4, $5, $6)"
    await db.values(sql, work.name, work.embedder, tuple(probe), work.questions, ids, flat)


async def fail_embedding(db: Database, name: str, error: KjError) -> None:
    await db.values("select kj_worker.fail_embedding($1, $2, $3)", name, error.message, error.hint)
