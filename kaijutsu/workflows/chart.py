"""`kj chart`: the series that commands have printed, thinned for drawing."""

from typing import Annotated

from msgspec import Struct

from kaijutsu.types.calls import Table
from kaijutsu.types.errors import KjError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, verb
from kaijutsu.verbs.display import table

# In each other context of the run's tree, the latest run that has one of its metrics.
_RELATIVES = """with recursive up as (
        select c.id, c.parent_id from kj.contexts c join kj.runs r on r.context_id = c.id where r.run = $1
        union all select c.id, c.parent_id from kj.contexts c join up on c.id = up.parent_id
    ), tree as (
        select id from up where parent_id is null
        union all select c.id from kj.contexts c join tree on c.parent_id = tree.id
    )
    select max(m.run) from kj.metrics m join tree on tree.id = m.context_id
    where m.metric in (select metric from kj.metrics where run = $1)
    group by m.context_id having not bool_or(m.run = $1) order by 1 desc limit 7"""
# Each of 200 stretches keeps its lowest and highest point, so that thinning hides no spike.
_SERIES = """with stretched as (
        select *, ntile(200) over (partition by run, metric order by id) as stretch,
            id in (min(id) over whole, max(id) over whole) as is_end
        from kj.metrics
        where run = any ($2::bigint[] || $1::bigint) and metric in (select metric from kj.metrics where run = $1)
        window whole as (partition by run, metric)
    ), ranked as (
        select *, row_number() over (partition by run, metric, stretch order by value, id) as place,
            count(*) over (partition by run, metric, stretch) as size
        from stretched
    )
    select run, context, metric, json_agg(json_build_array(step, value) order by id) as points
    from ranked where is_end or place in (1, size) group by run, context, metric
    order by run <> $1, min(id) limit 64"""


class Series(Struct, frozen=True):
    run: int
    context: str
    metric: str
    points: list[tuple[float, float]]


class Chart(Struct, frozen=True):
    is_live: bool
    series: list[Series]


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
        [run] = await db.values("select max(run) from kj.metrics")
    # Read first, so that a chart that says it is over has all its points.
    states = await db.values("select is_live from kj.runs where run = $1", run)
    if run is not None and not states:
        raise KjError(f"there is no run {run}", "leave it out for the latest, or see `kj sql 'select * from kj.runs'`")
    others = await db.values(_RELATIVES, run) if forks else []
    return Chart(any(states), await db.rows(Series, _SERIES, run, others))
