from typing import Annotated

from msgspec import Struct

from kaijutsu.kernel import blocks
from kaijutsu.types.records import Block
from kaijutsu.types.text import one_line
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, verb
from kaijutsu.verbs.display import Table


class Said(Struct, frozen=True):
    id: int


def _author(block: Block) -> str:
    return block.author + (" (scripted)" if (block.detail or {}).get("scripted") else "")


def _table(found: list[Block]) -> Table:
    return Table(
        ["id", "author", "role", "kind", "status", "content"],
        [(b.id, _author(b), b.role, b.kind, b.status, one_line(b.content, 100)) for b in found],
        "This context has no blocks.",
    )


@verb("block list", Effect.READ, show=_table)
async def list_blocks(
    caller: Caller,
    context: ContextRef,
    *,
    at: Annotated[int | None, Arg("read the context as of this version", "VERSION", most=2**63 - 1)] = None,
) -> list[Block]:
    """List a context's blocks in order. With --json, each has its whole content."""
    return await blocks.read(await caller.db(), context, at)


@verb("say", Effect.WRITE, show=lambda said: f"added block {said.id}")
async def say(
    caller: Caller,
    context: ContextRef,
    text: Annotated[str, Arg('what to write; "-" reads standard input', reads_input=True)],
) -> Said:
    """Write to a context without starting a turn."""
    return Said(await blocks.say(await caller.db(), context, text))
