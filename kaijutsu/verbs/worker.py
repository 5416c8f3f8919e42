from kaijutsu.kernel import turns
from kaijutsu.types.calls import Table
from kaijutsu.types.records import Worker
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Effect, verb
from kaijutsu.verbs.display import table


def _table(found: list[Worker]) -> Table:
    rows = [(w.host, w.pid, w.jobs, w.started_at) for w in found]
    return table(["host", "pid", "jobs", "started"], rows, "None is running.")


@verb("worker list", Effect.READ, show=_table)
async def list_workers(caller: Caller) -> list[Worker]:
    """List the live workers."""
    return await turns.workers(await caller.db())
