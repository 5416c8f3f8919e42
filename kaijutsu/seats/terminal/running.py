"""The one typed command that may be running: a verb, a line for the shell, or a slash command that takes a while."""

import asyncio
import shlex
import time
from collections.abc import Awaitable, Callable
from functools import partial

from rich.text import Text

from kaijutsu.seats.terminal import band, commands
from kaijutsu.seats.terminal.entries import SHELL_SESSION
from kaijutsu.seats.terminal.ink import ACCENT, MARK, complaint, ink, wrap
from kaijutsu.seats.terminal.kit import Kit
from kaijutsu.seats.terminal.moves import Moves
from kaijutsu.seats.terminal.rewinding import Rewinding
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.verbs import block as block_verbs


class Running:
    def __init__(self, kit: Kit, moves: Moves, rewinding: Rewinding) -> None:
        self.task: asyncio.Task[None] | None = None
        # What it is doing, since when, and the end of its output.
        self.doing, self.began, self.output = "", 0.0, ""
        self._kit, self._moves, self._rewinding = kit, moves, rewinding

    def refuses_another(self) -> bool:
        if self.task:
            self._kit.voice.say(f"A command is still running; {self._kit.keys.name('interrupt')} stops it.")
        return self.task is not None

    def start_line(self, typed: str, line: str | None = None) -> None:
        """`line` is a verb and its arguments, or ! and a command. Unless given, it is all but the first character."""
        if typed.startswith(":!"):
            self.start(typed, partial(self._shell, typed[2:]), if_stopped="Stopped. The model is not told of it.")
        else:
            self.start(typed, partial(self._verb, typed, line or typed[1:]))

    def start(
        self, typed: str, work: Callable[[], Awaitable[None]], doing: str = "Running", if_stopped: str = "Stopped."
    ) -> None:
        async def run() -> None:
            try:
                await work()
            except asyncio.CancelledError:
                self._kit.screen.print(band.last_output(self.output))
                self._kit.voice.notify(if_stopped)
            except UsageError:
                self._kit.compose.put_back(typed)
                raise
            finally:
                self.task, self.output = None, ""

        self.doing, self.began = doing, time.monotonic()
        self.task = self._kit.errands.do(run())

    async def _verb(self, typed: str, line: str) -> None:
        caller, session, screen = self._kit.caller, self._kit.session, self._kit.screen
        screen.print([Text(), *wrap(ink((typed, "bold")), screen.width, ink((MARK, ACCENT)))])
        await session.settled()
        words = commands.words_of(caller, line, session.visit.info.cwd if session.visit else None)
        here = (await session.opened()).id if "." in words else await session.settled()
        if given := commands.rewind_in(caller, words):
            await self._rewinding.typed(given | {"context": self._moves.context_named(shlex.quote(given["context"]))})
            return
        # A review is of the repository that it is started in, which should be the context's.
        folder = commands.folder_for(session.folder) if words[:1] == ["review"] else None
        answer = await commands.run_verb(caller, words, here, screen.lent, folder)
        screen.print(commands.displayed(answer.display, screen.width))
        for notice in [*answer.notices, *[f"It holds stored bytes: {answer.media}"] * bool(answer.media)]:
            self._kit.voice.notify(notice)
        if answer.failure:
            screen.print(complaint(answer.failure.error(), screen.width))
        if words[:2] == ["attempt", "keep"] and (heir := commands.heir_in(answer)):
            self._moves.go_as_written(shlex.quote(heir))

    async def _shell(self, command: str) -> None:
        def show(text: str) -> None:
            self.output = (self.output + text)[-4000:]

        visit = await self._kit.session.opened()
        environ = {**self._kit.caller.environ, "KJ_CONTEXT": visit.id}
        session = await commands.run_shell(command, commands.folder_for(visit.info.cwd), environ, show)
        try:
            await self._kit.client.call(block_verbs.create, visit.id, content=session, content_type=SHELL_SESSION)
        except KjError:
            self._kit.screen.print(commands.displayed(session, self._kit.screen.width))
            raise
