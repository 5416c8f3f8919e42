"""Sits with one turn until it ends, putting each ask to the person at the terminal."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import aclosing

from kaijutsu.kernel import characters, feed, ledger, turns
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import Doorbell
from kaijutsu.seats.keyboard import Keyboard
from kaijutsu.seats.question import Choice, choose
from kaijutsu.seats.transcript import BOLD, YELLOW, Transcript
from kaijutsu.types.errors import Code, Refusal
from kaijutsu.types.records import Ask, Turn
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.ledger import consequences

_ENDED = ("completed", "failed", "cancelled")


async def watch(caller: Caller, turn: Turn, answers_itself: Callable[[Ask], bool] = lambda _: False) -> Turn:
    """Returns when the turn has ended or is left waiting. With no terminal, `answers_itself` may approve an ask."""
    db = await caller.db()
    me = await characters.whoami(db)
    transcript = Transcript(sys.stderr if caller.wants_json else sys.stdout, me.name)
    seat = _Seat(db, await caller.doorbell(), transcript, me.name, answers_itself)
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
        self, db: Database, doorbell: Doorbell, transcript: Transcript, me: str, answers_itself: Callable[[Ask], bool]
    ) -> None:
        self.is_asking = False
        self._me = me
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
                if change.change == "ask" and detail["state"] != "pending" and "outcome" not in detail:
                    decided = await ledger.find(self._db, detail["ask"])
                    if decided.reviewer is None:
                        self._show_source(decided, is_brief=decided.tool != "shell")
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
        is_ours = ask.reviewer == self._me
        if ask.state == "pending" and is_ours and self._keyboard is None and not self._answers_itself(ask):
            return False
        self._transcript.note(f"{ask.performer} asks to run, in {ask.cwd}:", YELLOW)
        self._show_source(ask)
        for line in consequences(ask):
            self._transcript.note(f"  {line}", YELLOW)
        while ask.state == "pending":
            if self._keyboard is None and not is_ours:
                return False
            try:
                return await self._answer(ask, is_ours)
            except Refusal as refusal:
                self._transcript.note(f"{refusal.message}; {refusal.hint}", YELLOW)
            ask = await ledger.find(self._db, ask.id)
            is_ours = ask.reviewer == self._me
        self._transcript.note(f"{ask.state} by {ask.decided_by}")
        return True

    def _show_source(self, ask: Ask, is_brief: bool = False) -> None:
        source = ask.source.partition("\n")[0] if is_brief else ask.source
        self._transcript.note("  $ " + source.replace("\n", "\n  > "), BOLD)

    async def _answer(self, ask: Ask, is_ours: bool) -> bool:
        if self._keyboard is None:
            self._transcript.note("There is no terminal to ask at, so the tour approves this harmless command itself.")
            await ledger.allow(self._db, ask.id)
            return True
        if not is_ours:
            self._transcript.note(f"Waiting for {ask.reviewer}; Ctrl+C leaves it with them.", YELLOW)
        match await self._first_answer(ask, self._keyboard if is_ours else None):
            case Ask(state="pending") as referred:
                return await self._answer(referred, referred.reviewer == self._me)
            case Ask() as answered:
                self._transcript.note(f"{answered.state} by {answered.decided_by}, from elsewhere")
            case Choice(answer="allow") as choice:
                await ledger.allow(self._db, ask.id, choice.remember, choice.family)
            case Choice(answer="deny") as choice:
                await ledger.deny(self._db, ask.id, choice.reason)
            case _:
                return False
        return True

    async def _first_answer(self, ask: Ask, keyboard: Keyboard | None) -> Ask | Choice:
        """The person's choice, or the ask once someone else has answered it or passed it on."""

        def has_moved(now: Ask) -> bool:
            return (now.state, now.reviewer) != ("pending", ask.reviewer)

        self.is_asking = True
        elsewhere = feed.until(self._doorbell, ask.context_id, lambda: ledger.find(self._db, ask.id), has_moved)
        rivals: list[asyncio.Task[Ask | Choice]] = [asyncio.create_task(elsewhere)]
        if keyboard:
            rivals.append(asyncio.create_task(choose(keyboard, ask)))
        try:
            done, _ = await asyncio.wait(rivals, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for rival in rivals:
                rival.cancel()
            await asyncio.wait(rivals)
        self.is_asking = False
        return done.pop().result()
