from kaijutsu.kernel import contexts
from kaijutsu.kernel.database import Database
from kaijutsu.types.work import BackgroundJob, ProcessGroup


async def start(db: Database, ask: str, process: ProcessGroup) -> None:
    await db.values("select kj_worker.start_background($1, $2)", ask, process)


async def finish(db: Database, ask: str, exit_code: int | None, report: str) -> None:
    await db.values("select kj_worker.finish_background($1, $2, $3)", ask, exit_code, report)


async def publish(db: Database, ask: str, port: int, address: str) -> None:
    await db.values("select kj_worker.publish_port($1, $2, $3)", ask, port, address)


async def of_context(db: Database, ref: str) -> list[BackgroundJob]:
    # By label, so that a rotation's successor still finds what its predecessor left running.
    label = (await contexts.find(db, ref)).label
    return await db.rows(BackgroundJob, "select * from kj.background_jobs where context = $1 order by id", label)
