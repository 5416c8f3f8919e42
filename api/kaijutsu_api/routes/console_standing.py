"""What the console must say that the feeds do not. These change with it, so the schema leaves them out."""

from litestar import get
from litestar.params import FromPath

from kaijutsu.kernel import notices, standing
from kaijutsu.types.notices import Listener
from kaijutsu.types.records import Ask, Character
from kaijutsu.types.standing import Unapplied, Unattended
from kaijutsu_api.parameters import PAGE, Limit, Ref
from kaijutsu_api.visit import Db


@get("/v1/console/unapplied/{ref:str}", include_in_schema=False)
async def unapplied(db: Db, ref: Ref) -> list[Unapplied]:
    return await standing.unapplied(db, ref)


@get("/v1/console/unattended", include_in_schema=False)
async def unattended(db: Db, limit: Limit = PAGE) -> list[Unattended]:
    return await standing.unattended(db, limit)


@get("/v1/console/reviewers/{ask:str}", include_in_schema=False)
async def possible_reviewers(db: Db, ask: FromPath[str]) -> list[Character]:
    return await standing.possible_reviewers(db, ask)


@get("/v1/console/history-without-reads", include_in_schema=False)
async def history_without_reads(db: Db, limit: Limit = PAGE) -> list[Ask]:
    return await standing.history_without_reads(db, limit)


@get("/v1/console/listeners", include_in_schema=False)
async def listeners(db: Db) -> list[Listener]:
    return await notices.listeners(db)
