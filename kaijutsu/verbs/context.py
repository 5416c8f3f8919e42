import asyncio
from contextlib import suppress
from typing import Annotated

from kaijutsu.kernel import contexts, feed
from kaijutsu.types.errors import UsageError
from kaijutsu.types.records import Context
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, ModelRef, verb
from kaijutsu.verbs.display import Table

_SETUP_SECONDS = 30


def model_of(context: Context) -> str:
    return (context.model or "no model") + (" (scripted)" if context.scripted else "")


def _table(found: list[Context]) -> Table:
    return Table(
        ["label", "id", "type", "model", "turn", "active"],
        [(c.label, c.id[:8], c.type, model_of(c), c.turn_state, c.active_at) for c in found],
        "There are no contexts yet. `kj run PROMPT` makes one.",
    )


@verb("context list", Effect.READ, show=_table)
async def list_contexts(caller: Caller) -> list[Context]:
    """List contexts, the most recently active first."""
    return await contexts.every(await caller.db())


@verb("context info", Effect.READ)
async def info(caller: Caller, context: ContextRef) -> Context:
    """Show a context's settings and state."""
    return await contexts.find(await caller.db(), context)


@verb("context create", Effect.WRITE, show=lambda c: f"created {c.label} ({c.type}, {model_of(c)}) in {c.cwd}")
async def create(
    caller: Caller,
    label: Annotated[str, Arg("its name")],
    *,
    type: Annotated[str, Arg("default or coder")] = "default",
    model: ModelRef = None,
    cwd: Annotated[str, Arg("the folder that its commands run in", "DIR")] = ".",
    performer: Annotated[
        str | None, Arg("who performs, instead of the type's own character", "CHARACTER", "--as")
    ] = None,
) -> Context:
    """Create a context."""
    db = await caller.db()
    created = await contexts.create(db, label, type, model, caller.folder(cwd), performer)
    with suppress(TimeoutError):
        async with asyncio.timeout(_SETUP_SECONDS):
            await feed.until(
                await caller.doorbell(), created, lambda: contexts.is_being_set_up(db, created), lambda busy: not busy
            )
    return await contexts.find(db, created)


@verb("context set", Effect.WRITE)
async def change(
    caller: Caller,
    context: ContextRef,
    *,
    model: ModelRef = None,
    cwd: Annotated[str | None, Arg("the folder that its commands run in", "DIR")] = None,
) -> Context:
    """Change a context's model or folder."""
    if model is None and cwd is None:
        raise UsageError("nothing to change", "give --model or --cwd")
    return await contexts.change(await caller.db(), context, model, cwd and caller.folder(cwd))
