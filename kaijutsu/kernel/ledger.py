from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Ask


async def pending(db: Database) -> list[Ask]:
    return await db.rows(Ask, "select * from kj.pending_asks()")


async def history(db: Database, most: int) -> list[Ask]:
    return await db.rows(Ask, "select * from kj.asks order by created_at desc limit $1", most)


async def find(db: Database, ref: str) -> Ask:
    return await db.row(Ask, "select * from kj.ask($1)", ref)


async def allow(db: Database, ref: str) -> Ask:
    return await db.row(Ask, "select * from kj.allow($1)", ref)


async def deny(db: Database, ref: str, reason: str | None = None) -> Ask:
    return await db.row(Ask, "select * from kj.deny($1, $2)", ref, reason)
