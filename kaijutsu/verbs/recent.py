from typing import Annotated

from kaijutsu.kernel import contexts
from kaijutsu.kernel.blocks import newest_first
from kaijutsu.types.presence import Snapshot
from kaijutsu.verbs.block import list_blocks
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, verb


class Recent(Snapshot, frozen=True):
    has_earlier: bool


@verb("block recent", Effect.READ, show=lambda recent: list_blocks.show(recent.blocks))
async def recent(
    caller: Caller,
    context: ContextRef,
    *,
    last: Annotated[int, Arg("how many", "N", most=1_000_000, also=("--limit",))] = 20,
) -> Recent:
    """List a context's last blocks, with the version from which to follow it."""
    db = await caller.db()
    found = await contexts.find(db, context)
    blocks = await newest_first(db, found.id, found.version, last + 1)
    return Recent(found.version, blocks[:last][::-1], any(block.kind != "instruction" for block in blocks[last:]))
