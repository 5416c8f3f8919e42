import socket
from typing import Annotated

from msgspec import Struct

from kaijutsu.cluster.logs import JOB_DAYS
from kaijutsu.host.bash import end_stray
from kaijutsu.kernel import background
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import storable
from kaijutsu.types.work import BackgroundJob
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, ContextRef, Effect, Teamwork, verb
from kaijutsu.verbs.display import table

JobId = Annotated[int, Arg("from `kj job list`", "ID", most=LARGEST_ID)]


class JobOutput(Struct, frozen=True):
    state: str
    output: str


def _table(jobs: list[BackgroundJob]) -> Table:
    rows = [(job.id, job.state, job.exit_code, job.source.partition("\n")[2]) for job in jobs]
    columns = ["id", "state", "exit code", "command"]
    if any(job.addresses for job in jobs):
        served = [(*row, " ".join(job.addresses.values())) for row, job in zip(rows, jobs, strict=True)]
        return table([*columns, "open at"], served, "")
    return table(columns, rows, "It has no background jobs.")


async def _here(caller: Caller, context: str, id: int) -> BackgroundJob:
    job = next((job for job in await background.of_context(await caller.db(), context) if job.id == id), None)
    if job is None:
        raise KjError(f"that context has no job {id}", "use an id from `kj job list`")
    if job.process.host != socket.gethostname():
        raise KjError(f"job {id} is on {job.process.host}", "run this there")
    return job


@verb("job list", Effect.READ, show=_table)
async def list_jobs(caller: Caller, context: ContextRef) -> list[BackgroundJob]:
    """List the commands that a context has run in the background."""
    return await background.of_context(await caller.db(), context)


@verb("job output", Effect.READ, show=lambda found: f"{found.output.rstrip()}\n[{found.state}]")
async def output(
    caller: Caller, context: ContextRef, id: JobId, *, last: Annotated[int, Arg("how many bytes", "N")] = 16384
) -> JobOutput:
    """Show the end of a background job's output."""
    job = await _here(caller, context, id)
    if not (log := caller.home.job_log(id)).exists():
        raise KjError(
            f"the output of job {id} is not at {log}",
            f"it is kept for {JOB_DAYS} days, in its worker's KJ_HOME; its last lines are in `kj block list`",
        )
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - last))
        return JobOutput(job.state, storable(file.read().decode(errors="replace")))


@verb("job stop", Effect.WRITE, show=lambda job: f"job {job.id} is stopped", teamwork=Teamwork(on="context"))
async def stop(caller: Caller, context: ContextRef, id: JobId) -> BackgroundJob:
    """End a background job and all that it started."""
    job = await _here(caller, context, id)
    end_stray(job.process)
    return job
