from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Drift


async def push(
    db: Database, source: str, target: str, content: str | None, stage: bool, focus: str | None, budget: int | None
) -> Drift:
    sql = "select * from kj.push_drift($1, $2, $3, $4, $5, $6)"
    return await db.row(Drift, sql, source, target, content, stage, focus, budget)


async def pull(db: Database, target: str, source: str, focus: str | None, budget: int | None) -> Drift:
    return await db.row(Drift, "select * from kj.pull_drift($1, $2, $3, $4)", target, source, focus, budget)


async def merge(db: Database, ref: str, content: str | None, focus: str | None, budget: int | None) -> Drift:
    return await db.row(Drift, "select * from kj.merge_drift($1, $2, $3, $4)", ref, content, focus, budget)


async def flush(db: Database, ref: str) -> list[Drift]:
    return await db.rows(Drift, "select * from kj.flush_drift($1)", ref)


async def cancel(db: Database, drift: int) -> Drift:
    return await db.row(Drift, "select * from kj.cancel_drift($1)", drift)


async def find(db: Database, drift: int) -> Drift:
    return await db.row(Drift, "select * from kj.drifts where id = $1", drift)


async def history(db: Database, context_id: str | None) -> list[Drift]:
    sql = "select * from kj.drifts where $1::uuid is null or $1 in (source_id, target_id) order by id"
    return await db.rows(Drift, sql, context_id)
