from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Character


async def everyone(db: Database) -> list[Character]:
    return await db.rows(Character, "select * from kj.characters order by name")


async def whoami(db: Database) -> Character:
    return await db.row(Character, "select * from kj.whoami()")


async def rename(db: Database, name: str, new_name: str) -> Character:
    return await db.row(Character, "select * from kj.rename_character($1, $2)", name, new_name)
