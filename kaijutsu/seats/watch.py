"""Sits with one turn until it ends, putting each ask to the person at the terminal."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import aclosing

from kaijutsu.client.base import Client
from kaijutsu.client.races import first_of
from kaijutsu.seats import contexts
from kaijutsu.seats.keyboard import Keyboard
from kaijutsu.seats.question import Choice, choose, decide, earlier_words, read_choice
from kaijutsu.seats.transcript import BOLD, YELLOW, Lines, Transcript
from kaijutsu.types.errors import Refusal
from kaijutsu.types.presence import Snapshot
from kaijutsu.types.records import LIVE_STATES, Ask, Turn
from kaijutsu.verbs import character as character_verbs
from kaijutsu.verbs import ledger as ledger_verbs
from kaijutsu.verbs import stakes
from kaijutsu.verbs import turn as turn_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.ledger import consequences, passed_on
from kaijutsu.verbs.turn import Outcome

_STYLES = {"source": BOLD, "destroys": "1;7;31", "added": "32", "removed": "31", "diff": ""}
# An answer that is typed twice must not reach the next ask, so that one is shown for this long before its question.
_PAUSE_SECONDS = 1


async def watch(
    caller: Caller,
    turn: Turn,
    answers_itself: Callable[[Ask], bool] = lambda _: False,
    transcript: Transcript | None = None,
) -> Outcome:
    """Returns when the turn has ended or is left waiting. With no terminal, `answers_itself` may approve an ask."""
    client = await caller.client()
    me = await client.call(character_verbs.whoami)
    transcript = transcript or Transcript(sys.stderr if caller.wants_json else sys.stdout, me.name)
    seat = _Seat(client, transcript, me.name, answers_itself)
    try:
        async with client.attached("run", turn.context_id):
            outcome = await seat.follow(turn)
    except asyncio.CancelledError:
        # Ctrl+C stops a turn that is working. At a question it only steps away, and decides nothing.
        if not seat.is_asking:
            await contexts.interrupt(client, turn.context_id)
        outcome = await seat.outcome(turn)
    finally:
        transcript.end_line()
    if outcome.changed:
        transcript.note(outcome.changed)
    return outcome


def _source(ask: Ask) -> Lines:
    return [(f"  {line.mark}{line.text}", _STYLES[line.kind]) for line in stakes.body(ask)]


class _Seat:
    def __init__(self, client: Client, transcript: Transcript, me: str, answers_itself: Callable[[Ask], bool]) -> None:
        self.is_asking = False
        self._me = me
        self._client = client
        self._context, self._version = "", 0
        self._has_asked = False
        self._transcript = transcript
        self._answers_itself = answers_itself
        self._keyboard = Keyboard.find()

    async def outcome(self, turn: Turn) -> Outcome:
        return await self._client.call(turn_verbs.show, turn.id)

    async def _ask(self, id: str) -> Ask:
        return await self._client.call(ledger_verbs.show, id)

    async def follow(self, turn: Turn) -> Outcome:
        self._context = turn.context_id
        async with aclosing(self._client.follow(turn.context_id, turn.start_version)) as changes:
            async for change in changes:
                self._version = change.version
                if isinstance(change, Snapshot):
                    self._transcript.note("Some of this turn can no longer be followed; see `kj block list`.", YELLOW)
                    if (now := await self.outcome(turn)).ended_at or now.ask:
                        return now
                    continue
                self._transcript.show(change)
                detail = change.detail or {}
                if change.change == "ask" and detail["state"] != "pending" and "outcome" not in detail:
                    decided = await self._ask(detail["ask"])
                    if decided.reviewer is None:
                        lines = _source(decided)[: None if decided.tool == "shell" else 1]
                        self._transcript.announce(decided.call_block_id, lines)
                if change.change != "turn" or detail["turn"] != turn.id:
                    continue
                if detail["state"] not in LIVE_STATES:
                    break
                if "ask" not in detail or await self._settle(await self._ask(detail["ask"])):
                    continue
                # Someone else may have answered just now, and then there is more to see.
                if (waiting := await self.outcome(turn)).ask_id == detail["ask"]:
                    return waiting
        return await self.outcome(turn)

    async def _settle(self, ask: Ask) -> bool:
        """Show an ask, and return whether it has been answered."""
        is_ours = ask.reviewer == self._me
        if ask.state == "pending" and is_ours and self._keyboard is None and not self._answers_itself(ask):
            return False
        who = ask.performer if ask.context_id == self._context else ask.context
        self._transcript.note(f"{who} asks:" if ask.is_question else f"{who} asks to run, in {ask.cwd}:", YELLOW)
        self._transcript.note_call(ask.call_block_id, _source(ask))
        for line in consequences(ask):
            self._transcript.note(f"  {line}", YELLOW)
        # A long script scrolls away, and this stays beside the question.
        for line in stakes.destruction(ask):
            self._transcript.note(f"  ! {line}", _STYLES["destroys"])
        while ask.state == "pending":
            if self._keyboard is None and not is_ours:
                return False
            try:
                return await self._answer(ask, is_ours)
            except Refusal as refusal:
                self._transcript.note(refusal.in_one_line, YELLOW)
            ask = await self._ask(ask.id)
            is_ours = ask.reviewer == self._me
        self._transcript.note(ledger_verbs.decided(ask))
        return True

    async def _answer(self, ask: Ask, is_ours: bool) -> bool:
        if self._keyboard is None:
            self._transcript.note("There is no terminal to ask at, so the tour approves this harmless command itself.")
            await self._client.call(ledger_verbs.allow, ask.id)
            return True
        if not is_ours:
            self._transcript.note(f"Waiting for {ask.reviewer}; Ctrl+C leaves it with them.", YELLOW)
        match await self._first_answer(ask, self._keyboard if is_ours else None):
            case Ask(state="pending") as referred:
                self._transcript.note(passed_on(referred.referrals[-1]), YELLOW)
                return await self._answer(referred, referred.reviewer == self._me)
            case Ask() as answered:
                self._transcript.note(f"{ledger_verbs.decided(answered)}, from elsewhere")
            case Choice(answer="allow" | "deny" | "reply") as choice:
                await decide(self._client, ask, choice)
            case _:
                return False
        return True

    async def _first_answer(self, ask: Ask, keyboard: Keyboard | None) -> Ask | Choice:
        """The person's choice, or the ask once someone else has answered it or passed it on."""
        self.is_asking = True
        first: Ask | Choice = await first_of(self._moved(ask), *([self._put(ask, keyboard)] if keyboard else []))
        self.is_asking = False
        return first

    async def _put(self, ask: Ask, keyboard: Keyboard) -> Choice:
        """What was typed before the question is no answer to it. Prose goes to the model."""
        if self._has_asked:
            await asyncio.sleep(_PAUSE_SECONDS)
        self._has_asked = True
        while typed := await earlier_words(keyboard):
            if (choice := read_choice(typed)) and not choice.reason:
                self._transcript.note(f'"{typed}" was typed before the question, so it answers nothing.', YELLOW)
            else:
                await asyncio.shield(self._client.call(turn_verbs.drive, ask.context_id, prompt=typed))
                self._transcript.note(f"Sent as a message, which answers nothing: {typed}", YELLOW)
        return await choose(keyboard, ask)

    async def _moved(self, ask: Ask) -> Ask:
        async with aclosing(self._client.follow(self._context, self._version)) as changes:
            while True:
                change = await anext(changes)
                if isinstance(change, Snapshot) or change.change == "ask":
                    now = await self._ask(ask.id)
                    if (now.state, now.reviewer) != ("pending", ask.reviewer):
                        return now
