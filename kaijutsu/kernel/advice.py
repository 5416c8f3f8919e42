from kaijutsu.kernel.database import Database
from kaijutsu.types.advice import Advice
from kaijutsu.types.plans import PolicyRule


async def suggest_rules(db: Database, policy: list[PolicyRule], most: int, last: int) -> Advice:
    return await db.value(Advice, "select kj.suggest_rules($1, $2, $3)", policy, most, last)
