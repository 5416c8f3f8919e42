"""What each key does, and what the band shows."""

import asyncio
import shlex
import signal
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from prompt_toolkit.filters import Condition, Filter, is_searching, vi_navigation_mode
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from rich.text import Text

from kaijutsu.client.base import Client
from kaijutsu.seats.contexts import toggle_seat
from kaijutsu.seats.terminal import band, commands, menus
from kaijutsu.seats.terminal.bindings import Bindings
from kaijutsu.seats.terminal.compose import Compose, editing_keys, is_command
from kaijutsu.seats.terminal.entries import SHELL_SESSION
from kaijutsu.seats.terminal.ink import ACCENT, BAD, MARK, QUIET, Lines, clip, complaint, ink, wrap
from kaijutsu.seats.terminal.menus import Menu
from kaijutsu.seats.terminal.overlay import Overlay
from kaijutsu.seats.terminal.overview import seat_of
from kaijutsu.seats.terminal.rewinding import Rewinding
from kaijutsu.seats.terminal.screen import Screen
from kaijutsu.seats.terminal.session import NewContext, Session
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.records import Ask, Turn
from kaijutsu.verbs import block as block_verbs
from kaijutsu.verbs import completion, stakes
from kaijutsu.verbs import fork as fork_verbs
from kaijutsu.verbs.caller import Caller

Attach = Callable[[str], Awaitable[tuple[list[str], list[str]]]]

# Whoever has pressed no key for this long may be looking elsewhere.
_AWAY_SECONDS = 15
_FLASH_SECONDS = 5
_PATIENCE_SECONDS = 4
_ON_THE_DRAFT = ("send", "newline", "complete", "editor", "line_start")


class Chat:
    def __init__(
        self, caller: Caller, client: Client, me: str, keys: Bindings, history: Path, attach: Attach, new: NewContext
    ) -> None:
        self._caller, self._client, self._me, self._keys, self._attach = caller, client, me, keys, attach
        self._compose = Compose(caller, client, history, self.notify)
        self._draft = self._compose.buffer
        self.session = Session(client, me, self._compose, self, new)
        self._flash, self._flashed_at = Text(), 0.0
        self._may_leave = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._errands: set[asyncio.Task[None]] = set()
        # The command after a colon that is running: its task, when it began, and its latest output.
        self._command: asyncio.Task[None] | None = None
        self._command_began, self._command_output = 0.0, ""
        self._screen = Screen(self, self._draft, bound := editing_keys(), keys.editing)
        self._overlay = Overlay(client, me, self.session, self._screen, self._do)
        self._rewinding = Rewinding(client, self.session, self._overlay, self._screen, self._do)
        self._bind(bound)

    async def run(self, context: str | None, greeting: Lines) -> None:
        self._caller.notify = self._client.notify = self.notify
        self._client.patience = _PATIENCE_SECONDS
        try:
            self.print(greeting)
            await self.session.go(partial(_named, context), "")
            self.session.begin()
            self.keep(self._tick())
            for ending in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(ending, self._quit)
            with suppress(EOFError):
                await self._screen.app.run_async(set_exception_handler=False)
        finally:
            await self._leave()

    async def _leave(self) -> None:
        self._overlay.show(None)
        self._compose.remember_command()
        if self._command:
            self._command.cancel()
        try:
            async with asyncio.timeout(3 * _PATIENCE_SECONDS):
                await asyncio.gather(*self._errands, return_exceptions=True)
                await self.session.save()
        except (KjError, TimeoutError):
            self._compose.remember(self._draft.text)
            self.notify("The kernel could not keep your draft, so it is in the history: press Up next time.")
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        with suppress(OSError):
            self._screen.flush()

    # What the session needs.

    def width(self) -> int:
        return self._screen.width

    def print(self, lines: Lines) -> None:
        self._screen.print(lines)

    def notify(self, text: str) -> None:
        self.print([Text(), *wrap(ink((text.strip(), QUIET)), self.width(), ink(("· ", QUIET)))])

    def changed(self) -> None:
        self._screen.app.invalidate()

    def calls(self, caller: Ask | Turn | None) -> None:
        """With None, the turn here has ended."""
        if self._keys.bell and (caller or time.monotonic() - self._screen.last_key_at > _AWAY_SECONDS):
            self._screen.ring()
        if isinstance(caller, Turn):
            ending = "failed" if caller.state == "failed" else "has finished"
            self._say(f"{caller.context} {ending} · {self._keys.name('picker')}")
        elif caller and caller.context_id != self.session.here:
            self._say(f"{caller.context} asks · {self._keys.name('answer')} · {stakes.headline(caller)}")

    def rewound(self, context_id: str, fork: str, prompt: int) -> None:
        self._do(self._rewinding.follow(context_id, fork, prompt))

    def keep(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Work that the chat cannot go on without. If it fails, so does the chat."""

        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and self._is_open():
                self._screen.app.exit(exception=error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(ended)
        return task

    # What the screen needs.

    def settle(self) -> None:
        visit = self.session.visit
        if visit and (lines := visit.scroll.take()):
            self.print(lines)
        self._overlay.close_if_answered()

    def live(self) -> Lines:
        lines = band.in_flight(self.session.visit, self.width()) if self.session.visit else []
        return lines + [clip(line, self.width()) for line in band.last_output(self._command_output)]

    def above(self) -> Lines:
        width, visit, lines = self.width(), self.session.visit, []
        if self._overlay.shown:
            return [Text(), *self._overlay.lines(self._keys)]
        if self.session.outages:
            lines.append(ink(("✗ The kernel does not answer. Trying again…", BAD)))
        elif self._command:
            lines.append(band.busy("Running", self._command_began, f"{self._keys.name('interrupt')} stops"))
        elif visit and visit.turn:
            lines.append(band.activity(visit, self._me, self._keys))
        lines += [self._flash] if self._flash else []
        return [Text(), *(clip(line, width) for line in lines)]

    def below(self) -> Lines:
        pressed = tuple(press.key for press in self._screen.app.key_processor.key_buffer)
        rule = ink(("─" * self.width(), QUIET))
        if pressed == self._keys.prefix.keys:
            return [rule, *band.chord_hints(self._keys, self.width())]
        visit = self.session.visit
        return [
            rule,
            *band.status(
                self._me, visit.info if visit else self.session.new.model, self.session.overview, self.width()
            ),
        ]

    def placeholder(self) -> str:
        if isinstance(self._overlay.shown, Menu):
            return self._overlay.shown.placeholder or ""
        if self._overlay.shown:
            return "Answer, or say why not"
        return "" if self.session.visit else "Say what to do, or :help"

    # Keys.

    def _bind(self, bound: KeyBindings) -> None:
        composing = Condition(lambda: self._overlay.shown is None) & ~is_searching
        actions: dict[str, Callable[[], object]] = {
            "send": self._send,
            "newline": lambda: self._screen.app.current_buffer.insert_text("\n"),
            "interrupt": self._interrupt,
            "suspend": lambda: self._screen.app.suspend_to_background(),
            "quit": self._quit,
            "picker": self._pick,
            "next": partial(self._step, 1),
            "previous": partial(self._step, -1),
            "last": lambda: self._go_if(lambda: _named(self.session.came_from), "You have been nowhere else."),
            "new": partial(self._go_to, None),
            "complete": lambda: self._do(self._compose.complete()),
            "fork": lambda: self._go(self._fork),
            "rewind": self._rewinding.open,
            "seat": lambda: self._do(self._toggle_seat()),
            "answer": self._answer,
            "expand": self._expand,
            "editor": lambda: self._draft.open_in_editor(),
            "line_start": lambda: self._draft.cursor_left(self._draft.document.cursor_position_col),
            "help": self._help,
            **{f"seat_{seat}": partial(self._go_to_seat, seat) for seat in range(10)},
            **self._overlay.actions(),
        }
        when = {
            "chat": ~is_searching,
            "ask": Condition(lambda: isinstance(self._overlay.shown, Ask)),
            "menu": Condition(lambda: isinstance(self._overlay.shown, Menu)),
        }

        is_empty = Condition(lambda: not self._screen.app.current_buffer.text)
        writing = dict.fromkeys(_ON_THE_DRAFT, composing)
        writing["send"] |= when["ask"]
        writing["newline"] |= Condition(lambda: self._overlay.answering() is not None)

        is_idle = Condition(lambda: not (self._command or (self.session.visit and self.session.visit.turn)))
        writing["rewind"] = composing & is_empty & is_idle

        def press(action: str, _: KeyPressEvent) -> None:
            self._may_leave &= action == "interrupt" and bool(self._flash)
            self._flash = Text()
            actions[action]()

        for section, chords in self._keys.chords.items():
            for action, chord in [(name, chord) for name in chords for chord in chords[name]]:
                applies = writing.get(action, when[section])
                # Once there is text, these keys edit it, as in a shell. Escape still leaves a card.
                if chord.keys == ("c-d",) or (section == "ask" and (action, chord.keys) != ("later", ("escape",))):
                    applies &= is_empty
                # A key that writes a character is read from the card's field, once the line is sent.
                if not chord.word:
                    bound.add(*chord.keys, filter=applies)(partial(press, action))
                if chord.keys == ("escape", "escape"):
                    _bind_second_escape(bound, applies, partial(press, action))

    def _send(self) -> None:
        if not self._overlay.shown:
            self._send_draft()
        elif not is_command(typed := self._screen.field.text) or self._keys.answer(typed):
            self._overlay.submit(self._keys)
        elif not self._is_busy():
            self._screen.field.reset()
            self._compose.remember(typed)
            self._colon(typed)

    def _is_busy(self) -> bool:
        if self._command:
            self._say(f"A command is still running; {self._keys.name('interrupt')} stops it.")
        return self._command is not None

    def _send_draft(self) -> None:
        completing = self._draft.complete_state
        if completing and completing.current_completion and not is_command(self._draft.text):
            self._draft.complete_state = None
        elif self._draft.text.strip() and not (is_command(self._draft.text) and self._is_busy()):
            self._compose.remember(text := self._compose.take())
            self._screen.app.vi_state.reset()
            self._colon(text) if is_command(text) else self._do(self.session.send(text, self._attach))

    def _colon(self, text: str) -> None:
        match text[1:].strip().split(maxsplit=1):
            case ["q" | "quit"]:
                self._quit()
            case [] | ["help"]:
                self._help()
            case ["new"]:
                self._go_to(None)
            case ["rewind"]:
                self._rewinding.open()
            case ["go"]:
                self._pick()
            case ["go", context]:
                self._go(partial(self._context_named, context))
            case _:
                self._command_began = time.monotonic()
                self._command = self._do(self._run(text))

    def _interrupt(self) -> None:
        visit = self.session.visit
        if self._overlay.shown:
            self._overlay.dismiss()
        elif self._command:
            self._command.cancel()
        # A turn that waits on an ask is doing nothing, so there is no hurry to stop it before the draft is cleared.
        elif visit and visit.turn and not (visit.ask and self._draft.text):
            self._do(self.session.interrupt(visit, soft=not visit.is_stopping))
            visit.is_stopping = True
        elif self._draft.text:
            self._compose.remember(self._draft.text)
            self._compose.take()
        elif self._may_leave:
            self._quit()
        else:
            self._say(f"{self._keys.name('interrupt')} again leaves.")
            self._may_leave = True

    def _quit(self) -> None:
        if self._is_open():
            self._screen.app.exit()

    def _help(self) -> None:
        self.print([Text(), *band.help_page(self._keys, self.width())])

    def _expand(self) -> None:
        if lines := self.session.visit and self.session.visit.scroll.expand():
            self.print([Text(), *lines])
        else:
            self._say("Nothing more was shortened.")

    # Moving between contexts.

    def _go(self, choose: Callable[[], Awaitable[str | None]]) -> None:
        self._overlay.show(None)
        self._compose.remember_command()
        self._do(self.session.go(choose, self._compose.take()))

    def _go_to(self, context: str | None) -> None:
        self._go(partial(_named, context))

    def _go_if(self, find: Callable[[], Awaitable[str | None]], otherwise: str) -> None:
        async def choose() -> str | None:
            if not (found := await find()):
                self._say(otherwise)
            return found or self.session.here

        self._go(choose)

    def _go_to_seat(self, seat: int) -> None:
        empty = f"Seat {seat} is empty; {self._keys.name('seat')} gives this context a seat."
        self._go_if(partial(self.session.overview.seated, seat), empty)

    def _step(self, by: int) -> None:
        self._go_if(lambda: self.session.overview.neighbour(self.session.here, by), "There is no other context.")

    def _pick(self) -> None:
        self._overlay.show(menus.picker(self.session.overview, self.session.here, self._go_to, self.width()))

    async def _context_named(self, written: str) -> str:
        typed = completion.split(written)
        ref = written if typed.words else typed.current
        return (self.session.here or "") + ref.removesuffix(".") if ref.startswith(".") and self.session.here else ref

    async def _fork(self) -> str:
        if self.session.here is None:
            raise UsageError("there is nothing to fork yet", "send a prompt first")
        return (await self._client.call(fork_verbs.fork, self.session.here)).id

    async def _toggle_seat(self) -> None:
        context = await self._client.context((await self.session.opened()).id)
        seat = seat_of(await toggle_seat(self._client, context))
        self._say("Its seat is free." if seat is None else f"{self._keys.name(f'seat_{seat}')} comes back here.")

    def _answer(self) -> None:
        if ask := self._overlay.own_ask():
            self._overlay.show(ask)
        elif waiting := self.session.overview.asks:
            self._overlay.put_off.discard(waiting[0].id)
            self._go_to(waiting[0].context_id)
        else:
            self._say("No ask is waiting for you.")

    # Work that a key has started.

    async def _run(self, text: str) -> None:
        try:
            await (self._shell(text[2:]) if text.startswith(":!") else self._verb(text))
        except asyncio.CancelledError:
            self.print(band.last_output(self._command_output))
            self.notify("Stopped." + " The model is not told of it." * text.startswith(":!"))
        except UsageError:
            self._compose.put_back(text)
            raise
        finally:
            self._command, self._command_output = None, ""

    async def _verb(self, text: str) -> None:
        self.print([Text(), *wrap(ink((text, "bold")), self.width(), ink((MARK, ACCENT)))])
        await self.session.settled()
        words = commands.words_of(self._caller, text[1:], self.session.visit.info.cwd if self.session.visit else None)
        here = (await self.session.opened()).id if "." in words else await self.session.settled()
        if given := commands.rewind_in(self._caller, words):
            await self._rewinding.typed(given | {"context": await self._context_named(shlex.quote(given["context"]))})
            return
        answer = await commands.run_verb(self._caller, words, here, self._screen.lent)
        self.print(commands.displayed(answer.display, self.width()))
        for notice in [*answer.notices, *[f"It holds stored bytes: {answer.media}"] * bool(answer.media)]:
            self.notify(notice)
        if answer.failure:
            self.print(complaint(answer.failure.error(), self.width()))
        if words[:2] == ["attempt", "keep"] and (heir := commands.heir_in(answer)):
            self._go(lambda: self._context_named(shlex.quote(heir)))

    async def _shell(self, command: str) -> None:
        def show(text: str) -> None:
            self._command_output = (self._command_output + text)[-4000:]

        visit = await self.session.opened()
        environ = {**self._caller.environ, "KJ_CONTEXT": visit.id}
        session = await commands.run_shell(command, commands.folder_for(visit.info.cwd), environ, show)
        try:
            await self._client.call(block_verbs.create, visit.id, content=session, content_type=SHELL_SESSION)
        except KjError:
            self.print(commands.displayed(session, self.width()))
            raise

    def _do(self, work: Awaitable[None]) -> asyncio.Task[None]:
        """Its failure is shown, and the chat goes on."""

        async def errand() -> None:
            try:
                await work
            except KjError as error:
                self.print([Text(), *complaint(error, self.width())])
            except OSError as error:
                self.print([Text(), *complaint(KjError(str(error)), self.width())])
            self.changed()

        task = self.keep(errand())
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)
        return task

    def _say(self, text: str) -> None:
        """For a moment, in the band."""
        self._flash, self._flashed_at = ink(("· " + text, QUIET)), time.monotonic()
        self.changed()

    def _is_open(self) -> bool:
        return self._screen.app.is_running and not self._screen.app.is_done

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(0.125)
            now, visit = time.monotonic(), self.session.visit
            if self._flash and now - self._flashed_at > _FLASH_SECONDS:
                self._flash = Text()
                self.changed()
            if not (self._draft.text or self._command or is_searching()):
                self._overlay.offer_card()
            if self._command or (visit and visit.turn and not visit.ask):
                self.changed()


def _bind_second_escape(bound: KeyBindings, applies: Filter, act: Callable[[KeyPressEvent], None]) -> None:
    """With vi's keys the first Escape has acted at once, so the second comes alone."""

    @bound.add("escape", filter=applies & vi_navigation_mode)
    def second(event: KeyPressEvent) -> None:
        if [press.key for press in event.previous_key_sequence] == ["escape"]:
            act(event)


async def _named(context: str | None) -> str | None:
    return context
