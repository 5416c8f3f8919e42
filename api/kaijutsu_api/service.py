"""What all of a process's requests share."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Self

from kaijutsu.cluster.address import Address
from kaijutsu.cluster.home import Home
from kaijutsu.kernel import release, visitors
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import CONTEXT_CHANNEL, POLL_SECONDS, Doorbell
from kaijutsu.kernel.newsroom import Newsroom
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu_api.limits import Limits, Meter
from kaijutsu_api.problems import Rejection
from kaijutsu_api.tails import Tails

log = logging.getLogger("kaijutsu.api")

_REQUEST_CONNECTIONS = 10
_FEED_CONNECTIONS = 4
_SCHEMA_SECONDS = 5


class Service(AsyncExitStack):
    def __init__(self, home: Home, address: Address, limits: Limits, ticket: str | None = None) -> None:
        super().__init__()
        self.home = home
        self.address = address
        # What the supervisor knows this process by. None if no supervisor started it.
        self.ticket = ticket
        self.meter = Meter(limits)
        self._watched: defaultdict[int, set[asyncio.Future[None]]] = defaultdict(set)
        self._matched_at = -math.inf

    async def __aenter__(self) -> Self:
        url = self.home.database_url
        # Both act as the service itself. Feeds have their own, so that writers who wait for a lock never stall them.
        self.requests = await self.enter_async_context(Database(url, _REQUEST_CONNECTIONS))
        self.db = await self.enter_async_context(Database(url, _FEED_CONNECTIONS))
        self.doorbell = await self.enter_async_context(Doorbell(url, CONTEXT_CHANNEL))
        self.newsroom = Newsroom(self.db, self.doorbell)
        self.tails = Tails(self.db, self.doorbell)
        self.callback(asyncio.create_task(self._poll()).cancel)
        return self

    async def require_schema(self, at_most_seconds_ago: float = _SCHEMA_SECONDS) -> None:
        if time.monotonic() - self._matched_at >= at_most_seconds_ago:
            try:
                await release.require_match(self.db)
            except Unreachable:
                raise
            except KjError as error:
                self._matched_at = -math.inf
                raise Rejection(503, error.message, f"on the API's machine, {error.hint}") from error
            self._matched_at = time.monotonic()

    @contextmanager
    def watching(self, token_id: int) -> Iterator[asyncio.Future[None]]:
        """A future that is done once this token has been revoked or has expired."""
        ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._watched[token_id].add(ended)
        try:
            yield ended
        finally:
            self._watched[token_id].remove(ended)
            if not self._watched[token_id]:
                del self._watched[token_id]

    async def _poll(self) -> None:
        """Two statements a second, however many sockets there are."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self.meter.forget_idle()
            try:
                # The tails go first, since they tell their followers if the database is away.
                await self.tails.poll()
                await self._end_sockets()
            except KjError as error:
                log.warning("cannot poll: %s", error)

    async def _end_sockets(self) -> None:
        for token_id in await visitors.ended_tokens(self.db, self._watched) if self._watched else ():
            for ended in self._watched.get(token_id, ()):
                with suppress(asyncio.InvalidStateError):
                    ended.set_result(None)
