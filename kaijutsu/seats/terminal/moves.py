"""Moving between contexts."""

from collections.abc import Awaitable, Callable
from functools import partial

from kaijutsu.seats.contexts import toggle_seat
from kaijutsu.seats.terminal import menus
from kaijutsu.seats.terminal.kit import Kit
from kaijutsu.seats.terminal.overview import seat_of
from kaijutsu.types.errors import UsageError
from kaijutsu.verbs import completion
from kaijutsu.verbs import fork as fork_verbs

Choose = Callable[[], Awaitable[str | None]]


class Moves:
    def __init__(self, kit: Kit) -> None:
        self._kit, self._session = kit, kit.session

    def actions(self) -> dict[str, Callable[[], object]]:
        return {
            "picker": self.pick,
            "next": partial(self._step, 1),
            "previous": partial(self._step, -1),
            "last": lambda: self._go_if(lambda: named(self._session.came_from), "You have been nowhere else."),
            "new": partial(self.go_to, None),
            "fork": self.fork,
            "seat": lambda: self._kit.errands.do(self._toggle_seat()),
            "answer": self._answer,
            **{f"seat_{seat}": partial(self._go_to_seat, seat) for seat in range(10)},
        }

    def go(self, choose: Choose, is_on_screen: bool = False) -> None:
        """`is_on_screen` says that the blocks there are the ones that were just shown here."""
        self._kit.overlay.show(None)
        self._kit.compose.remember_command()
        self._kit.errands.do(self._session.go(choose, self._kit.compose.take(), is_on_screen))

    def go_to(self, context: str | None) -> None:
        self.go(partial(named, context))

    def go_as_written(self, written: str) -> None:
        self.go(lambda: named(self.context_named(written)))

    def context_named(self, written: str) -> str:
        typed, here = completion.split(written), self._session.here
        ref = written if typed.words else typed.current
        return here + ref.removesuffix(".") if ref.startswith(".") and here else ref

    def pick(self, folder: str | None = None) -> None:
        """Among all contexts, or among the others of one folder."""
        overview, here, width = self._session.overview, self._session.here, self._kit.screen.width
        self._kit.overlay.show(menus.picker(overview, here, self.go_to, width, folder))

    def fork(self, label: str | None = None) -> None:
        async def choose() -> str:
            if self._session.here is None:
                raise UsageError("there is nothing to fork yet", "send a prompt first")
            return (await self._kit.client.call(fork_verbs.fork, self._session.here, name=label)).id

        self.go(choose, is_on_screen=True)

    def _go_if(self, find: Choose, otherwise: str) -> None:
        async def choose() -> str | None:
            if not (found := await find()):
                self._kit.voice.say(otherwise)
            return found or self._session.here

        self.go(choose)

    def _go_to_seat(self, seat: int) -> None:
        empty = f"Seat {seat} is empty; {self._kit.keys.name('seat')} gives this context a seat."
        self._go_if(partial(self._session.overview.seated, seat), empty)

    def _step(self, by: int) -> None:
        self._go_if(lambda: self._session.overview.neighbour(self._session.here, by), "There is no other context.")

    async def _toggle_seat(self) -> None:
        client, keys = self._kit.client, self._kit.keys
        seat = seat_of(await toggle_seat(client, await client.context((await self._session.opened()).id)))
        self._kit.voice.say("Its seat is free." if seat is None else f"{keys.name(f'seat_{seat}')} comes back here.")

    def _answer(self) -> None:
        overlay = self._kit.overlay
        if ask := overlay.own_ask():
            overlay.show(ask)
        elif waiting := self._session.overview.asks:
            overlay.put_off.discard(waiting[0].id)
            self.go_to(waiting[0].context_id)
        else:
            self._kit.voice.say("No ask is waiting for you.")


async def named(context: str | None) -> str | None:
    return context
