"""Puts the chat together: what the band shows, and where each key and each line that is sent goes."""

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, is_searching
from rich.text import Text

from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home
from kaijutsu.seats.terminal import band, keymap, pasting, work
from kaijutsu.seats.terminal.bindings import Bindings
from kaijutsu.seats.terminal.compose import Compose, editing_keys, is_command
from kaijutsu.seats.terminal.errands import Errands, Voice
from kaijutsu.seats.terminal.ink import BAD, QUIET, Lines, clip, ink
from kaijutsu.seats.terminal.kit import Kit
from kaijutsu.seats.terminal.menus import Menu
from kaijutsu.seats.terminal.moves import Moves, named
from kaijutsu.seats.terminal.overlay import Overlay
from kaijutsu.seats.terminal.planning import Planning
from kaijutsu.seats.terminal.rewinding import Rewinding
from kaijutsu.seats.terminal.running import Running
from kaijutsu.seats.terminal.screen import Screen
from kaijutsu.seats.terminal.session import NewContext, Session
from kaijutsu.seats.terminal.slash import Slash
from kaijutsu.seats.terminal.slash_menu import UNFINISHED, SlashMenu, is_own_command
from kaijutsu.types.commands import Command, invocation_in
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Ask, Turn
from kaijutsu.verbs import stakes
from kaijutsu.verbs.caller import Caller

Attach = Callable[[str], Awaitable[tuple[list[str], list[str]]]]

# Whoever has pressed no key for this long may be looking elsewhere.
_AWAY_SECONDS = 15
_PATIENCE_SECONDS = 4


class Chat:
    def __init__(
        self,
        caller: Caller,
        client: Client,
        me: str,
        keys: Bindings,
        history: Path,
        attach: Attach,
        new: NewContext,
        can_attach: Callable[[Path], bool] = Path.is_file,
    ) -> None:
        self._caller, self._client, self._me, self._keys, self._attach = caller, client, me, keys, attach
        self._compose = Compose(caller, client, history, self.notify, SlashMenu(self._listed_commands))
        self._draft = self._compose.buffer
        self.session = Session(client, me, self._compose, self, new)
        self._may_leave = False
        self._screen = screen = Screen(self, self._draft, bound := editing_keys(), keys.editing)
        self._voice = Voice(screen)
        self._errands = Errands(screen, self._voice)
        self._do = self._errands.do
        self._overlay = Overlay(client, me, self.session, screen, self._do)
        self._rewinding = Rewinding(client, self.session, self._overlay, screen, self._do)
        kit = Kit(caller, client, keys, self._compose, self.session, screen, self._overlay, self._voice, self._errands)
        self._moves, self._planning = Moves(kit), Planning(kit)
        self._running = Running(kit, self._moves, self._rewinding)
        self._slash = Slash(kit, self._moves, self._rewinding, self._running, self._planning, self._prompt)
        keymap.bind(bound, kit, Condition(lambda: self._running.task is not None), partial(self._act, self._actions()))
        pasting.bind_drops(bound, self._draft, can_attach)

    async def run(self, context: str | None, greeting: Lines) -> None:
        self._caller.notify = self._client.notify = self.notify
        self._client.patience = _PATIENCE_SECONDS
        try:
            self.print(greeting)
            await self.session.go(partial(named, context), "")
            self.session.begin()
            self.keep(self._tick())
            for ending in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(ending, self._screen.close)
            with suppress(EOFError):
                await self._screen.app.run_async(set_exception_handler=False)
        finally:
            await self._leave()

    async def _leave(self) -> None:
        self._overlay.show(None)
        self._compose.remember_command()
        if self._running.task:
            self._running.task.cancel()
        try:
            async with asyncio.timeout(3 * _PATIENCE_SECONDS):
                await self._errands.finish()
                await self.session.save()
        except (KjError, TimeoutError):
            self._compose.remember(self._draft.text)
            self.notify("The kernel could not keep your draft, so it is in the history: press Up next time.")
        await self._errands.cancel()
        with suppress(OSError):
            self._screen.flush()

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(0.125)
            visit = self.session.visit
            self._voice.fade()
            if not (self._draft.text or self._running.task or is_searching()):
                self._overlay.offer_card()
                self._planning.offer()
            if self._running.task or (visit and visit.turn and not visit.ask):
                self.changed()

    # What the session needs.

    def width(self) -> int:
        return self._screen.width

    def print(self, lines: Lines) -> None:
        self._screen.print(lines)

    def notify(self, text: str) -> None:
        self._voice.notify(text)

    def changed(self) -> None:
        self._screen.app.invalidate()

    def calls(self, caller: Ask | Turn | None) -> None:
        """With None, the turn here has ended."""
        if self._keys.bell and (caller or time.monotonic() - self._screen.last_key_at > _AWAY_SECONDS):
            self._screen.ring()
        if isinstance(caller, Turn):
            ending = "failed" if caller.state == "failed" else "has finished"
            self._voice.say(f"{caller.context} {ending} · {self._keys.name('picker')}")
        elif caller and caller.context_id != self.session.here:
            self._voice.say(f"{caller.context} asks · {self._keys.name('answer')} · {stakes.headline(caller)}")

    def rewound(self, context_id: str, fork: str, prompt: int) -> None:
        self._do(self._rewinding.follow(context_id, fork, prompt))

    def keep(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        return self._errands.keep(work)

    # What the screen needs.

    def settle(self) -> None:
        visit = self.session.visit
        if visit and (lines := visit.scroll.take()):
            self.print(lines)
        self._overlay.close_if_answered()
        self._planning.withdraw_if_overtaken()

    def live(self) -> Lines:
        lines = band.in_flight(self.session.visit, self.width()) if self.session.visit else []
        return lines + [clip(line, self.width()) for line in band.last_output(self._running.output)]

    def above(self) -> Lines:
        visit, running, lines = self.session.visit, self._running, []
        if self._overlay.shown:
            return [Text(), *self._overlay.lines(self._keys)]
        if visit:
            lines += work.task_lines(visit.tasks, min(5, self._screen.height // 5)) + work.job_lines(visit.jobs)
        if self.session.outages:
            lines.append(ink(("✗ The kernel does not answer. Trying again…", BAD)))
        elif running.task:
            lines.append(band.busy(running.doing, running.began, band.how_to_stop(self._keys)))
        elif visit and visit.turn:
            lines.append(band.activity(visit, self._me, self._keys))
        lines += [self._voice.flash] if self._voice.flash else []
        return [Text(), *(clip(line, self.width()) for line in lines)]

    def below(self) -> Lines:
        pressed = tuple(press.key for press in self._screen.app.key_processor.key_buffer)
        rule = ink(("─" * self.width(), QUIET))
        if pressed == self._keys.prefix.keys:
            return [rule, *band.chord_hints(self._keys, self.width())]
        visit, new = self.session.visit, self.session.new
        info = visit.info if visit else new.model
        return [rule, *band.status(self._me, info, self.session.overview, self.width(), new.planning)]

    def placeholder(self) -> str:
        if isinstance(self._overlay.shown, Menu):
            return self._overlay.shown.placeholder or ""
        if self._overlay.shown:
            return "Answer, or say why not"
        return "" if self.session.visit else "Say what to do, or type / for commands"

    # Keys.

    def _actions(self) -> dict[str, Callable[[], object]]:
        pasted = Home.from_environment(self._caller.environ).path / "pasted"
        return {
            "send": self._send,
            "newline": lambda: self._screen.app.current_buffer.insert_text("\n"),
            "interrupt": self._interrupt,
            "stop": self._stop,
            "plan": lambda: self._do(self._planning.switch()),
            "paste": lambda: self._do(pasting.paste_picture(self._draft, pasted)),
            "suspend": lambda: self._screen.app.suspend_to_background(),
            "quit": self._screen.close,
            "complete": lambda: self._do(self._compose.complete()),
            "rewind": self._rewinding.open,
            "expand": self._expand,
            "editor": lambda: self._draft.open_in_editor(),
            "line_start": lambda: self._draft.cursor_left(self._draft.document.cursor_position_col),
            "help": self._help,
            **self._moves.actions(),
            **self._overlay.actions(),
            "choose": self._send,
        }

    def _act(self, actions: dict[str, Callable[[], object]], action: str) -> None:
        self._may_leave &= action == "interrupt" and bool(self._voice.flash)
        self._voice.flash = Text()
        actions[action]()

    def _interrupt(self) -> None:
        visit = self.session.visit
        if self._overlay.shown:
            self._overlay.dismiss()
        elif self._running.task:
            self._running.task.cancel()
        # A turn that waits on an ask is doing nothing, so there is no hurry to stop it before the draft is cleared.
        elif visit and visit.turn and not (visit.ask and self._draft.text):
            self._do(self.session.interrupt(visit, soft=not visit.is_stopping))
            visit.is_stopping = True
        elif self._draft.text:
            self._compose.remember(self._draft.text)
            self._compose.take()
        elif self._may_leave:
            self._screen.close()
        else:
            self._voice.say(f"{self._keys.name('interrupt')} again leaves.")
            self._may_leave = True

    def _stop(self) -> None:
        if self._running.task:
            self._running.task.cancel()
        elif self.session.visit:
            self._do(self.session.interrupt(self.session.visit, soft=False))

    def _help(self) -> None:
        self.print([Text(), *band.help_page(self._keys, self.width())])

    def _expand(self) -> None:
        if lines := self.session.visit and self.session.visit.scroll.expand():
            self.print([Text(), *lines])
        else:
            self._voice.say("Nothing more was shortened.")

    # Lines that are sent.

    def _send(self) -> None:
        if not self._overlay.shown:
            self._send_draft()
            return
        typed, ask = self._screen.field.text, self._overlay.answering()
        if not ask or self._keys.answer(typed):
            self._overlay.submit(self._keys)
        elif is_command(typed) or is_own_command(typed):
            self._call_from_field(typed)
        elif called := invocation_in(typed):
            self._do(self._call_or_answer(ask, typed, called.name.lower()))
        else:
            self._overlay.submit(self._keys)

    async def _call_or_answer(self, ask: Ask, typed: str, name: str) -> None:
        """/mend may be a command, while /build may be the folder that the model asked for."""
        listed = await self.session.commands()
        answering = self._overlay.answering()
        if not answering or (answering.id, self._screen.field.text) != (ask.id, typed):
            return
        if any(name in (each.name.lower(), f"{each.source}:{each.name}".lower()) for each in listed):
            self._call_from_field(typed)
        else:
            self._overlay.submit(self._keys)

    def _call_from_field(self, typed: str) -> None:
        if not self._running.refuses_another():
            self._screen.field.reset()
            self._dispatch(typed)

    def _send_draft(self) -> None:
        text, completing = self._draft.text, self._draft.complete_state
        is_picked, is_name = bool(completing and completing.current_completion), UNFINISHED.fullmatch(text)
        if is_name and (finished := self._compose.menu.finish(text, is_picked)):
            self._draft.document = Document(finished)
        elif is_picked and not (is_command(text) or is_name):
            self._draft.complete_state = None
        elif text.strip() and not (is_command(text) and self._running.refuses_another()):
            self._screen.app.vi_state.reset()
            self._dispatch(self._compose.take())

    def _dispatch(self, text: str) -> None:
        self._compose.remember(text)
        if is_command(text):
            self._colon(text)
        elif (called := invocation_in(text)) and is_own_command(text):
            self._slash.run(called)
        else:
            self._do(self._prompt(text))

    async def _prompt(self, text: str) -> None:
        await self.session.send(text, self._attach)

    def _colon(self, text: str) -> None:
        match text[1:].strip().split(maxsplit=1):
            case ["q" | "quit"]:
                self._screen.close()
            case [] | ["help"]:
                self._help()
            case ["new"]:
                self._moves.go_to(None)
            case ["rewind"]:
                self._rewinding.open()
            case ["go"]:
                self._moves.pick()
            case ["go", context]:
                self._moves.go_as_written(context)
            case _:
                self._running.start_line(text)

    async def _listed_commands(self) -> list[Command]:
        """The chat's own commands must work even if the others cannot be listed."""
        try:
            return await self.session.commands()
        except KjError as error:
            self._voice.say(f"Your own commands cannot be listed: {error.message}")
            return []
