"""The roster and drafts."""

from collections.abc import Sequence

from kaijutsu.kernel.database import Database
from kaijutsu.types.presence import Attachment, Draft, Roster, SentDraft, Writer

ROSTER_CHANNEL = "kj_roster"


async def roster(db: Database) -> Roster:
    return Roster(await attached(db), await writers(db))


async def attached(db: Database) -> list[Attachment]:
    return await db.rows(Attachment, "select * from kj.roster order by attached_at, id")


async def writers(db: Database, context_ids: list[str] | None = None) -> list[Writer]:
    if context_ids is None:
        return await db.rows(Writer, "select * from kj.recent_writers order by wrote_at desc")
    return await db.rows(Writer, "select * from kj.recent_writers where context_id = any ($1)", context_ids)


async def attach(db: Database, id: str, seat: str, ref: str | None) -> Attachment:
    return await db.row(Attachment, "select * from kj.attach($1, $2, $3)", id, seat, ref)


async def detach(db: Database, id: str) -> None:
    await db.values("select kj.detach($1)", id)


async def drafts(db: Database) -> list[Draft]:
    return await db.rows(Draft, "select * from kj.drafts()")


async def draft(db: Database, ref: str) -> Draft:
    return await db.row(Draft, "select * from kj.draft($1)", ref)


async def save_draft(db: Database, ref: str, content: str, expected_version: int | None) -> Draft:
    return await db.row(Draft, "select * from kj.save_draft($1, $2, $3)", ref, content, expected_version)


async def send_draft(
    db: Database, ref: str, drive: bool, attachments: Sequence[str], expected_version: int | None
) -> SentDraft:
    sql = "select to_json(kj.send_draft($1, $2, $3, $4))"
    return await db.value(SentDraft, sql, ref, drive, list(attachments), expected_version)
