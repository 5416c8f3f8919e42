from typing import Annotated

from kaijutsu.kernel import ledger
from kaijutsu.types.calls import Table
from kaijutsu.types.records import Ask
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import table

AskRef = Annotated[str, Arg("an ask's id, or the start of it", "ID")]


def _table(asks: list[Ask]) -> Table:
    # The source is never shortened: this list is what a reviewer approves from.
    return table(
        ["id", "context", "performer", "state", "source"],
        [(a.short_id, a.context, a.performer, ", ".join(filter(None, [a.state, a.outcome])), a.source) for a in asks],
        "No ask is waiting.",
    )


def _answered(ask: Ask) -> str:
    return f"{ask.state} in {ask.context}: {ask.source}"


@verb("ledger list", Effect.READ, show=_table)
async def list_asks(
    caller: Caller,
    *,
    history: Annotated[bool, Arg("list the newest asks, answered or not")] = False,
    limit: Annotated[int, Arg("how many, with --history", "N")] = 50,
) -> list[Ask]:
    """List the asks that await an answer."""
    db = await caller.db()
    return await ledger.history(db, limit) if history else await ledger.pending(db)


@verb("ledger show", Effect.READ)
async def show(caller: Caller, ask: AskRef) -> Ask:
    """Show an ask: what would run, who answered, and what happened."""
    return await ledger.find(await caller.db(), ask)


@verb("ledger allow", Effect.WRITE, show=_answered)
async def allow(caller: Caller, ask: AskRef) -> Ask:
    """Approve an ask. Its command runs once, and the turn goes on."""
    return await ledger.allow(await caller.db(), ask)


@verb("ledger deny", Effect.WRITE, show=_answered)
async def deny(
    caller: Caller, ask: AskRef, *, reason: Annotated[str | None, Arg("what to tell the model", "TEXT")] = None
) -> Ask:
    """Refuse an ask. The model is told that nothing ran, and the turn goes on."""
    return await ledger.deny(await caller.db(), ask, reason)
