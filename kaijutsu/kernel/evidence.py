"""Evidence: the logs of commands, and recorded desktops."""

from typing import TypeVar

from kaijutsu.kernel.database import Database
from kaijutsu.types.evidence import Action, Evidence
from kaijutsu.types.work import ProcessGroup

T = TypeVar("T")


async def read(db: Database, *, id: int | None = None, context_id: str | None = None) -> list[Evidence]:
    sql = """select e.*, (
            select coalesce(jsonb_agg(a order by a.id), '[]') from kj.desktop_actions a where a.evidence_id = e.id
        ) as actions
        from kj.evidence e where ($1::bigint is null or e.id = $1) and ($2::uuid is null or e.context_id = $2)
        order by e.id"""
    return await db.rows(Evidence, sql, id, context_id)


async def begin_log(
    db: Database, context: str, name: str, command: str, commit: str | None, is_dirty: bool | None
) -> int:
    return await db.value(int, "select kj.begin_log($1, $2, $3, $4, $5)", context, name, command, commit, is_dirty)


async def renew_log(db: Database, log: int) -> None:
    await db.values("select kj.renew_log($1)", log)


async def end_log(db: Database, log: int, exit_code: int | None, hash: str, excerpt: str) -> None:
    await db.values("select kj.end_log($1, $2, $3, $4)", log, exit_code, hash, excerpt)


async def end_lost_logs(db: Database) -> None:
    await db.values("select kj_worker.end_lost_logs()")


async def begin_gated_log(db: Database, ask: str, name: str, commit: str | None, is_dirty: bool | None) -> int:
    """For a model's command, whose other facts come from its ask."""
    return await db.value(int, "select kj_worker.begin_gated_log($1, $2, $3, $4)", ask, name, commit, is_dirty)


async def end_gated_log(db: Database, log: int | None, exit_code: int | None, hash: str) -> None:
    await db.values("select kj_worker.end_gated_log($1, $2, $3)", log, exit_code, hash)


async def open_desktops(db: Database) -> list[str]:
    return await db.values("select name from kj.evidence where kind = 'desktop' and ended_at is null order by id")


async def desktop(db: Database, row_type: type[T], name: str) -> T:
    """Its id, what was launched on it, and its screen, whose shape only the caller knows."""
    return await db.row(row_type, "select * from kj_worker.desktop($1)", name)


async def open_desktop(
    db: Database, context: str, name: str, commit: str | None, is_dirty: bool | None, screen: object, seconds: float
) -> int:
    """`seconds` is how long the screen has already been recorded for."""
    sql = "select kj_worker.open_desktop($1, $2, $3, $4, $5, $6)"
    return await db.value(int, sql, context, name, commit, is_dirty, screen, seconds)


async def note(db: Database, name: str, action: str, detail: str, process: ProcessGroup | None = None) -> Action:
    id = await db.value(int, "select kj_worker.note_desktop_action($1, $2, $3, $4)", name, action, detail, process)
    return await db.row(Action, "select * from kj.desktop_actions where id = $1", id)


async def close_desktop(db: Database, name: str, video_hash: str | None, seconds: float | None) -> None:
    await db.values("select kj_worker.close_desktop($1, $2, $3)", name, video_hash, seconds)
