from contextlib import AbstractAsyncContextManager

from kaijutsu.kernel.database import Database
from kaijutsu.types.messages import StoredRequest
from kaijutsu.types.records import Context, NamedWorkspace, Routing, Summary


async def every(db: Database, with_archived: bool) -> list[Context]:
    sql = """select * from kj.contexts where $1 or state <> 'archived'
        order by placement <> 'active', seat, state <> 'open', active_at desc"""
    return await db.rows(Context, sql, with_archived)


async def find(db: Database, ref: str) -> Context:
    return await db.row(Context, "select * from kj.context($1)", ref)


async def latest_in(db: Database, cwd: str) -> Context | None:
    return next(iter(await db.rows(Context, "select * from kj.latest_context($1)", cwd)), None)


def held_idle(db: Database, ref: str) -> AbstractAsyncContextManager[Context]:
    """No turn starts in the context, and nothing writes to it, until this is left."""
    return db.holding(Context, "select * from kj.hold_idle($1)", ref)


def held_idle_in_worktree(db: Database, ref: str) -> AbstractAsyncContextManager[Context]:
    """As `held_idle`, for the other contexts in a fork's own folder too."""
    return db.holding(Context, "select * from kj.hold_worktree_idle($1)", ref)


async def hold_idle(db: Database, ref: str) -> None:
    """As `held_idle`, until the transaction that `db` belongs to ends."""
    await db.values("select id from kj.hold_idle($1)", ref)


async def create(
    db: Database,
    label: str,
    type: str,
    model: str | None,
    cwd: str | None,
    performer: str | None,
    sandbox: bool | None = None,
    reviewer: str | None = None,
    environment: dict[str, str] | None = None,
) -> str:
    sql = "select kj.create_context($1, $2, $3, $4, $5, $6, $7, $8)"
    return await db.value(str, sql, label, type, model, cwd, performer, sandbox, reviewer, environment)


async def change(db: Database, ref: str, model: str | None, cwd: str | None, sandbox: bool | None) -> Context:
    return await db.row(Context, "select * from kj.set_context($1, $2, $3, $4)", ref, model, cwd, sandbox)


async def set_performer(db: Database, ref: str, performer: str) -> Context:
    return await db.row(Context, "select * from kj.set_performer($1, $2)", ref, performer)


async def set_reviewer(db: Database, ref: str, reviewer: str | None) -> Context:
    return await db.row(Context, "select * from kj.set_reviewer($1, $2)", ref, reviewer)


async def routing(db: Database, ref: str) -> Routing:
    return await db.row(Routing, "select * from kj.reviewer($1)", ref)


async def bind(db: Database, ref: str, binding: str) -> list[str]:
    return await db.value(list[str], "select kj.bind($1, $2)", ref, binding)


async def unbind(db: Database, ref: str, binding: str) -> list[str]:
    return await db.value(list[str], "select kj.unbind($1, $2)", ref, binding)


async def set_window(db: Database, ref: str, last: int | None, prefix: int) -> Context:
    return await db.row(Context, "select * from kj.set_window($1, $2, $3)", ref, last, prefix)


async def hydrate(db: Database, ref: str) -> Context:
    return await db.row(Context, "select * from kj.hydrate($1)", ref)


async def request(db: Database, ref: str, call: int | None) -> StoredRequest:
    return await db.value(StoredRequest, "select kj.request($1, $2)", ref, call)


async def conclude(db: Database, ref: str) -> Context:
    return await db.row(Context, "select * from kj.conclude($1)", ref)


async def archive(db: Database, ref: str) -> Context:
    return await db.row(Context, "select * from kj.archive_context($1)", ref)


async def rename(db: Database, ref: str, label: str) -> Context:
    return await db.row(Context, "select * from kj.rename_context($1, $2)", ref, label)


async def move(db: Database, ref: str, parent: str | None) -> Context:
    return await db.row(Context, "select * from kj.move_context($1, $2)", ref, parent)


async def promote(db: Database, ref: str, seat: int | None) -> Context:
    return await db.row(Context, "select * from kj.promote($1, $2)", ref, seat)


async def demote(db: Database, ref: str) -> Context:
    return await db.row(Context, "select * from kj.demote($1)", ref)


async def fork(
    db: Database,
    ref: str,
    label: str,
    at_version: int | None,
    include: list[str],
    exclude: list[str],
    prompt: str | None,
    model: str | None,
    cwd: str | None = None,
) -> str:
    sql = "select kj.fork($1, $2, $3, $4, $5, $6, $7, cwd => $8)"
    return await db.value(str, sql, ref, label, at_version, include, exclude, prompt, model, cwd)


async def compact(
    db: Database,
    ref: str,
    label: str,
    prompt: str | None,
    model: str | None,
    budget: int | None,
    focus: str | None = None,
) -> str:
    """Returns the id of the summary that the fork waits for."""
    return await db.value(str, "select kj.compact($1, $2, $3, $4, $5, $6)", ref, label, prompt, model, budget, focus)


async def workspaces(db: Database) -> list[NamedWorkspace]:
    return await db.rows(NamedWorkspace, "select * from kj.workspaces order by name")


async def set_workspace(
    db: Database, name: str, host: str, writable: list[str], read_only: list[str]
) -> NamedWorkspace:
    return await db.row(
        NamedWorkspace, "select * from kj.set_workspace($1, $2, $3, $4)", name, host, writable, read_only
    )


async def use_workspace(db: Database, ref: str, name: str | None) -> Context:
    return await db.row(Context, "select * from kj.use_workspace($1, $2)", ref, name)


async def set_planning(db: Database, ref: str, planning: bool) -> Context:
    return await db.row(Context, "select * from kj.set_planning($1, $2)", ref, planning)


async def set_janitor(db: Database, ref: str, janitor: bool) -> Context:
    return await db.row(Context, "select * from kj.set_janitor($1, $2)", ref, janitor)


async def rotate(db: Database, ref: str) -> str:
    """Returns the id of the summary that the rotation waits for."""
    return await db.value(str, "select kj.rotate($1)", ref)


async def summary(db: Database, summary_id: str) -> Summary:
    return await db.row(Summary, "select * from kj.summaries where id = $1", summary_id)


async def register_types(db: Database, names: list[str]) -> None:
    await db.values("select kj.register_types($1)", names)


async def run_rc(db: Database, ref: str, step: str) -> None:
    await db.values("select kj.run_rc($1, $2)", ref, step)


async def rc_errors(db: Database, context_id: str, after: int | None) -> list[str]:
    sql = """select text from kj.changes($1, coalesce($2, (kj.context($1)).forked_version))
        where change = 'created' and detail ? 'rc_failed'"""
    return await db.values(sql, context_id, after)


async def has_rc_queued(db: Database, context_id: str) -> bool:
    return await db.value(bool, "select exists (select from kj.jobs where context_id = $1 and kind = 'rc')", context_id)


async def is_being_set_up(db: Database, context_id: str) -> bool:
    """Whether set-up is outstanding and there is a worker to do it."""
    sql = """select exists (select from kj.jobs where context_id = $1 and kind = 'rc')
        and exists (select from kj.workers())"""
    return await db.value(bool, sql, context_id)
