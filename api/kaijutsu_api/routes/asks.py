from typing import Annotated, Literal

from litestar import get, post
from litestar.params import JSONBody, PathParameter, QueryParameter
from msgspec import Struct

from kaijutsu.kernel import contexts, ledger, pages
from kaijutsu.types.records import Ask
from kaijutsu.types.wire import Page
from kaijutsu_api.parameters import PAGE, Cursor, Limit, Only, page_of
from kaijutsu_api.visit import Db

AskId = Annotated[str, PathParameter(description="An ask's id, or the start of it")]
AskState = Literal["pending", "allowed", "denied", "cancelled", "void", "undecided"]


class Approval(Struct, forbid_unknown_fields=True):
    remember: Literal["session", "schedule", "project", "always"] | None = None
    family: bool = False
    prefix: list[str] | None = None
    resume: bool = True


class Reason(Struct, forbid_unknown_fields=True):
    reason: str | None = None


class Reply(Struct, forbid_unknown_fields=True):
    answer: str


class Escalation(Reason, forbid_unknown_fields=True):
    to: str | None = None


@get("/v1/asks")
async def list_asks(
    db: Db,
    # Litestar keeps the name `state` for itself.
    wanted: Annotated[AskState | None, QueryParameter(name="state")] = None,
    context: Only = None,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[Ask]:
    """List the ledger, newest first."""
    only = None if context is None else (await contexts.find(db, context)).id
    return page_of(await pages.asks(db, wanted, only, cursor, limit + 1), limit, lambda ask: ask.id)


@get("/v1/asks/{id:str}")
async def get_ask(db: Db, id: AskId) -> Ask:
    """An ask: what would run, who answered, and what happened."""
    return await ledger.find(db, id)


@post("/v1/asks/{id:str}/allow", status_code=200)
async def allow(db: Db, id: AskId, data: JSONBody[Approval | None] = None) -> Ask:
    """Approve an ask that you review. Its action starts at most once."""
    how = data or Approval()
    return await ledger.allow(db, id, how.remember, how.family, how.prefix, how.resume)


@post("/v1/asks/{id:str}/answer", status_code=200)
async def answer(db: Db, id: AskId, data: JSONBody[Reply]) -> Ask:
    """Answer a model's question, in words or by a choice's number."""
    return await ledger.answer(db, id, data.answer)


@post("/v1/asks/{id:str}/deny", status_code=200)
async def deny(db: Db, id: AskId, data: JSONBody[Reason | None] = None) -> Ask:
    """Refuse an ask that you review."""
    return await ledger.deny(db, id, (data or Reason()).reason)


@post("/v1/asks/{id:str}/cancel", status_code=200)
async def cancel(db: Db, id: AskId, data: JSONBody[Reason | None] = None) -> Ask:
    """Withdraw an ask that you caused or would perform."""
    return await ledger.cancel(db, id, (data or Reason()).reason)


@post("/v1/asks/{id:str}/escalate", status_code=200)
async def escalate(db: Db, id: AskId, data: JSONBody[Escalation | None] = None) -> Ask:
    """Pass an ask that you review to someone else; with no name, to the default reviewer."""
    how = data or Escalation()
    return await ledger.escalate(db, id, how.to, how.reason)
