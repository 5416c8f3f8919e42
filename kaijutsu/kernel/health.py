"""Whether the workers and their chores are well."""

from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError
from kaijutsu.types.health import FailingChore


async def is_overdue(db: Database, worker: str) -> bool:
    return await db.value(bool, "select kj_worker.is_overdue($1)", worker)


async def note_chore(db: Database, worker: str, chore: str, fault: KjError | None) -> None:
    why = (fault.message, fault.hint) if fault else (None, None)
    await db.values("select kj_worker.note_chore($1, $2, $3, $4)", worker, chore, *why)


async def failing_chores(db: Database) -> list[FailingChore]:
    return await db.rows(FailingChore, "select * from kj.failing_chores order by chore, host, pid")


async def workspaces_elsewhere(db: Database, hosts: list[str]) -> list[str]:
    """The names of those that are on none of these hosts."""
    return await db.values("select w.name from kj.workspaces w where w.host <> all ($1)", hosts)
