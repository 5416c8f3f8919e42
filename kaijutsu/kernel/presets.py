from typing import Any

from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Preset


async def every(db: Database) -> list[Preset]:
    return await db.rows(Preset, "select * from kj.presets order by verb, name")


async def find(db: Database, verb: str, name: str) -> Preset:
    return await db.row(Preset, "select * from kj.preset($1, $2)", verb, name)


async def save(db: Database, verb: str, name: str, arguments: dict[str, Any]) -> Preset:
    return await db.row(Preset, "select * from kj.save_preset($1, $2, $3)", verb, name, arguments)


async def remove(db: Database, verb: str, name: str) -> Preset:
    return await db.row(Preset, "select * from kj.remove_preset($1, $2)", verb, name)
