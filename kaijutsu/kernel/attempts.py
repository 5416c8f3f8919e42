"""Attempts, and the folders and checks that workers see to for them."""

from collections.abc import Sequence
from decimal import Decimal

import msgspec

from kaijutsu.kernel.database import Database
from kaijutsu.types.attempts import Attempt, Duty, Step, Try, Work
from kaijutsu.types.checks import Originals
from kaijutsu.types.work import ProcessGroup


async def start(
    db: Database,
    label: str,
    context: str,
    prompt: str,
    *,
    check: str,
    models: Sequence[str | None],
    dollars: Decimal | None,
    tokens: int | None,
    first: bool,
    protect: Sequence[str],
    before: int | None,
    sandbox: bool,
    check_seconds: int,
    environment: dict[str, str] | None,
    import_paths: Sequence[str],
    metric: str | None = None,
    higher_is_better: bool = False,
) -> list[Attempt]:
    """If the same try is running already, that is returned in place of a new one."""
    sql = "select * from kj.start_try($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)"
    how = (
        first,
        list(protect),
        before,
        sandbox,
        check_seconds,
        environment,
        list(import_paths),
        metric,
        higher_is_better,
    )
    return await db.rows(Attempt, sql, label, context, prompt, check, list(models), dollars, tokens, *how)


async def of_try(db: Database, ref: str) -> list[Attempt]:
    """Best first. `ref` names the try or any of its attempts."""
    sql = """select a.*, (
          select coalesce(jsonb_agg(to_jsonb(k) order by k.turn_id), '[]') from kj.comparisons k
          where k.try_id = a.try_id and k.a = a.label
        ) as comparisons
        from kj.attempts_of($1) a order by a.rank"""
    return [_shortened(attempt) for attempt in await db.rows(Attempt, sql, ref)]


def _shortened(attempt: Attempt) -> Attempt:
    return msgspec.structs.replace(attempt, output=attempt.output and attempt.output[-2000:])


async def latest_try(db: Database, cwd: str | None) -> str | None:
    """The latest in a folder or one above it, or else anywhere."""
    sql = """select try_id::text from kj.attempts
        order by starts_with($1 || '/', cwd || '/') is not true, created_at desc limit 1"""
    return next(iter(await db.values(sql, cwd)), None)


async def tries_of(db: Database, ref: str) -> list[Try]:
    return await db.rows(Try, "select * from kj.tries_of($1)", ref)


async def recent(db: Database) -> list[Attempt]:
    sql = "select * from kj.attempts order by created_at desc, try_id, rank limit 200"
    return [_shortened(attempt) for attempt in await db.rows(Attempt, sql)]


async def require_keepable(db: Database, ref: str) -> Attempt:
    return await db.row(Attempt, "select * from kj.require_keepable($1)", ref)


async def keep(db: Database, ref: str) -> str:
    """Returns the context that goes on. It is the same each time."""
    return await db.value(str, "select kj.keep_attempt($1)", ref)


async def drop(db: Database, ref: str) -> list[Attempt]:
    return await db.rows(Attempt, "select * from kj.drop_attempts($1)", ref)


async def was_prompted_since(db: Database, attempt: Attempt) -> bool:
    sql = "select exists (select from kj.turns where context_id = $1 and id > $2)"
    return await db.value(bool, sql, attempt.id, attempt.turn_id)


async def tend(db: Database, worker: str) -> Duty:
    """Move every try on, and return what is this worker's to do."""
    return msgspec.convert(await db.value(dict, "select kj_worker.tend_tries($1)", worker), Duty)


async def hold(db: Database, step: Step, worker: str, group: ProcessGroup | None) -> bool:
    """Whether the step is still this worker's."""
    sql = "select kj_worker.hold_attempt($1, $2, $3, $4)"
    return await db.value(bool, sql, step.context_id, worker, step.step, group)


async def finish_filling(
    db: Database,
    step: Step,
    worker: str,
    digest: str | None,
    originals: Originals | None,
    caveats: list[str],
    problem: str | None,
) -> None:
    sql = "select kj_worker.finish_filling($1, $2, $3, $4, $5, $6)"
    await db.values(sql, step.context_id, worker, digest, originals, caveats, problem)


async def finish(
    db: Database,
    step: Step,
    worker: str,
    exit_code: int | None,
    output: str | None,
    work: Work | None,
    problem: str | None,
) -> None:
    sql = "select kj_worker.finish_attempt($1, $2, $3, $4, $5, $6)"
    await db.values(sql, step.context_id, worker, exit_code, output, work, problem)


async def check_models(db: Database, models: Sequence[str]) -> None:
    await db.values("select kj.check_models($1)", models)
