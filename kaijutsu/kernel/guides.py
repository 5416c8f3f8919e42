from kaijutsu.kernel.database import Database
from kaijutsu.types.guides import Briefing


async def store(db: Database, ref: str, briefing: Briefing) -> None:
    sql = "select kj.set_guides($1, $2, $3, $4, $5)"
    await db.values(sql, ref, *arguments(briefing))


def arguments(briefing: Briefing) -> tuple[object, ...]:
    return [*briefing.instructions], [*briefing.instructions.values()], briefing.survey, briefing.problems
