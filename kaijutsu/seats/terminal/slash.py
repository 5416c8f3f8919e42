"""What the chat's own slash commands do. Any other is a prompt, which the kernel expands."""

import asyncio
import base64
import re
import shlex
from collections.abc import Awaitable, Callable
from functools import partial

import pyperclip
from rich.text import Text

from kaijutsu.seats import readouts
from kaijutsu.seats.terminal import models
from kaijutsu.seats.terminal.ink import ACCENT, QUIET, ink, wrap
from kaijutsu.seats.terminal.kit import Kit
from kaijutsu.seats.terminal.moves import Moves, named
from kaijutsu.seats.terminal.planning import Planning
from kaijutsu.seats.terminal.rewinding import Rewinding
from kaijutsu.seats.terminal.running import Running
from kaijutsu.seats.terminal.slash_menu import OWN
from kaijutsu.seats.terminal.visit import Visit
from kaijutsu.types.commands import Invocation
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import visible
from kaijutsu.verbs import fork as fork_verbs

_FIRST_FLAG = re.compile(r"(?<!\S)(?=--[a-z]|-n[\s\d])")


def quoted_job(given: str) -> str:
    """All before the first flag is prose, in which an apostrophe opens no quotation. A job in quotes may hold flags."""
    job, *flags = _FIRST_FLAG.split(given, maxsplit=1)
    return given if not job or job[0] in "\"'" else " ".join([shlex.quote(job.strip()), *flags])


class Slash:
    def __init__(
        self,
        kit: Kit,
        moves: Moves,
        rewinding: Rewinding,
        running: Running,
        planning: Planning,
        prompt: Callable[[str], Awaitable[None]],
    ) -> None:
        self._kit, self._moves, self._rewinding, self._running = kit, moves, rewinding, running
        self._planning, self._prompt = planning, prompt

    def run(self, called: Invocation) -> None:
        do, name, given = self._kit.errands.do, called.name.lower(), called.arguments
        typed = f"/{name} {given}".rstrip()
        match name, given:
            case "help", _:
                do(self._help())
            case "quit" | "exit", "":
                self._kit.screen.close()
            case "new" | "clear", "":
                self._moves.go_to(None)
            case "model", _:
                do(models.change(self._kit, given) if given else models.pick(self._kit))
            case "resume", "":
                self._moves.pick(self._kit.session.folder)
            case "resume", _:
                self._moves.go_as_written(given)
            case "fork", _:
                self._moves.fork(given or None)
            case "plan", _:
                do(self._plan(given) if given else self._planning.switch())
            case "rewind", "":
                self._rewinding.open()
            case "try", _:
                self._start(typed, partial(self._running.start_line, typed, f"try {quoted_job(given)}"))
            case "diff" | "undo" | "rewind" | "review", _:
                self._start(typed, partial(self._running.start_line, typed))
            case "compact", _:
                stopped = "Stopped waiting. The summary goes on, and /resume will list its context."
                compact = partial(self._compact, given or None)
                self._start(typed, partial(self._running.start, typed, compact, "Summarising", stopped))
            case "cost", "":
                do(self._cost())
            case "context", "":
                do(self._context())
            case "copy", "":
                do(self._copy())
            case _:
                self._kit.compose.put_back(typed)
                hint = f"`:context {given}` runs the verb" if name == "context" else "send it by itself"
                self._kit.voice.complain(UsageError(f"/{name} takes nothing after it", hint))

    def _start(self, typed: str, start: Callable[[], None]) -> None:
        if self._running.refuses_another():
            self._kit.compose.put_back(typed)
        else:
            start()

    async def _visit(self) -> Visit | None:
        """None, and said so, in a context that is yet to be made."""
        await self._kit.session.settled()
        if not self._kit.session.visit:
            self._kit.voice.notify("Nothing has been said here yet.")
        return self._kit.session.visit

    async def _help(self) -> None:
        listed, width = await self._kit.session.commands(quiet=False), self._kit.screen.width
        shipped = [each for each in listed if each.source == "shipped"]
        names = " ".join(f"/{each.name}" for each in (*OWN, *shipped))
        more = f", and {len(listed) - len(shipped)} more from files" if len(listed) > len(shipped) else ""
        rest = f"Type / to see what each does{more}. :help lists the keys."
        self._kit.screen.print([Text(), *wrap(ink((names, ACCENT)), width), *wrap(ink((rest, QUIET)), width)])

    async def _plan(self, job: str) -> None:
        try:
            await self._planning.switch(on=True)
        except BaseException:
            self._kit.compose.put_back(f"/plan {job}")
            raise
        await self._prompt(job)

    async def _compact(self, focus: str | None) -> None:
        if visit := await self._visit():
            child = await self._kit.client.call(fork_verbs.fork, visit.id, compact=True, focus=focus)
            self._kit.voice.notify(f"A summary stands in for the past in {child.label}. {visit.info.label} has it all.")
            # Whoever has gone elsewhere meanwhile stays there, and a draft comes along.
            session = self._kit.session
            await session.go(lambda: named(child.id if session.here == visit.id else session.here), "", True)

    async def _cost(self) -> None:
        if visit := await self._visit():
            self._kit.voice.notify(await readouts.cost(self._kit.client, visit.info))

    async def _context(self) -> None:
        if visit := await self._visit():
            await visit.refresh()
            self._kit.voice.notify(await readouts.window(self._kit.client, visit.info))

    async def _copy(self) -> None:
        await self._kit.session.settled()
        visit = self._kit.session.visit
        if not (reply := visible(visit.scroll.last_reply().replace("\r\n", "\n")) if visit else ""):
            self._kit.voice.notify("There is no reply to copy yet.")
            return
        # Over SSH the clipboard that matters is the terminal's, which OSC 52 sets.
        if self._kit.caller.environ.get("SSH_TTY"):
            self._kit.screen.app.output.write_raw(f"\x1b]52;c;{base64.b64encode(reply.encode()).decode()}\a")
            self._kit.voice.notify(f"Asked your terminal to copy the last reply, {len(reply):,} characters.")
            return
        try:
            await asyncio.to_thread(pyperclip.copy, reply)
        except pyperclip.PyperclipException as error:
            raise KjError("there is no clipboard to copy to", "on Linux, install wl-clipboard or xclip") from error
        self._kit.voice.notify(f"Copied the last reply, {len(reply):,} characters.")
