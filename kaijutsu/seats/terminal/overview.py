"""All the contexts of a kernel, and which of them need this person."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

from kaijutsu.client.base import Client
from kaijutsu.types.presence import Attachment, News
from kaijutsu.types.records import Ask, Context, Turn
from kaijutsu.verbs import turn as turn_verbs


class Overview:
    def __init__(self, client: Client, me: str) -> None:
        self.contexts: dict[str, Context] = {}
        self.attached: list[Attachment] = []
        # Those that this person reviews, oldest first.
        self.asks: list[Ask] = []
        self._client = client
        self._me = me
        # The turns that this person asked for, which have ended and which they have not looked at, by context.
        self._ended: dict[str, Turn] = {}
        self._seen: set[int] = set()
        self._has_news = asyncio.Event()

    async def follow(self, calls: Callable[[Ask | Turn], None], heard: Callable[[], None]) -> None:
        """Without end. `calls` is told once of each ask or ended turn that comes to need this person."""
        async with aclosing(self._client.news()) as bulletins:
            async for news in bulletins:
                known = {ask.id for ask in self.asks} | {turn.id for turn in self._ended.values()}
                await self._take(news)
                for caller in self._callers() if self._has_news.is_set() else ():
                    if caller.id not in known:
                        calls(caller)
                self._has_news.set()
                heard()

    def need(self, context_id: str) -> str | None:
        """One of "asks", "failed" and "finished", if it needs this person."""
        if any(ask.context_id == context_id for ask in self.asks):
            return "asks"
        turn = self._ended.get(context_id)
        return None if turn is None else "failed" if turn.state == "failed" else "finished"

    def unread(self) -> list[str]:
        return list(self._ended)

    async def mark_read(self, context_id: str, turn_id: int | None = None) -> None:
        ended = self._ended.pop(context_id, None)
        if turn_id := turn_id or (ended.id if ended else None):
            self._seen.add(turn_id)
            await self._client.call(turn_verbs.show, turn_id)

    async def seated(self, seat: int) -> str | None:
        await self._has_news.wait()
        return next((context.id for context in self.contexts.values() if seat_of(context) == seat), None)

    async def neighbour(self, here: str | None, by: int) -> str | None:
        await self._has_news.wait()
        ring = [context.id for context in self._ring()]
        if not set(ring) - {here}:
            return None
        return ring[(ring.index(here) + by) % len(ring)] if here and here in ring else ring[min(by, 0)]

    def _ring(self) -> list[Context]:
        """The order of next and previous, which activity does not shuffle: the seats, then the recent by age."""
        near = [context for context in self.contexts.values() if context.placement != "horizon"]
        return sorted(
            near, key=lambda context: (10 if (seat := seat_of(context)) is None else seat, context.created_at)
        )

    def by_need(self) -> list[Context]:
        """The order of the picker."""

        def place(context: Context) -> tuple[int, int, float]:
            urgency = ("asks", "failed", "finished", None).index(self.need(context.id))
            return urgency, 10 if (seat := seat_of(context)) is None else seat, -context.active_at.timestamp()

        return sorted((context for context in self.contexts.values() if context.type != "scribe"), key=place)

    def _callers(self) -> list[Ask | Turn]:
        return [*self.asks, *self._ended.values()]

    async def _take(self, news: News) -> None:
        # A short turn may begin and end between two bulletins, so any change to a context at rest counts.
        may_differ = news.whole or any(c.turn_state != "running" or c.id in self._ended for c in news.contexts)
        known = ({} if news.whole else self.contexts) | {context.id: context for context in news.contexts}
        self.contexts = {id: context for id, context in known.items() if context.state != "archived"}
        if news.asks is not None:
            self.asks = [ask for ask in news.asks if ask.reviewer == self._me]
        if news.roster is not None:
            self.attached = news.roster.attached
        if may_differ:
            near = {context.id for context in self._ring() if context.type != "musician"}
            self._ended = {
                turn.context_id: turn
                for turn in turn_verbs.turns_in(await self._client.call(turn_verbs.ps, no_schedules=True))
                if turn.ended_at
                and turn.requester == self._me
                and turn.context_id in near
                and turn.id not in self._seen
            }


def seat_of(context: Context) -> int | None:
    return context.seat if context.placement == "active" else None
