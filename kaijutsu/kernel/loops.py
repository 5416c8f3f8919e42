"""Loops, and the checks that workers run for them."""

from collections.abc import Sequence
from decimal import Decimal

import msgspec

from kaijutsu.kernel.database import Database
from kaijutsu.types.checks import Originals
from kaijutsu.types.loops import Check, Loop, Progress
from kaijutsu.types.work import ProcessGroup


async def start(
    db: Database,
    label: str,
    tasks: Sequence[object],
    *,
    check: str,
    cwd: str,
    plan: str | None,
    max_passes: int | None,
    patience: int,
    dollars: Decimal | None,
    tokens: int | None,
    model: str | None,
    type: str,
    sandbox: bool,
    commits: bool,
    check_seconds: int,
    environment: dict[str, str],
    afresh: bool,
    workspace: str | None,
    originals: Originals | None = None,
) -> Loop:
    """If a loop is already working on that plan, it is returned in place of a new one."""
    sql = """select * from kj.start_loop(
        $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, true, $18)"""
    limits = (max_passes, patience, dollars, tokens)
    how = (model, type, sandbox, commits, check_seconds, environment, afresh, workspace, originals)
    return await db.row(Loop, sql, label, tuple(tasks), check, cwd, plan, *limits, *how)


async def find(db: Database, ref: str) -> Loop:
    return await db.row(Loop, "select * from kj.loop($1)", ref)


async def resume(
    db: Database, ref: str, label: str, dollars: Decimal | None, tokens: int | None, originals: Originals | None
) -> Loop:
    sql = "select * from kj.resume_loop($1, $2, $3, $4, $5)"
    return await db.row(Loop, sql, ref, label, dollars, tokens, originals)


async def stop(db: Database, ref: str) -> Loop:
    return await db.row(Loop, "select * from kj.stop_loop($1)", ref)


async def latest_in(db: Database, cwd: str, plan: str | None) -> Loop | None:
    """The loop that is running in a folder, or else the last one there on that plan."""
    sql = """select * from kj.loops where cwd = $1 and (plan = $2 or ended_at is null)
        order by ended_at desc nulls first limit 1"""
    return next(iter(await db.rows(Loop, sql, cwd, plan)), None)


async def recent(db: Database) -> list[Loop]:
    return await db.rows(Loop, "select * from kj.loops order by ended_at desc nulls first, created_at desc limit 50")


async def progress(db: Database, ref: str) -> Progress:
    # One statement, so that the three agree.
    sql = """select l.described as loop,
        (select jsonb_agg(to_jsonb(t) - 'detail' order by t.number) from kj.loop_tasks t where t.loop_id = l.id) tasks,
        (select coalesce(jsonb_agg(to_jsonb(p) || jsonb_build_object('output', right(p.output, 2000))
            order by p.number), '[]') from kj.passes p where p.loop_id = l.id) passes
        from (select k.id, to_jsonb(k) as described from kj.loop($1) k) l"""
    return await db.row(Progress, sql, ref)


async def tend(db: Database, worker: str) -> list[Check]:
    """Move every loop on, and return the checks that are this worker's."""
    return msgspec.convert(await db.values("select kj_worker.tend_loops($1)", worker), list[Check])


async def hold_check(db: Database, turn: int, worker: str, group: ProcessGroup | None) -> bool:
    """Whether the check is still this worker's."""
    return await db.value(bool, "select kj_worker.hold_check($1, $2, $3)", turn, worker, group)


async def finish_check(
    db: Database,
    turn: int,
    worker: str,
    exit_code: int | None,
    output: str | None,
    commit: str | None,
    problem: str | None,
) -> None:
    sql = "select kj_worker.finish_check($1, $2, $3, $4, $5, $6)"
    await db.values(sql, turn, worker, exit_code, output, commit, problem)
