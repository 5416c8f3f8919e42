from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Block, Revised, Revision, Task


async def read(db: Database, ref: str, at_version: int | None = None) -> list[Block]:
    return await db.plain_rows(Block, "select * from kj.blocks($1, $2)", ref, at_version)


async def find(db: Database, ref: str, block: int, at_version: int | None = None) -> Block:
    return await db.row(Block, "select * from kj.block($1, $2, $3)", ref, block, at_version)


async def latest(db: Database, ref: str, content_type: str, at_version: int | None) -> Block:
    return await db.row(Block, "select * from kj.latest_block($1, $2, $3)", ref, content_type, at_version)


async def history(db: Database, ref: str, block: int) -> list[Revision]:
    return await db.rows(Revision, "select * from kj.block_history($1, $2)", ref, block)


async def create(
    db: Database,
    ref: str,
    content: str,
    kind: str = "text",
    *,
    content_type: str | None = None,
    after: int | None = None,
    before: int | None = None,
    parent: int | None = None,
    content_hash: str | None = None,
) -> int:
    sql = "select kj.create_block($1, $2, $3, $4, $5, $6, $7, $8)"
    return await db.value(int, sql, ref, content, kind, content_type, after, before, parent, content_hash)


async def edit(db: Database, ref: str, block: int, content: str, expected_version: int | None) -> Revised:
    return await db.row(Revised, "select * from kj.edit_block($1, $2, $3, $4)", ref, block, content, expected_version)


async def append(db: Database, ref: str, block: int, content: str) -> Revised:
    return await db.row(Revised, "select * from kj.append_block($1, $2, $3)", ref, block, content)


async def move(db: Database, ref: str, block: int, after: int | None, before: int | None) -> Revised:
    return await db.row(Revised, "select * from kj.move_block($1, $2, $3, $4)", ref, block, after, before)


async def exclude(db: Database, ref: str, block: int) -> Revised:
    return await db.row(Revised, "select * from kj.exclude_block($1, $2)", ref, block)


async def include(db: Database, ref: str, block: int) -> Revised:
    return await db.row(Revised, "select * from kj.include_block($1, $2)", ref, block)


async def set_instruction(db: Database, ref: str, topic: str, content: str) -> int:
    return await db.value(int, "select kj.set_instruction($1, $2, $3)", ref, topic, content)


async def tasks(db: Database, ref: str) -> list[Task]:
    return await db.rows(Task, "select * from kj.tasks($1)", ref)


async def add_task(db: Database, ref: str, title: str, parent: int | None) -> Task:
    return await db.row(Task, "select * from kj.add_task($1, $2, $3)", ref, title, parent)


async def set_task(db: Database, ref: str, task: int, status: str) -> Task:
    return await db.row(Task, "select * from kj.set_task($1, $2, $3)", ref, task, status)


async def set_tasks(db: Database, ref: str, titles: list[str], statuses: list[str]) -> list[Task]:
    return await db.rows(Task, "select * from kj.set_tasks($1, $2, $3)", ref, titles, statuses)


async def say(db: Database, ref: str, content: str) -> int:
    return await db.value(int, "select kj.say($1, $2)", ref, content)


async def newest_first(db: Database, ref: str, version: int, most: int) -> list[Block]:
    sql = "select * from kj.block_page($1, $2, max_rows => $3, backwards => true)"
    return await db.rows(Block, sql, ref, version, most)
