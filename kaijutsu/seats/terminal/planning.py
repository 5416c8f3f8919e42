"""Plan mode: turning it on and off, and what to do with a finished plan."""

from functools import partial

from kaijutsu.seats.terminal.ink import ink
from kaijutsu.seats.terminal.kit import Kit
from kaijutsu.seats.terminal.menus import Menu, Row
from kaijutsu.seats.terminal.visit import Visit
from kaijutsu.verbs import start as start_verbs


class Planning:
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._offer: Menu | None = None

    async def switch(self, on: bool | None = None) -> None:
        """With None, to whichever it is not."""
        is_on = await self._kit.session.set_planning(on)
        self._kit.voice.say("Plan mode is on: the model only reads, and plans." if is_on else "Plan mode is off.")

    def offer(self) -> None:
        """Once for each plan. Typing closes the offer and goes to the draft, so that is how changes are asked for."""
        visit, overlay = self._kit.session.visit, self._kit.overlay
        if visit and visit.has_plan and visit.info.planning and overlay.may_interrupt(visit.planned_at):
            visit.has_plan = False
            rows = [
                Row("go", ink("Go ahead, and leave plan mode"), partial(self._go_ahead, visit)),
                Row("stay", ink("Keep planning"), partial(overlay.show, None)),
            ]
            hint = "Enter chooses; or type what to change"
            self._offer = Menu(ink(("Carry out this plan?", "bold")), lambda _: rows, hint, has_field=False)
            overlay.show(self._offer)

    def withdraw_if_overtaken(self) -> None:
        """Another seat may have gone ahead, or asked for changes."""
        visit, overlay = self._kit.session.visit, self._kit.overlay
        if self._offer and overlay.shown is self._offer and not (visit and visit.info.planning and not visit.turn):
            overlay.show(None)

    def _go_ahead(self, visit: Visit) -> None:
        async def start() -> None:
            await self._kit.client.call(start_verbs.start, context=visit.id, edit=True)

        if not self._kit.screen.is_mid_paste:
            self._kit.overlay.show(None)
            self._kit.errands.do(start())
