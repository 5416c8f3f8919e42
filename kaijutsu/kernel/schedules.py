"""Schedules and their runs."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

import msgspec

from kaijutsu.kernel import turns
from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Turn
from kaijutsu.types.schedules import Calendar, Duty, Prepared, Run, Schedule, Skipped, Step, Summary, Worked

# Dollars or tokens.
Budget = tuple[Decimal | None, int | None]


async def add(
    db: Database,
    name: str,
    cwd: str,
    *,
    prompt: str | None,
    cron: str | None,
    calendar: Calendar | None,
    every: timedelta | None,
    at: datetime | None,
    zone: str,
    plan: str | None,
    check: str | None,
    attempts: int,
    model: str | None,
    sandbox: bool,
    own_files: bool,
    budget: Budget,
    daily_budget: Budget,
    max_failures: int,
    check_seconds: int,
    protect: Sequence[str],
    environment: dict[str, str],
    has_trigger: bool,
) -> tuple[Schedule, str | None]:
    """With it comes the token of its trigger."""
    sql = """select case when $23 then kj.set_trigger(added.name) end from kj.add_schedule(
        $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22) added"""
    what = (name, cwd, prompt, cron, every, at, zone, plan, check, attempts, model, sandbox, own_files)
    how = (*budget, *daily_budget, max_failures, check_seconds, list(protect), environment, calendar, has_trigger)
    [token] = await db.values(sql, *what, *how)
    return await db.row(Schedule, "select * from kj.schedule($1)", name), token


async def every(db: Database) -> list[Schedule]:
    return await db.rows(Schedule, "select * from kj.schedules order by name")


async def paused(db: Database) -> list[Schedule]:
    return await db.rows(Schedule, "select * from kj.schedules where state = 'paused' order by name")


async def runs(db: Database, name: str, limit: int) -> list[Run]:
    """Newest first."""
    return await db.rows(Run, "select * from kj.runs_of($1, $2)", name, limit)


async def run_now(db: Database, name: str, body: str | None) -> Run:
    return await db.row(Run, "select * from kj.run_schedule($1, $2)", name, body)


async def pause(db: Database, name: str) -> Schedule:
    return await db.row(Schedule, "select * from kj.pause_schedule($1)", name)


async def resume(db: Database, name: str) -> Schedule:
    return await db.row(Schedule, "select * from kj.resume_schedule($1)", name)


async def remove(db: Database, name: str) -> Schedule:
    return await db.row(Schedule, "select * from kj.remove_schedule($1)", name)


async def set_trigger(db: Database, name: str, is_on: bool) -> str | None:
    token: str | None = (await db.values("select kj.set_trigger($1, $2)", name, is_on))[0]
    return token


async def pull_trigger(db: Database, name: str, token: str, body: str, delivery: str | None) -> Run:
    return await db.row(Run, "select * from kj_worker.pull_trigger($1, $2, $3, $4)", name, token, body, delivery)


async def forget_folder(db: Database, context: str) -> None:
    await db.values("select kj.forget_run_folder($1)", context)


async def needing_attention(db: Database) -> list[Turn]:
    """The turns of `kj.ps`, and those of the runs whose changes wait."""
    of_runs = {turn.id: turn for turn in await db.rows(Turn, "select * from kj.waiting_runs()")}
    return [of_runs.pop(turn.id, turn) for turn in await turns.needing_attention(db)] + [*of_runs.values()]


async def summary(db: Database, since: datetime) -> Summary:
    ran = """select * from kj.schedule_runs
        where state <> 'skipped' and coalesce(ended_at, 'infinity') >= $1 order by id"""
    skipped = """select schedule, reason, count(*) as times from kj.schedule_runs
        where state = 'skipped' and due_at >= $1 group by 1, 2 order by 1, 2"""
    spent = """select array[coalesce(sum(tokens), 0), coalesce(sum(known_cost), 0), coalesce(sum(unpriced_calls), 0)]
        from kj.usage('total', null, $1)"""
    [(tokens, cost, unpriced)] = await db.values(spent, since)
    return Summary(
        since,
        await db.rows(Run, ran, since),
        await db.rows(Skipped, skipped, since),
        await db.rows(Worked, "select * from kj.work_since($1)", since),
        int(tokens),
        cost,
        int(unpriced),
        await needing_attention(db),
        await paused(db),
    )


async def tend(db: Database, worker: str) -> Duty:
    """Move every schedule on, and return what is this worker's to do."""
    return msgspec.convert(await db.value(dict, "select kj_worker.tend_schedules($1)", worker), Duty)


async def read_cron(db: Database, name: str, cron: str, calendar: Calendar | None, problem: str | None) -> None:
    await db.values("select kj_worker.read_cron($1, $2, $3, $4)", name, cron, calendar, problem)


async def hold(db: Database, step: Step, worker: str) -> bool:
    """Whether the step is still this worker's."""
    return await db.value(bool, "select kj_worker.hold_run($1, $2, $3)", step.run, worker, step.state)


async def begin(db: Database, step: Step, worker: str, prepared: Prepared | None, problem: str | None) -> bool:
    """Whether the run's work has started."""
    return await db.value(bool, "select kj_worker.begin_run($1, $2, $3, $4)", step.run, worker, prepared, problem)


async def finish(db: Database, step: Step, worker: str, is_folder_gone: bool, problem: str | None) -> None:
    await db.values("select kj_worker.finish_run($1, $2, $3, $4)", step.run, worker, is_folder_gone, problem)
