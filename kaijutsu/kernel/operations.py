"""What is done to a whole kernel: redaction, restores and tidying."""

from kaijutsu.kernel.database import Database
from kaijutsu.types.operations import Redaction, Restoration
from kaijutsu.types.records import Credential


async def redact(db: Database, secret: str, reason: str | None) -> Redaction:
    return await db.row(Redaction, "select * from kj.redact($1, $2)", secret, reason)


async def find_secret(db: Database, secret: str) -> Redaction:
    return await db.row(Redaction, "select * from kj.find_secret($1)", secret)


async def last_restoration(db: Database) -> Restoration:
    sql = "select detail from kj.operations where kind = 'restore' order by id desc limit 1"
    return await db.value(Restoration, sql)


async def revoked_by_restore(db: Database) -> list[Credential]:
    sql = """select * from kj.credentials
        where revoked_at = (select created_at from kj.operations where kind = 'restore' order by id desc limit 1)
        order by created_at"""
    return await db.rows(Credential, sql)


async def tidy(db: Database) -> None:
    await db.values("select kj_worker.tidy()")
