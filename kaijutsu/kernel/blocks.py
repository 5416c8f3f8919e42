from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Block


async def read(db: Database, ref: str, at_version: int | None = None) -> list[Block]:
    return await db.rows(Block, "select * from kj.blocks($1, $2)", ref, at_version)


async def say(db: Database, ref: str, content: str) -> int:
    return await db.value(int, "select kj.say($1, $2)", ref, content)
