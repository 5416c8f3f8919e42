"""What every seat does to a context."""

from contextlib import aclosing

from kaijutsu.client.base import Client
from kaijutsu.types.errors import Code, ignoring
from kaijutsu.types.presence import Snapshot
from kaijutsu.types.records import Context, Turn, TurnChanges
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import turn as turn_verbs
from kaijutsu.verbs.start import fresh_label


async def create(client: Client, name: str, *flags: str) -> Context:
    """Under a label that is made from `name` and that no other has."""
    while True:
        with ignoring(Code.LABEL_TAKEN):
            return await client.run(Context, "context", "create", fresh_label(name), *flags)


async def snapshot(client: Client, context_id: str) -> Snapshot:
    async with aclosing(client.follow(context_id)) as changes:
        first = await anext(changes)
    assert isinstance(first, Snapshot)
    return first


async def endings(client: Client, context_id: str, shown: Snapshot) -> dict[int, TurnChanges]:
    """The lines on changed files that belong among a context's last blocks, by the block that each comes after."""
    if not shown.blocks:
        return {}
    found = await client.call(turn_verbs.changes, context_id, at=shown.version, last=len(shown.blocks))
    return {ending.block: ending for ending in found}


async def interrupt(client: Client, context_id: str, soft: bool = False) -> Turn | None:
    """None if its turn had already ended."""
    with ignoring(Code.NO_LIVE_TURN):
        return await client.call(turn_verbs.interrupt, context_id, soft=soft)
    return None


async def toggle_seat(client: Client, context: Context) -> Context:
    """Give a context a numbered seat, or free the one that it has."""
    if context.placement == "active":
        return await client.call(context_verbs.demote, context.id)
    seat = None
    if context.placement == "horizon":
        # Naming a seat gets there in one step, so the context stays where it is if none is free.
        taken = {other.seat for other in await client.call(context_verbs.list_contexts)}
        seat = min(set(range(10)) - taken, default=0)
    return await client.call(context_verbs.promote, context.id, seat=seat)
