from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Context


async def every(db: Database) -> list[Context]:
    return await db.rows(Context, "select * from kj.contexts order by active_at desc")


async def find(db: Database, ref: str) -> Context:
    return await db.row(Context, "select * from kj.context($1)", ref)


async def latest_in(db: Database, cwd: str) -> Context | None:
    found = await db.rows(Context, "select * from kj.contexts where cwd = $1 order by active_at desc limit 1", cwd)
    return found[0] if found else None


async def create(db: Database, label: str, type: str, model: str | None, cwd: str | None, performer: str | None) -> str:
    return await db.value(str, "select kj.create_context($1, $2, $3, $4, $5)", label, type, model, cwd, performer)


async def change(db: Database, ref: str, model: str | None, cwd: str | None) -> Context:
    return await db.row(Context, "select * from kj.set_context($1, $2, $3)", ref, model, cwd)


async def is_being_set_up(db: Database, context_id: str) -> bool:
    """Whether set-up is outstanding and there is a worker to do it."""
    sql = """select exists (select from kj.jobs where context_id = $1 and kind = 'setup')
        and exists (select from kj.workers())"""
    return await db.value(bool, sql, context_id)
