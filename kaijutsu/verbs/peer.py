"""The kernel's half of a peer. `kaijutsu.client.peer` is the other."""

import asyncio
import json
import re
from contextlib import suppress
from typing import Annotated

import msgspec

from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.kernel import feed, peers
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import UsageError
from kaijutsu.types.peers import Offer, OfferedTool, PeerRequest, Reply
from kaijutsu.types.servers import ListedTool
from kaijutsu.types.text import storable
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.presence import attachment_id
from kaijutsu.verbs.reading import read_json

Attachment = Annotated[str, Arg("the id of your place on the roster")]


def _table(found: list[Offer]) -> Table:
    def lends(offer: Offer) -> str:
        if offer.kind == "tools":
            return f"the tools mcp__{offer.name}__*"
        return f"/r/{offer.name}, {'writable' if offer.is_writable else 'read-only'}"

    rows = [(lends(o), o.character, "connected" if o.is_connected else "away", o.offered_at) for o in found]
    return table(["lends", "character", "state", "since"], rows, "No client lends anything. See `kj share -h`.")


def _listed(client: str, written: str) -> list[ListedTool]:
    from kaijutsu.conversation.schemas import is_portable

    def describe(tool: OfferedTool) -> ListedTool:
        name = f"mcp__{client}__{tool.name}"
        if len(name) > 64:
            raise ValueError(f"{name} is over the 64 characters that a provider takes")
        schema = {"type": "object", "properties": {}} | read_arguments(json.dumps(tool.schema))
        definition = {"name": name, "description": storable(tool.description), "schema": schema}
        return ListedTool(name, tool.name, tool.effect, json.dumps(definition, ensure_ascii=False), is_portable(schema))

    try:
        tools = msgspec.json.decode(written, type=list[OfferedTool])
        if len({tool.name for tool in tools}) < len(tools):
            raise ValueError("two have the same name")
        return [describe(tool) for tool in tools]
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        hint = "give a list of {name, description, schema, effect}, each named in letters, digits, _ and -"
        raise UsageError(f"the tools are not valid: {error}", hint) from error


@verb("peer list", Effect.READ, show=_table)
async def list_offers(caller: Caller) -> list[Offer]:
    """List the tools and folders that connected clients lend."""
    return await peers.every(await caller.db())


@verb("peer offer", Effect.WRITE, show=lambda offer: _table([offer]))
async def offer(
    caller: Caller,
    attachment: Attachment,
    name: Annotated[str, Arg("CLIENT for tools, or CLIENT/NAME for a folder")],
    *,
    tools: Annotated[str, Arg('a JSON list; "-" reads standard input', "JSON", reads_input=True)] = "[]",
    writable: Annotated[bool, Arg("the folder may be written to")] = False,
    private: Annotated[bool, Arg("offer the tools only to contexts that bind mcp__CLIENT")] = False,
) -> Offer:
    """Lend tools or a folder for as long as you are attached."""
    return await peers.offer(
        await caller.db(), attachment_id(attachment), name, _listed(name, tools), writable, private
    )


@verb("peer listen", Effect.READ, show=lambda found: "\n".join(f"{r.id} {r.offer} {r.body or ''}" for r in found))
async def listen(
    caller: Caller,
    attachment: Attachment,
    *,
    have: Annotated[str, Arg("the requests that you have in hand", "ID,ID")] = "",
    timeout: Annotated[float, Arg("give up after this long", "SECONDS")] = 20,
) -> list[PeerRequest]:
    """Wait until the requests that you have yet to answer differ from those in hand, and list them."""
    if not re.fullmatch(r"([0-9]{1,18}(,[0-9]{1,18})*)?", have):
        raise UsageError("--have takes the ids of requests", "write it like --have 12,15")
    db, attachment, in_hand = await caller.db(), attachment_id(attachment), {int(id) for id in have.split(",") if id}

    async def read() -> list[PeerRequest]:
        return await peers.requests(db, attachment, in_hand)

    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            doorbell = (await caller.doorbell()).on(peers.PEER_CHANNEL)
            return await feed.until(doorbell, attachment, read, lambda found: {r.id for r in found} != in_hand)
    return await read()


@verb("peer reply", Effect.WRITE, show=lambda id: f"answered request {id}")
async def reply(
    caller: Caller,
    id: Annotated[int, Arg("from `kj peer listen`", most=LARGEST_ID)],
    reply: Annotated[str, Arg('JSON: {text, is_error}; "-" reads standard input', reads_input=True)],
) -> int:
    """Answer a request that was sent to you, if it is still wanted."""
    read_json(reply, Reply, "the reply is not valid", 'write it like {"text": "done"}')
    await peers.answer(await caller.db(), id, reply)
    return id


@verb("peer leave", Effect.WRITE, show=lambda attachment: f"nothing is lent through {attachment}")
async def leave(caller: Caller, attachment: Attachment) -> str:
    """Take back all that you lend through an attachment."""
    await peers.withdraw(await caller.db(), attachment_id(attachment))
    return attachment
