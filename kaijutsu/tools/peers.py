"""A worker's errands to peers. They go through the database, so any worker reaches any peer."""

import asyncio
import json
from contextlib import suppress

import msgspec

from kaijutsu.kernel import peers
from kaijutsu.kernel.database import Database
from kaijutsu.tools.overflow import fitted, store_in
from kaijutsu.tools.tool import Begin, Result, Site, outcome_unknown
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.peers import CallTool, Errand, Offer, Reply
from kaijutsu.types.work import RunStep

PATIENCE_SECONDS = 120.0


class Unanswered(KjError):
    """The errand was sent, and may have been carried out."""


async def require_offer(db: Database, name: str) -> Offer:
    connected = {offer.name: offer for offer in await peers.every(db) if offer.is_connected}
    if name in connected:
        return connected[name]
    if "/" not in name:
        raise KjError(f"the client {name} is not connected", "say what you need, so that a person can connect it")
    raise KjError(f"nobody is sharing /r/{name}", "read /r to see what is shared")


async def send(db: Database, offer: str, errand: Errand) -> Reply:
    request = await peers.ask(db, offer, msgspec.json.encode(errand).decode(), PATIENCE_SECONDS)
    pause = 0.002
    try:
        while True:
            await asyncio.sleep(pause := min(pause * 1.5, 0.25))
            # The reply waits in the database, so it is not lost with a restart of that.
            with suppress(Unreachable):
                if heard := await peers.hear(db, request):
                    break
    except asyncio.CancelledError:
        with suppress(KjError, TimeoutError):
            async with asyncio.timeout(2):
                await peers.hear(db, request, give_up=True)
        raise
    if heard.reply is None:
        how = f"gave no answer in {PATIENCE_SECONDS:g} seconds" if heard.is_late else "left before it answered"
        raise Unanswered(f"the client {offer.partition('/')[0]} {how}")
    return msgspec.json.decode(heard.reply, type=Reply)


def unknown(error: Unanswered) -> Result:
    return outcome_unknown(error.message)


async def call_peer(step: RunStep, site: Site, begin: Begin) -> Result:
    await require_offer(site.db, client := step.options["server"])
    await begin()
    try:
        reply = await send(
            site.db, client, CallTool(step.options["tool"], json.loads(step.options["input"]), site.context_id)
        )
    except Unanswered as error:
        return unknown(error)
    return Result(await fitted(reply.text, store_in(site.db)), int(reply.is_error))
