"""The metrics that commands print, each command being one run."""

from collections.abc import Sequence

from kaijutsu.kernel.database import Database
from kaijutsu.types.metrics import Point, Series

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


async def measure_log(db: Database, log: int, points: Sequence[Point]) -> None:
    await db.values("select kj.measure_log($1, $2)", log, tuple(points))


async def measure_action(db: Database, ask: str, points: Sequence[Point]) -> None:
    await db.values("select kj_worker.measure_action($1, $2)", ask, tuple(points))


async def latest_run(db: Database) -> int | None:
    run: int | None = (await db.values("select max(run) from kj.metrics"))[0]
    return run


async def is_live(db: Database, run: int | None) -> bool | None:
    """None if there is no such run."""
    states = await db.values("select is_live from kj.runs where run = $1", run)
    return any(states) if states else None


async def relatives(db: Database, run: int | None) -> list[int]:
    """The latest like run of each related context."""
    return await db.values(_RELATIVES, run)


async def series(db: Database, run: int | None, others: Sequence[int]) -> list[Series]:
    return await db.rows(Series, _SERIES, run, others)
