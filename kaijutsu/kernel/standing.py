"""What a screen must say that the feed does not."""

from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Ask, Character
from kaijutsu.types.standing import Unapplied, Unattended


async def unapplied(db: Database, ref: str) -> list[Unapplied]:
    return await db.rows(Unapplied, "select * from kj.unapplied_changes($1)", ref)


async def unattended(db: Database, most: int) -> list[Unattended]:
    """Failures first, and then the newest."""
    sql = """select context_id, context, state, error, count(*) over () as total
        from kj.ps() where state in ('failed', 'completed') order by state = 'completed', id desc limit $1"""
    return await db.rows(Unattended, sql, most)


async def possible_reviewers(db: Database, ask: str) -> list[Character]:
    return await db.rows(Character, "select * from kj.possible_reviewers($1)", ask)


async def history_without_reads(db: Database, most: int) -> list[Ask]:
    """The newest asks, but for the reads that a rule allowed."""
    sql = """select * from kj.asks where not (effect = 'read' and state = 'allowed' and decided_by is null)
        order by created_at desc limit $1"""
    return await db.rows(Ask, sql, most)


async def chords(db: Database, track: str, first_bar: int, last_bar: int) -> dict[int, str | None]:
    sql = "select kj.chords_at($1, bar) from generate_series($2::bigint, $3) bar order by bar"
    return dict(enumerate(await db.values(sql, track, first_bar, last_bar), first_bar))
