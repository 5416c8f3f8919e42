"""A kernel that is reached through its database."""

import asyncio
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import Any, TypeVar

from kaijutsu.client.base import BoundVerb, Client
from kaijutsu.kernel import blocks, contexts, feed, objects, presence
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import Doorbell, pause
from kaijutsu.kernel.newsroom import Newsroom
from kaijutsu.types.calls import Answer
from kaijutsu.types.presence import Attachment, News, Snapshot
from kaijutsu.types.records import Change, Context, StoredObject

T = TypeVar("T")

_WHOLE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class PostgresClient(Client):
    def __init__(
        self,
        db: Database,
        doorbell: Callable[[], Awaitable[Doorbell]],
        answer: Callable[[Sequence[str], str], Awaitable[Answer]],
        notify: Callable[[str], None],
        call: Callable[[Any], Awaitable[Any]] | None = None,
    ) -> None:
        """The verbs stand above this package, so `kaijutsu.verbs.caller.client_of` hands in what runs them.

        `answer` runs a command line, and `call` a bound verb, which is otherwise written as a command line.
        """
        super().__init__(notify)
        self._db = db
        self._doorbell = doorbell
        self._answer = answer
        self._call_here = call

    async def answer(self, argv: Sequence[str], input: str = "") -> Answer:
        return await self._answer(argv, input)

    async def _call(self, bound: BoundVerb[T]) -> T:
        result: T = await (self._call_here or super()._call)(bound)
        return result

    async def context(self, ref: str) -> Context:
        # Following and attaching pass an id, which needs no command line to be parsed.
        return await (contexts.find(self._db, ref) if _WHOLE_ID.fullmatch(ref) else super().context(ref))

    async def put(self, read: Callable[[int], bytes], content_type: str, name: str | None = None) -> StoredObject:
        return await objects.put(self._db, read, content_type, name)

    async def stored(self, hash: str) -> StoredObject:
        return await objects.find(self._db, hash)

    async def get(self, whole_hash: str, write: Callable[[bytes], object]) -> None:
        await objects.get(self._db, whole_hash, write)

    async def _snapshot(self, context_id: str) -> Snapshot:
        version = (await contexts.find(self._db, context_id)).version
        return Snapshot(version, await blocks.read(self._db, context_id, version))

    async def _changes(self, context_id: str, after: int) -> AsyncGenerator[list[Change]]:
        rung, doorbell = asyncio.Event(), await self._doorbell()
        with doorbell.hearing(context_id, rung.set):
            while True:
                yield (changes := await feed.read(self._db, context_id, after))
                after += len(changes)
                if not feed.is_full(changes):
                    await pause(rung, doorbell.poll_seconds)

    async def _news(self, after: int | None) -> AsyncGenerator[News]:
        async with aclosing(Newsroom(self._db, await self._doorbell()).follow(after)) as bulletins:
            async for news in bulletins:
                yield news

    async def _attach(self, id: str, seat: str, context_id: str | None) -> Attachment:
        return await presence.attach(self._db, id, seat, context_id)

    async def _detach(self, id: str) -> None:
        await presence.detach(self._db, id)
