"""`kj chart`: the series that commands have printed, thinned for drawing."""

from typing import Annotated

from msgspec import Struct

from kaijutsu.kernel import metrics
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import KjError
from kaijutsu.types.metrics import Series
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, verb
from kaijutsu.verbs.display import table


class Chart(Struct, frozen=True):
    is_live: bool
    series: list[Series]
    # With --forks, whether another context's run is still going.
    has_live_fork: bool = False


def _table(chart: Chart) -> Table:
    rows = [
        (s.context, s.run, s.metric, *(f"{n:g}" for n in (*s.points[-1], min(value for _, value in s.points))))
        for s in chart.series
    ]
    return table(["context", "run", "metric", "step", "last", "least"], rows, "There are no metrics to show.")


@verb("chart", Effect.READ, show=_table)
async def chart(
    caller: Caller,
    run: Annotated[int | None, Arg("from kj.metrics; the latest unless given", most=LARGEST_ID)] = None,
    *,
    forks: Annotated[bool, Arg("add the latest like run of each related context")] = False,
) -> Chart:
    """Show the metrics that a command has printed, as lines like {"step": 1, "metrics": {"loss": 0.5}}."""
    db = await caller.db()
    if run is None:
        run = await metrics.latest_run(db)
    # Read first, so that a chart that says it is over has all its points.
    is_live = await metrics.is_live(db, run)
    if run is not None and is_live is None:
        raise KjError(f"there is no run {run}", "leave it out for the latest, or see `kj sql 'select * from kj.runs'`")
    others = await metrics.relatives(db, run) if forks else []
    has_live_fork = any([await metrics.is_live(db, other) for other in others])
    return Chart(bool(is_live), await metrics.series(db, run, others), has_live_fork)
