from typing import Annotated

from litestar import get, post
from litestar.params import JSONBody, QueryParameter
from msgspec import Struct

from kaijutsu.kernel import contexts, pages, turns
from kaijutsu.types.records import Turn
from kaijutsu.types.wire import Page
from kaijutsu.verbs.declare import LARGEST_ID
from kaijutsu_api.parameters import PAGE, Id, Limit, Only, Ref, page_of
from kaijutsu_api.problems import Rejection
from kaijutsu_api.visit import Db

TurnCursor = Annotated[int | None, QueryParameter(ge=0, le=LARGEST_ID, description="The `next` of the page before")]


class Prompt(Struct, forbid_unknown_fields=True):
    prompt: str
    attachments: list[str] = []


class Interruption(Struct, forbid_unknown_fields=True):
    soft: bool = False


@get("/v1/turns")
async def list_turns(db: Db, context: Only = None, cursor: TurnCursor = None, limit: Limit = PAGE) -> Page[Turn]:
    """List turns, newest first."""
    only = None if context is None else (await contexts.find(db, context)).id
    return page_of(await pages.turns(db, only, cursor, limit + 1), limit, lambda turn: turn.id)


@get("/v1/turns/{id:int}")
async def get_turn(db: Db, id: Id) -> Turn:
    """One turn."""
    if found := await turns.find_if_any(db, id):
        return found
    raise Rejection(404, f"there is no turn {id}", "use an id from /v1/turns")


@post("/v1/contexts/{ref:str}/turns")
async def drive(db: Db, ref: Ref, data: JSONBody[Prompt]) -> Turn:
    """Prompt a context's model, with the hashes of any stored objects. If a turn is under way, the prompt joins it."""
    return await turns.find(db, await turns.drive(db, ref, data.prompt, data.attachments))


@post("/v1/contexts/{ref:str}/interrupt", status_code=200)
async def interrupt(db: Db, ref: Ref, data: JSONBody[Interruption | None] = None) -> Turn:
    """Stop a context's turn; if `soft`, after this step."""
    return await turns.interrupt(db, ref, data is not None and data.soft)
