from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Block, Character, Credential, NewKey


async def everyone(db: Database) -> list[Character]:
    return await db.rows(Character, "select * from kj.characters order by name")


async def whoami(db: Database) -> Character:
    return await db.row(Character, "select * from kj.whoami()")


async def find(db: Database, name: str) -> Character:
    return await db.row(Character, "select * from kj.character($1)", name)


async def create(db: Database, name: str, kind: str) -> Character:
    return await db.row(Character, "select * from kj.create_character($1, $2)", name, kind)


async def rename(db: Database, name: str, new_name: str) -> Character:
    return await db.row(Character, "select * from kj.rename_character($1, $2)", name, new_name)


async def retire(db: Database, name: str) -> Character:
    return await db.row(Character, "select * from kj.retire_character($1)", name)


async def contexts_of(db: Database, name: str) -> list[str]:
    return await db.values(
        "select label from kj.contexts where performer = $1 and state <> 'archived' order by 1", name
    )


async def credentials(db: Database) -> list[Credential]:
    return await db.rows(Credential, "select * from kj.credentials order by character, kind, created_at")


async def add_key(db: Database, name: str, note: str | None, lease: int | None = None) -> NewKey:
    return await db.row(NewKey, "select * from kj.add_key($1, $2, make_interval(secs => $3))", name, note, lease)


async def renew_key(db: Database, id: str) -> Credential:
    return await db.row(Credential, "select * from kj.renew_key($1)", id)


async def bind_role(db: Database, role: str, name: str) -> Credential:
    return await db.row(Credential, "select * from kj.bind_role($1, $2)", role, name)


async def revoke_key(db: Database, id: str) -> Credential:
    return await db.row(Credential, "select * from kj.revoke_key($1)", id)


async def handoff_note(db: Database, content: str, reader: str | None) -> int:
    return await db.value(int, "select kj.handoff_note($1, $2)", content, reader)


async def handoff_tail(db: Database, reader: str | None, most: int) -> list[Block]:
    return await db.rows(Block, "select * from kj.handoff_tail($1, $2)", reader, most)
