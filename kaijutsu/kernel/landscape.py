"""Who has lately read and written a project's files."""

from kaijutsu.kernel.database import Database
from kaijutsu.types.landscape import LatestChange, Touch


async def touches(db: Database, ref: str) -> list[Touch]:
    return await db.rows(Touch, "select * from kj.file_touches($1)", ref)


async def latest_change(db: Database, ref: str, path: str) -> LatestChange | None:
    return next(iter(await db.rows(LatestChange, "select * from kj.latest_change($1, $2)", ref, path)), None)
