"""Shows a person how a try is going, and puts its attempts' asks to them."""

import asyncio
import os
import sys
import textwrap
from collections.abc import Callable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from kaijutsu.client.base import Client
from kaijutsu.client.races import first_of
from kaijutsu.seats.keyboard import Keyboard
from kaijutsu.seats.question import Choice, choose, decide
from kaijutsu.types.attempts import Attempt
from kaijutsu.types.calls import Verbatim
from kaijutsu.types.checkpoints import FileDiff
from kaijutsu.types.errors import KjError, Refusal, Unreachable
from kaijutsu.types.records import Ask
from kaijutsu.types.text import visible
from kaijutsu.verbs import character as character_verbs
from kaijutsu.verbs import file_history, stakes
from kaijutsu.verbs import ledger as ledger_verbs
from kaijutsu.workflows import attempt as attempt_verbs
from kaijutsu.workflows.attempts import report

_POLL_SECONDS = 0.4
# An answer that is typed twice must not reach the next ask, so that one is shown for this long before its question.
_PAUSE_SECONDS = 1


class _Board:
    """A table that is drawn over itself, below all else that is said."""

    def __init__(self) -> None:
        self.is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._height = 0

    def draw(self, lines: list[str]) -> None:
        if not self.is_live:
            return
        size = os.get_terminal_size(sys.stderr.fileno())
        # A line that wrapped, or scrolled off the top, could not be drawn over.
        shown = [line[: (size.columns or 80) - 1] for line in lines[: (size.lines or 24) - 1]]
        up = f"\x1b[{self._height}A" if self._height else ""
        print(f"\r{up}" + "".join(f"{line}\x1b[K\n" for line in shown), end="\x1b[J", file=sys.stderr, flush=True)
        self._height = len(shown)

    def clear(self) -> None:
        if self._height:
            self.draw([])


class _Watcher:
    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        self._client, self._notify, self.board = client, say, _Board()
        self._keyboard = Keyboard.find()
        self._asks: set[str] = set()
        self._states: dict[str, str] = {}
        # By attempt, as of so many of its model calls: files, lines added and lines removed.
        self._sizes: dict[str, tuple[int, tuple[int, int, int]]] = {}

    def say(self, text: str) -> None:
        self.board.clear()
        self._notify(text)

    async def show(self, attempts: list[Attempt]) -> None:
        in_order = sorted(attempts, key=lambda attempt: attempt.number)
        if self.board.is_live:
            judging = ["The judge is comparing those that passed."] * (attempts[0].try_state == "judging")
            self.board.draw(report.as_lines([await self._measured(attempt) for attempt in in_order]) + judging)
        for attempt in in_order:
            if not self.board.is_live and attempt.ended_at and self._states.get(attempt.id) != attempt.state:
                self.say(f"{attempt.label} ({attempt.model}): check {report.check_of(attempt)}")
            self._states[attempt.id] = attempt.state
            if attempt.ask_id and attempt.ask_id not in self._asks:
                await self._put(await self._client.call(ledger_verbs.show, attempt.ask_id))

    async def _measured(self, attempt: Attempt) -> Attempt:
        """Until its check, by what its calls have changed."""
        if attempt.files is not None:
            return attempt
        calls, size = self._sizes.get(attempt.id, (0, (0, 0, 0)))
        if calls != attempt.calls:
            # Not `call`, which would print the verb's notices in the midst of the table.
            words, _ = file_history.diff.bind(attempt.id, stat=True).as_command()
            shown = (await self._client.answer(["--json", *words])).display
            if isinstance(shown, Verbatim):
                diffs = msgspec.json.decode(shown.text, type=list[FileDiff])
                size = len(diffs), sum(diff.added for diff in diffs), sum(diff.removed for diff in diffs)
            self._sizes[attempt.id] = attempt.calls, size
        return replace(attempt, files=size[0], added=size[1], removed=size[2])

    async def _put(self, ask: Ask) -> None:
        is_first = not self._asks
        self._asks.add(ask.id)
        if ask.state != "pending":
            return
        self.say(f"{ask.context} asks to run:")
        self.say(textwrap.indent(visible("\n".join([stakes.plain(ask), *ledger_verbs.consequences(ask)])), "  "))
        for line in stakes.destruction(ask):
            self.say(f"  ! {line}")
        if self._keyboard and ask.reviewer == (await self._client.call(character_verbs.whoami)).name:
            await asyncio.sleep(0 if is_first else _PAUSE_SECONDS)
            # What was typed before the question is no answer to it.
            self._keyboard.typed_ahead()
            answer: Choice | Ask = await first_of(choose(self._keyboard, ask), self._settled(ask))
            if isinstance(answer, Ask):
                self.say(f"It is {answer.state}, from elsewhere.")
                return
            if answer.answer != "later":
                try:
                    await decide(self._client, ask, answer)
                except Refusal as refusal:
                    self._asks.discard(ask.id)
                    self.say(refusal.in_one_line)
                return
        self.say(f"It waits for {ask.reviewer}: `kj ledger allow {ask.short_id}` or `kj ledger deny {ask.short_id}`")

    async def _settled(self, ask: Ask) -> Ask:
        while ask.state == "pending":
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(Unreachable):
                ask = await self._client.call(ledger_verbs.show, ask.id)
        return ask


async def follow(client: Client, try_id: str, say: Callable[[str], None]) -> list[Attempt]:
    """Returns once the try has ended. It waits out a kernel that is restarting."""
    watcher, lost = _Watcher(client, say), None
    try:
        while True:
            try:
                attempts = await client.call(attempt_verbs.list_attempts, try_id)
                if attempts[0].try_state == "done":
                    watcher.board.clear()
                    return attempts
                await watcher.show(attempts)
                lost = None
            except Unreachable as error:
                if lost is None:
                    watcher.say(f"Waiting for the kernel: {error.message}")
                lost = error
            await asyncio.sleep(_POLL_SECONDS)
    except KjError:
        watcher.board.clear()
        raise
