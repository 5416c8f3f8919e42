"""Sits with one turn until it ends, putting each ask to the person at the terminal."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import aclosing

from kaijutsu.kernel import characters, feed, ledger, turns
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import Doorbell
from kaijutsu.seats.keyboard import Keyboard
from kaijutsu.seats.transcript import BOLD, YELLOW, Transcript, styled
from kaijutsu.types.errors import Code, Refusal
from kaijutsu.types.records import Ask, Turn
from kaijutsu.verbs.caller import Caller

_ENDED = ("completed", "failed", "cancelled")
_QUESTION = "Run it? [y]es, [n]o [and why], [l]ater: "


async def watch(caller: Caller, turn: Turn, answers_itself: Callable[[Ask], bool] = lambda _: False) -> Turn:
    """Returns when the turn has ended or is left waiting. With no terminal, `answers_itself` may approve an ask."""
    db = await caller.db()
    me = await characters.whoami(db)
    transcript = Transcript(sys.stderr if caller.wants_json else sys.stdout, me.name)
    seat = _Seat(db, await caller.doorbell(), transcript, answers_itself)
    try:
        return await seat.follow(turn)
    except asyncio.CancelledError:
        # Ctrl+C stops a turn that is working. At a question it only steps away, and decides nothing.
        if not seat.is_asking:
            try:
                await turns.interrupt(db, turn.context_id)
            except Refusal as refusal:
                if refusal.code != Code.NO_LIVE_TURN:
                    raise
        return await turns.find(db, turn.id)
    finally:
        transcript.end_line()


class _Seat:
    def __init__(
        self, db: Database, doorbell: Doorbell, transcript: Transcript, answers_itself: Callable[[Ask], bool]
    ) -> None:
        self.is_asking = False
        self._db = db
        self._doorbell = doorbell
        self._transcript = transcript
        self._answers_itself = answers_itself
        self._keyboard = Keyboard.find()

    async def follow(self, turn: Turn) -> Turn:
        async with aclosing(feed.follow(self._db, self._doorbell, turn.context_id, turn.start_version)) as changes:
            async for change in changes:
                self._transcript.show(change)
                detail = change.detail or {}
                if change.change != "turn" or detail["turn"] != turn.id:
                    continue
                if detail["state"] in _ENDED:
                    break
                if "ask" not in detail or await self._settle(await ledger.find(self._db, detail["ask"])):
                    continue
                # Someone else may have answered just now, and then there is more to see.
                if (waiting := await turns.find(self._db, turn.id)).ask_id == detail["ask"]:
                    return waiting
        return await turns.find(self._db, turn.id)

    async def _settle(self, ask: Ask) -> bool:
        """Show an ask, and return whether it has been answered."""
        if ask.state == "pending" and self._keyboard is None and not self._answers_itself(ask):
            return False
        self._transcript.note(f"{ask.performer} asks to run, in {ask.cwd}:", YELLOW)
        self._transcript.note("  $ " + ask.source.replace("\n", "\n  > "), BOLD)
        if ask.state != "pending":
            self._transcript.note(f"{ask.state} by {ask.decided_by}")
            return True
        try:
            if self._keyboard:
                return await self._put_to_person(ask, self._keyboard)
            self._transcript.note("There is no terminal to ask at, so the tour approves this harmless command itself.")
            await ledger.allow(self._db, ask.id)
        except Refusal as refusal:
            if refusal.code != Code.ALREADY_ANSWERED:
                raise
            self._transcript.note(refusal.message, YELLOW)
        return True

    async def _put_to_person(self, ask: Ask, keyboard: Keyboard) -> bool:
        self.is_asking = True
        typed = asyncio.create_task(_read_answer(keyboard))
        elsewhere = asyncio.create_task(
            feed.until(
                self._doorbell, ask.context_id, lambda: ledger.find(self._db, ask.id), lambda a: a.state != "pending"
            )
        )
        try:
            await asyncio.wait([typed, elsewhere], return_when=asyncio.FIRST_COMPLETED)
        finally:
            typed.cancel()
            elsewhere.cancel()
            await asyncio.wait([typed, elsewhere])
        self.is_asking = False

        if typed.cancelled():
            self._transcript.note(f"{elsewhere.result().state} by {elsewhere.result().decided_by}, from elsewhere")
            return True
        answer, reason = typed.result()
        if answer == "y":
            await ledger.allow(self._db, ask.id)
        elif answer == "n":
            await ledger.deny(self._db, ask.id, reason or None)
        return answer != "l"


async def _read_answer(keyboard: Keyboard) -> tuple[str, str]:
    while (line := await keyboard.read_line(styled(_QUESTION, YELLOW, sys.stderr))) is not None:
        word, _, rest = line.partition(" ")
        word = word.lower().rstrip(",:")
        # "yes, but..." is not an approval of this exact command.
        if word in ("n", "no") or (word in ("y", "yes", "l", "later") and not rest):
            return word[0], rest.strip()
    return "l", ""
