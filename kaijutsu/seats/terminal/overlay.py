"""Which card or menu has the keyboard, and what its keys do."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from prompt_toolkit.document import Document
from rich.text import Text

from kaijutsu.client.base import Client
from kaijutsu.seats.question import Choice, decide
from kaijutsu.seats.terminal import asking, commands, menus
from kaijutsu.seats.terminal.bindings import Bindings
from kaijutsu.seats.terminal.ink import QUIET, Lines, ink
from kaijutsu.seats.terminal.menus import Menu
from kaijutsu.seats.terminal.screen import Screen
from kaijutsu.seats.terminal.session import Session
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Ask

# An ask's card takes the keyboard only after this long without a key, so that it never splits a sentence.
_QUIET_SECONDS = 0.6


class Overlay:
    """At a card and its menus, whatever is typed goes into a field. No character answers anything by itself."""

    def __init__(
        self, client: Client, me: str, session: Session, screen: Screen, do: Callable[[Awaitable[None]], object]
    ) -> None:
        self.shown: Menu | Ask | None = None
        # The asks whose cards do not come up by themselves.
        self.put_off: set[str] = set()
        self._client, self._me, self._session, self._screen, self._do = client, me, session, screen, do
        screen.field.on_text_changed += lambda _: self._give_way()

    def actions(self) -> dict[str, Callable[[], object]]:
        return {
            "once": partial(self._decide, Choice("allow")),
            "always": self._remember,
            "deny": partial(self._follow_up, menus.denying),
            "details": lambda: self._do(self._details()),
            "later": self.dismiss,
            "up": partial(self._move, -1),
            "down": partial(self._move, 1),
            "close": self.dismiss,
        }

    def lines(self, keys: Bindings) -> Lines:
        typed, width, most = self._screen.field.text, self._screen.width, max(1, min(12, self._screen.height - 7))
        if isinstance(self.shown, Menu):
            return self.shown.lines(typed, width, most)
        return menus.card(self.shown, keys, width, typed, most) if self.shown else []

    def show(self, shown: Menu | Ask | None) -> None:
        """What was typed at a card follows it through its menus, and then goes to the draft."""
        left = self.answering()
        typed = self._screen.field.text if left else ""
        self.shown = asking.question(shown, self._decide) if isinstance(shown, Ask) and shown.is_question else shown
        self._screen.focus("draft" if shown is None else "field")
        if left and (reached := self.answering()) and reached.id == left.id:
            self._screen.field.insert_text(typed)
        else:
            self._keep(typed)

    def submit(self, keys: Bindings) -> None:
        """Acts on the line in the field. At a card, unless all of it names an action, it is a reason to deny."""
        typed = self._screen.field.text
        if isinstance(self.shown, Menu):
            if row := self.shown.selected(typed):
                row.choose()
            return
        action = keys.answer(typed)
        if action in ("once", "always") and self._screen.is_mid_paste:
            self._screen.field.insert_text("\n")
        elif action:
            self._screen.field.reset()
            self.actions()[action]()
        elif typed.strip():
            self._decide(Choice("deny", reason=typed.strip()))

    def dismiss(self) -> None:
        """From a card's menu, back to the card."""
        ask = self.answering()
        if ask and (ask.is_question or isinstance(self.shown, Ask)):
            self.put_off.add(ask.id)
            ask = None
        self.show(ask)

    def own_ask(self) -> Ask | None:
        ask = self._session.visit.ask if self._session.visit else None
        return ask if ask and ask.reviewer == self._me and ask.state == "pending" else None

    def offer_card(self) -> None:
        visit, ask = self._session.visit, self.own_ask()
        if visit and ask and ask.id not in self.put_off and self.may_interrupt(visit.asked_at):
            self.show(ask)

    def may_interrupt(self, since: float) -> bool:
        """Whether something that came up then may take the keyboard now."""
        return not self.shown and time.monotonic() - max(since, self._screen.last_key_at) > _QUIET_SECONDS

    def close_if_answered(self) -> None:
        answering, pending = self.answering(), self.own_ask()
        if answering and not (pending and pending.id == answering.id):
            self.show(None)

    def answering(self) -> Ask | None:
        return self.shown.ask if isinstance(self.shown, Menu) else self.shown

    def _give_way(self) -> None:
        if isinstance(self.shown, Menu) and not self.shown.has_field and (typed := self._screen.field.text):
            self.show(None)
            self._keep(typed)

    def _keep(self, typed: str) -> None:
        if typed:
            self._screen.draft.document = Document("\n".join(filter(None, [self._screen.draft.text, typed])))

    def _follow_up(self, menu: Callable[[Ask, Callable[[Choice], object]], Menu]) -> None:
        if ask := self.answering():
            self.show(menu(ask, self._decide))

    def _remember(self) -> None:
        if (ask := self.answering()) and not ask.offers:
            self._screen.print([Text(), ink(("· No rule could cover this, so it cannot be remembered.", QUIET))])
        else:
            self._follow_up(menus.remembering)

    def _decide(self, choice: Choice) -> None:
        """The answer goes to the ask that was on the screen, whatever has happened since."""

        async def send(ask: Ask) -> None:
            try:
                await decide(self._client, ask, choice)
            except KjError:
                self.put_off.discard(ask.id)
                self._keep(choice.reason or "")
                raise

        if choice.answer in ("allow", "reply") and self._screen.is_mid_paste:
            self._screen.field.insert_text("\n")
        elif ask := self.answering():
            self.put_off.add(ask.id)
            self._screen.field.reset()
            self.show(None)
            self._do(send(ask))

    async def _details(self) -> None:
        if ask := self.answering():
            answer = await self._client.answer(["ledger", "show", ask.id])
            if answer.failure:
                raise answer.failure.error()
            self._screen.print([Text(), *commands.displayed(answer.display, self._screen.width)])

    def _move(self, by: int) -> None:
        if isinstance(self.shown, Menu):
            self.shown.move(self._screen.field.text, by)
