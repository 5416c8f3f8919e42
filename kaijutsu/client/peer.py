"""A client that lends a kernel something of its own machine: tools, or a folder."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec

from kaijutsu.client.base import Client, Outage
from kaijutsu.types.errors import Code, KjError, Unreachable, ignoring
from kaijutsu.types.peers import CallTool, Errand, Offer, OfferedTool, PeerRequest, Reply
from kaijutsu.types.text import storable

Answerer = Callable[[Errand], Awaitable[Reply]]
# Given a model's input, it returns the result. What it raises is a tool error.
Handler = Callable[[dict[str, Any]], Awaitable[str]]


class Peer:
    def __init__(self, client: Client, attachment: str, name: str, answer: Answerer, flags: list[str], tools: str):
        self.name = name
        self._client = client
        self._attachment = attachment
        self._answer = answer
        self._flags = flags
        self._tools = tools

    async def post(self, context: str, text: str) -> None:
        """Tell a context what the user just did. It starts no turn, and the model reads it with its next request."""
        flags = ["--kind=notification", "--content=-"]
        await self._client.run(object, "block", "create", *flags, "--", context, input=f"{self.name}: {text}")

    async def offer(self) -> Offer:
        words = ["peer", "offer", "--tools=-", *self._flags, "--", self._attachment, self.name]
        return await self._client.run(Offer, *words, input=self._tools)

    async def serve(self) -> None:
        """Answer requests, each once and all at the same time, until cancelled. It outlasts any outage."""
        # A request stays in hand until the kernel no longer lists it, so none is started twice.
        in_hand: dict[int, asyncio.Task[None]] = {}
        outage, is_away = Outage(math.inf), False
        try:
            while True:
                try:
                    wanted = {request.id: request for request in await self._listen(list(in_hand))}
                except Unreachable as error:
                    if not is_away:
                        self._client.notify(f"Waiting for the kernel: {error.message}")
                    is_away = True
                    await outage.sit_out(error)
                    continue
                outage.end()
                is_away = False
                for id in in_hand.keys() - wanted.keys():
                    in_hand.pop(id).cancel()
                for id in sorted(wanted.keys() - in_hand.keys()):
                    in_hand[id] = asyncio.create_task(self._serve_one(wanted[id]))
        finally:
            for task in in_hand.values():
                task.cancel()

    async def _listen(self, in_hand: list[int]) -> list[PeerRequest]:
        have = f"--have={','.join(map(str, in_hand))}"
        with ignoring(Code.OFFER_LAPSED):
            return await self._client.run(list[PeerRequest], "peer", "listen", self._attachment, have)
        # After a long sleep. Its place on the roster comes back by itself, at the next renewal.
        with ignoring(Code.NOT_ATTACHED):
            await self.offer()
            return []
        await asyncio.sleep(1)
        return []

    async def _serve_one(self, request: PeerRequest) -> None:
        try:
            reply = await self._answer(msgspec.json.decode(request.body or "", type=Errand))
            written = msgspec.json.encode(msgspec.structs.replace(reply, text=storable(reply.text[:1_000_000])))
        except Exception as error:
            told = error.in_one_line if isinstance(error, KjError) else repr(error)
            written = msgspec.json.encode(Reply(storable(told), is_error=True))
        outage = Outage(self._client.patience)
        try:
            while True:
                try:
                    await self._client.run(int, "peer", "reply", str(request.id), "-", input=written.decode())
                    return
                except Unreachable as error:
                    await outage.sit_out(error)
        except KjError as error:
            self._client.notify(f"A result could not be handed back: {error.message}")


@asynccontextmanager
async def lending(
    client: Client,
    name: str,
    answer: Answerer,
    tools: Sequence[OfferedTool] = (),
    writable: bool = False,
    private: bool = False,
) -> AsyncIterator[Peer]:
    """The offer stands for the length of this, and is answered while `Peer.serve` runs."""
    async with client.attached("share" if "/" in name else "peer") as attachment:
        flags = ["--writable"] * writable + ["--private"] * private
        peer = Peer(client, attachment.id, name, answer, flags, msgspec.json.encode(tools).decode())
        await peer.offer()
        try:
            yield peer
        finally:
            with suppress(KjError, TimeoutError):
                async with asyncio.timeout(2):
                    await client.run(str, "peer", "leave", attachment.id)


@asynccontextmanager
async def offering(client: Client, name: str, tools: Sequence[tuple[OfferedTool, Handler]]) -> AsyncIterator[Peer]:
    """Lend tools, which models call as mcp__NAME__TOOL."""
    handlers: Mapping[str, Handler] = {tool.name: handler for tool, handler in tools}

    async def answer(errand: Errand) -> Reply:
        if not isinstance(errand, CallTool) or errand.tool not in handlers:
            raise KjError(f"{name} no longer has that tool")
        return Reply(await handlers[errand.tool](errand.input))

    async with lending(client, name, answer, [tool for tool, _ in tools]) as peer:
        yield peer
