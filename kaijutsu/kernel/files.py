from kaijutsu.kernel.database import Database
from kaijutsu.types.records import FileChange


async def seen_hash(db: Database, context_id: str, path: str) -> str | None:
    [found] = await db.values("select kj_worker.seen_hash($1, $2)", context_id, path)
    return None if found is None else str(found)


async def own_hash(db: Database, context_id: str, path: str) -> str | None:
    [found] = await db.values("select kj_worker.own_hash($1, $2)", context_id, path)
    return None if found is None else str(found)


async def undoable(db: Database, ref: str, turn: int | None) -> list[FileChange]:
    return await db.rows(FileChange, "select * from kj.undoable($1, $2)", ref, turn)


async def record_undo(db: Database, ref: str, turn: int) -> None:
    await db.values("select kj.record_undo($1, $2)", ref, turn)
