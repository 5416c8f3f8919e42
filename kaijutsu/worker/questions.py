"""A server's question to the person. It is an ask like the model's own, but the call that it came in stays open."""

import asyncio
from contextlib import suppress

from kaijutsu.kernel import ledger
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.work import Holder
from kaijutsu.tools.ask import worded
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.records import Ask

_POLL_SECONDS = 0.3


async def put(
    db: Database, holder: Holder, during: str, question: str, choices: list[str], takes_number: bool
) -> Ask | None:
    intent = worded(question, choices, takes_number)
    async with holder.questioning:
        try:
            raised = await holder.put_question(during, intent.source, intent.options)
            return await _decided(db, raised) if raised else None
        except asyncio.CancelledError:
            # If this fails, the turn's next step takes it back.
            with suppress(KjError):
                await holder.drop_question()
            raise


async def _decided(db: Database, question: str) -> Ask:
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        with suppress(Unreachable):
            if (ask := await ledger.find(db, question)).state != "pending":
                return ask
