"""Follows the whole kernel: its contexts, its pending asks and its roster.

There is no kernel-wide order to follow, since one would make all writers take turns. So this keeps the present state,
once for all its followers, and remembers at which of its own versions each part last changed. It reads every context
once, and from then on only those that the database says have changed.
"""

import asyncio
import heapq
import secrets
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from itertools import takewhile

from msgspec.structs import replace

from kaijutsu.kernel import ledger, outline, presence
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import POLL_SECONDS, Doorbell, pause, until_next_poll
from kaijutsu.kernel.presence import ROSTER_CHANNEL
from kaijutsu.types.presence import News, Roster, Writer
from kaijutsu.types.records import Ask, Context
from kaijutsu.types.wire import HEARTBEAT_SECONDS

_LEAST_SECONDS_APART = 0.2
# A follower that wants only the near contexts is started afresh rather than sent more changes than this.
_MOST_NEAR_CHANGES = 1000


class Newsroom:
    def __init__(self, db: Database, doorbell: Doorbell) -> None:
        self._db = db
        self._doorbell = doorbell
        # From a random start, so that a version from another process is not taken for one of these.
        self._first = self._version = secrets.randbits(52)
        self._mark: object = None
        # In the order in which they last changed.
        self._contexts: dict[str, tuple[int, Context]] = {}
        self._beyond: set[str] = set()
        self._asks: tuple[int, list[Ask]] = (self._first, [])
        self._roster: tuple[int, Roster] = (self._first, Roster([], []))
        self._followers: set[asyncio.Event] = set()
        self._reader: asyncio.Task[None] | None = None
        self._is_fresh = False

    async def follow(self, after: int | None = None, horizon: int | None = None) -> AsyncGenerator[News]:
        """What changed since a version, at once and then as it happens. Silence is broken by empty news.

        With `horizon`, whole news has only that many of the idle contexts beyond the horizon: the latest.
        """
        woken = asyncio.Event()
        self._followers.add(woken)
        if self._reader is None or self._reader.done():
            self._is_fresh = False
            self._reader = asyncio.create_task(self._read_on())
            self._reader.add_done_callback(lambda _: self._wake())
        reader = self._reader
        try:
            while True:
                woken.clear()
                if reader.done():
                    reader.result()
                if self._is_fresh:
                    news = self._since(after, horizon)
                    after = news.version
                    yield news
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await woken.wait()
        finally:
            self._followers.remove(woken)
            if not self._followers and self._reader:
                self._reader.cancel()
                self._reader = None

    def _since(self, after: int | None, horizon: int | None) -> News:
        if after is None or not self._first < after <= self._version:
            return self._whole(horizon)
        changed = [c for _, c in takewhile(lambda known: known[0] > after, reversed(self._contexts.values()))][::-1]
        asks = self._asks[1] if self._asks[0] > after else None
        roster = self._roster[1] if self._roster[0] > after else None
        if horizon is not None:
            if len(changed) > _MOST_NEAR_CHANGES:
                return self._whole(horizon)
            changed, roster = self._with_askers(changed, asks or []), roster and _latest(roster, horizon)
        return News(self._version, False, changed, asks, roster, len(self._beyond))

    def _whole(self, horizon: int | None) -> News:
        shown, asks, roster = list(self._live()), self._asks[1], self._roster[1]
        if horizon is not None:
            near = [c for c in shown if c.placement != "horizon" or c.turn_state in ("queued", "running", "waiting")]
            far = heapq.nlargest(horizon, (c for c in shown if c.placement == "horizon"), key=lambda c: c.active_at)
            shown, roster = self._with_askers(near + far, asks), _latest(roster, horizon)
        return News(self._version, True, shown, asks, roster, len(self._beyond))

    def _live(self) -> Iterator[Context]:
        return (context for _, context in self._contexts.values() if context.state != "archived")

    def _with_askers(self, contexts: list[Context], asks: list[Ask]) -> list[Context]:
        """And all above them, so that a follower can tell whose child is waiting."""
        found = {context.id: context for context in contexts}
        for ask in asks:
            id: str | None = ask.context_id
            while id and id in self._contexts and (context := self._contexts[id][1]).state != "archived":
                found[id], id = context, context.parent_id
        return list(found.values())

    async def _read_on(self) -> None:
        rung = asyncio.Event()
        with self._doorbell.hearing(None, rung.set), self._doorbell.on(ROSTER_CHANNEL).hearing(None, rung.set):
            while True:
                began, is_first = time.monotonic(), not self._is_fresh
                await self._read()
                took = 0 if is_first else time.monotonic() - began
                # However busy the machine is, it rests for as long as it read.
                await asyncio.sleep(min(POLL_SECONDS, max(_LEAST_SECONDS_APART - took, took)))
                await pause(rung, until_next_poll())

    async def _read(self) -> None:
        """Nothing is kept until all is read, since the last follower may leave at any await."""
        mark, ids = await outline.changed(self._db, self._mark)
        if ids is None:
            contexts = await outline.live_or_among(self._db, [context.id for context in self._live()])
        else:
            contexts = await outline.described(self._db, ids)
        asks = await ledger.pending(self._db) if ids != [] or self._asks[1] else []
        roster = Roster(await presence.attached(self._db), await self._read_writers(ids))

        found = {context.id for context in contexts}
        if ids is not None:
            # Followers know one way for a context to leave, so a deleted one is told as archived.
            gone = [self._contexts[id][1] for id in ids if id not in found and id in self._contexts]
            contexts += [replace(context, state="archived", placement="horizon", seat=None) for context in gone]
            contexts += self._with_renamed_parent(contexts)
        elif any(context.id not in found for context in self._live()):
            # After a restore, everyone gets the whole state.
            self._contexts, self._beyond, self._first, self._is_fresh = {}, set(), self._version, False

        self._mark, version = mark, self._version + 1
        changed = [c for c in contexts if self._is_news(c)]
        for context in changed:
            self._keep(version, context)
        if asks != self._asks[1]:
            self._asks = (version, asks)
        if roster != self._roster[1]:
            self._roster = (version, roster)
        if changed or version in (self._asks[0], self._roster[0]) or not self._is_fresh:
            self._version, self._is_fresh = version, True
            self._wake()

    async def _read_writers(self, changed: list[str] | None) -> list[Writer]:
        known = self._roster[1].wrote
        if changed is None:
            return await presence.writers(self._db)
        # Time alone takes writers off the list, and these first: the earliest, and those of the stillest context.
        stillest = min(
            (self._contexts[writer.context_id][1] for writer in known if writer.context_id in self._contexts),
            key=lambda context: context.active_at,
            default=None,
        )
        due = {known[-1].context_id, stillest.id} if stillest else set()
        asked = due.union(changed)
        if not asked:
            return known
        fresh = await presence.writers(self._db, list(asked))
        if any(
            writer not in fresh for writer in known if writer.context_id in due and writer.context_id not in changed
        ):
            return await presence.writers(self._db)
        if not changed:
            return known
        others = [writer for writer in known if writer.context_id not in asked]
        return sorted(fresh + others, key=lambda writer: writer.wrote_at, reverse=True)

    def _with_renamed_parent(self, read: list[Context]) -> list[Context]:
        renamed = {
            c.id: c.label for c in read if c.id not in self._contexts or self._contexts[c.id][1].label != c.label
        }
        if not renamed:
            return []
        fresh = {context.id for context in read}
        return [
            replace(c, parent=renamed[c.parent_id])
            for c in self._live()
            if c.parent_id in renamed and c.id not in fresh
        ]

    def _is_news(self, context: Context) -> bool:
        """An archived context is told once."""
        if context.id not in self._contexts:
            return True
        known = self._contexts[context.id][1]
        return known != context and not known.state == context.state == "archived"

    def _keep(self, version: int, context: Context) -> None:
        self._contexts.pop(context.id, None)
        self._contexts[context.id] = (version, context)
        if context.placement == "horizon" and context.state != "archived":
            self._beyond.add(context.id)
        else:
            self._beyond.discard(context.id)

    def _wake(self) -> None:
        for woken in self._followers:
            woken.set()


def _latest(roster: Roster, horizon: int) -> Roster:
    """With a writer for each seat, and for each context that is shown beyond them."""
    return Roster(roster.attached, roster.wrote[: 20 + horizon])
