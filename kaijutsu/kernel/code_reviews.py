"""Reviews of a diff, as `kj review` makes them."""

from collections.abc import Sequence

from kaijutsu.kernel.database import Database
from kaijutsu.types.code_reviews import Review


async def start(
    db: Database,
    label: str,
    title: str,
    diff_hash: str,
    base: str | None,
    head: str | None,
    prompts: Sequence[str],
    model: str | None,
) -> Review:
    sql = "select kj.start_review($1, $2, $3, $4, $5, $6, $7)"
    [made] = await of_context(db, await db.value(str, sql, label, title, diff_hash, base, head, prompts, model))
    return made


async def of_context(db: Database, context_id: str) -> list[Review]:
    """One, or none if the context is not a review."""
    return await db.rows(Review, "select * from kj.reviews where context_id = $1", context_id)


async def newest_first(db: Database) -> list[Review]:
    return await db.rows(Review, "select * from kj.reviews order by created_at desc")
