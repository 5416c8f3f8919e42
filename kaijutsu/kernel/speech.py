from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Backend
from kaijutsu.types.speech import Transcriber


async def cast_model(db: Database) -> str | None:
    return next(
        iter(await db.values("select model from kj.casts where role = 'transcriber' and source = 'cast'")), None
    )


async def transcriber(db: Database) -> tuple[Transcriber, Backend]:
    found = await db.row(Transcriber, "select * from kj.transcriber()")
    return found, await db.row(Backend, "select * from kj.backends where name = $1", found.backend)
