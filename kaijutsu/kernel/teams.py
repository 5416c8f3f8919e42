from kaijutsu.kernel.database import Database
from kaijutsu.types.work import Assignment


async def find_assignee(db: Database, context: str, job: Assignment) -> str | None:
    """The child that has the job's label, if there is one. It refuses a job that cannot be delegated."""
    sql = "select kj_worker.find_assignee($1, $2, $3, $4)::text"
    child: str | None = (await db.values(sql, context, job.label, job.type, job.model))[0]
    return child


async def is_model(db: Database, name: str) -> bool:
    sql = """select exists (select from kj.aliases where name = $1)
        or exists (select from kj.backends where starts_with($1, name || '/'))"""
    return await db.value(bool, sql, name)
