"""Waits for the work that a verb has left to the workers, and says what came of it."""

import asyncio
from contextlib import suppress

from kaijutsu.kernel import contexts, feed, turns
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Context, Summary
from kaijutsu.verbs.caller import Caller

_RC_SECONDS = 60


async def warn_if_idle(caller: Caller) -> None:
    if not await turns.workers(await caller.db()):
        caller.notify("No worker is running, so this waits for one: `kj down`, then `kj up`, starts them.")


async def for_rc(caller: Caller, context_id: str, after: int | None) -> list[str]:
    """The errors that a context's rc left after a version, or ever. With no worker running it does not wait."""
    db = await caller.db()
    # A command or script holds a worker's slot, and may hold the very one that the rc needs.
    if caller.acting:
        return []
    with suppress(TimeoutError):
        async with asyncio.timeout(_RC_SECONDS):
            await feed.until(
                await caller.doorbell(),
                context_id,
                lambda: contexts.is_being_set_up(db, context_id),
                lambda busy: not busy,
            )
    return await contexts.rc_errors(db, context_id, after)


async def until_set_up(caller: Caller, context_id: str) -> Context:
    """A new context, once its rc has run. It is usable even if that failed."""
    for error in await for_rc(caller, context_id, None):
        caller.notify(error)
    return await contexts.find(await caller.db(), context_id)


async def for_summary(caller: Caller, summary_id: str) -> Summary:
    db = await caller.db()
    await warn_if_idle(caller)
    summary = await feed.until(
        await caller.doorbell(), summary_id, lambda: contexts.summary(db, summary_id), lambda s: s.state != "pending"
    )
    if summary.error:
        raise KjError(summary.error, summary.hint)
    if summary.blocks_left_out:
        caller.notify(f"The {summary.blocks_left_out} oldest blocks did not fit in the summary; --budget allows more.")
    return summary
