from kaijutsu.kernel.database import Database
from kaijutsu.types.trust import Answer


async def answers(db: Database) -> list[Answer]:
    return await db.rows(Answer, "select * from kj.trusted_folders order by folder")


async def answer_for(db: Database, folder: str) -> Answer | None:
    return next(iter(await db.rows(Answer, "select * from kj.trust_of($1)", folder)), None)


async def is_sandboxed(db: Database, folder: str, sandbox: bool | None = None) -> bool:
    return await db.value(bool, "select kj.is_sandboxed($1, $2)", folder, sandbox)


async def store(db: Database, folder: str, trusted: bool) -> Answer:
    return await db.row(Answer, "select * from kj.set_trust($1, $2)", folder, trusted)


async def withdraw(db: Database, folder: str) -> Answer:
    return await db.row(Answer, "select * from kj.withdraw_trust($1)", folder)
