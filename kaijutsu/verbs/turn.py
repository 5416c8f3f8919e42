import asyncio
import shlex
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

import msgspec

from kaijutsu.client.races import first_of
from kaijutsu.kernel import feed, ledger, schedules, turns
from kaijutsu.kernel.database import Database
from kaijutsu.types.calls import Display, Table
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.types.records import Ask, Turn, TurnChanges
from kaijutsu.types.schedules import Summary
from kaijutsu.types.text import one_line
from kaijutsu.verbs import overnight, stakes
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import (
    LARGEST_ID,
    Arg,
    Attached,
    ContextRef,
    Effect,
    Teamwork,
    Timeout,
    Unfinished,
    Version,
    verb,
)
from kaijutsu.verbs.display import table
from kaijutsu.verbs.first_run import offer_keys
from kaijutsu.verbs.ledger import consequences
from kaijutsu.verbs.reading import read_moment
from kaijutsu.verbs.waiting import warn_if_idle


class Outcome(Turn, frozen=True):
    """A turn, with its latest reply and the ask that it waits on."""

    reply: str | None = None
    ask: Ask | None = None


async def outcome_of(db: Database, turn: Turn) -> Outcome:
    """For showing to the caller, who has then seen it."""
    await turns.mark_read(db, turn.id)
    ask = await ledger.find(db, turn.ask_id) if turn.ask_id else None
    return Outcome(**msgspec.structs.asdict(turn), reply=await turns.reply(db, turn.id), ask=ask)


def judge(outcome: Outcome) -> Unfinished | None:
    label = shlex.quote(outcome.context)
    if outcome.ask:
        shown = "\n".join([stakes.plain(outcome.ask), *consequences(outcome.ask)])
        scopes = "|".join(dict.fromkeys(offer.remember for offer in outcome.ask.offers))
        learning = f" (--remember {scopes} and --family learn it)" if scopes else ""
        if outcome.ask.options.get("hosts") and any(offer.family for offer in outcome.ask.offers):
            learning = f" (with --remember {scopes} --family, these hosts ask no more)"
        who = label if outcome.ask.context == outcome.context else f"{outcome.ask.context}, which {label} waits for,"
        if outcome.ask.is_question:
            return Unfinished(
                Exit.WAITING,
                f"{who} has a question for {outcome.ask.reviewer}:\n{textwrap.indent(shown, '    ')}",
                outcome.hint or f"answer with `kj ledger answer {outcome.ask.short_id} TEXT`; then `kj wait {label}`",
            )
        return Unfinished(
            Exit.WAITING,
            f"{who} is waiting for {outcome.ask.reviewer} to approve:\n{textwrap.indent(shown, '    ')}",
            outcome.hint
            or f"approve with `kj ledger allow {outcome.ask.short_id}`{learning}, "
            f"or `kj ledger deny {outcome.ask.short_id} --reason WHY`; then `kj wait {label}`",
        )
    match outcome.state:
        case "completed":
            return None
        case "failed":
            return Unfinished(Exit.FAILED, outcome.error or "", outcome.hint)
        case "cancelled":
            return Unfinished(Exit.FAILED, "the turn was cancelled", f"go on with `kj run --context {label} PROMPT`")
    return Unfinished(Exit.TIMED_OUT, f"the turn is still {outcome.state}", f"go on waiting with `kj wait {label}`")


def show_turn(turn: Turn) -> str:
    return f"turn {turn.id} in {turn.context} is {turn.state}"


def _table(found: list[Turn]) -> Table:
    def state(turn: Turn) -> str:
        return {
            "completed": "finished, unread",
            "waiting": f"waiting on {turn.ask_id[:8] if turn.ask_id else 'another turn'}",
        }.get(turn.state, turn.state)

    rows = [(t.context, state(t), t.ended_at or t.created_at, one_line(t.error or t.hint or "", 120)) for t in found]
    return table(["context", "state", "since", "note"], rows, "Nothing is running, waiting, failed or unread.")


def turns_in(found: list[Turn] | Summary) -> list[Turn]:
    """Of what `ps` returns."""
    return found.waiting if isinstance(found, Summary) else found


def _show_ps(found: list[Turn] | Summary) -> Display:
    return overnight.show(found, _table(found.waiting)) if isinstance(found, Summary) else _table(found)


@verb("ps", Effect.READ, show=_show_ps)
async def ps(
    caller: Caller,
    *,
    since: Annotated[str | None, Arg("also sum up what has run since a date, or a span such as 12h", "WHEN")] = None,
    no_schedules: Annotated[bool, Arg("leave out paused schedules, and the changes of scheduled runs")] = False,
) -> list[Turn] | Summary:
    """List the contexts that are waiting, failed, finished but unread, or running. `kj wait` reads one."""
    # Imported here, since `kj run` waits for this module and needs no music.
    from kaijutsu.verbs.bands import warn_of_bands

    await warn_of_bands(caller)
    db = await caller.db()
    if moment := read_moment(since):
        return await schedules.summary(db, moment)
    if no_schedules:
        return await turns.needing_attention(db)
    for schedule in await schedules.paused(db):
        if schedule.failures >= schedule.max_failures:
            caller.notify(f"The schedule {overnight.pause_note(schedule)}")
    return await schedules.needing_attention(db)


@verb("drive", Effect.WRITE, show=show_turn, teamwork=Teamwork(on="context"))
async def drive(
    caller: Caller,
    context: ContextRef,
    *,
    prompt: Annotated[str, Arg('what to say; "-" reads standard input', "TEXT", reads_input=True)],
    attach: Attached = (),
) -> Turn:
    """Prompt a context's model, and return at once.

    If a turn is under way, the prompt joins it. `kj wait` gives the outcome.
    """
    db = await caller.db()
    await offer_keys(caller)
    turn = await turns.find(db, await turns.drive(db, context, prompt, attach))
    await warn_if_idle(caller)
    return turn


@verb("wait", Effect.READ, show=lambda outcome: outcome.reply or "", judge=judge)
async def wait(
    caller: Caller,
    context: ContextRef,
    others: Annotated[Sequence[str], Arg("more contexts; the first to be ready is given")] = (),
    *,
    timeout: Timeout = None,
) -> Outcome:
    """Wait until a context's latest turn ends or needs an approval, and print its reply.

    Exits with 0 if it completed, 1 if it failed or was cancelled, 3 if it waits on an ask, and 4 on timeout.
    The ask may be that of a child for which the context waits.
    """
    db = await caller.db()
    awaited = [await turns.latest(db, ref) for ref in (context, *map(caller.anchor, others))]
    outcome = await outcome_of(db, await _first_at_rest(caller, awaited, timeout))
    if others and not caller.wants_json:
        caller.notify(f"{outcome.context}:")
    if outcome.changed and not caller.wants_json:
        caller.notify(outcome.changed)
    if caller.acting and outcome.ask and outcome.ask.reviewer != caller.acting.performer:
        return msgspec.structs.replace(outcome, hint=f"only {outcome.ask.reviewer} can answer that; wait again")
    return outcome


async def _first_at_rest(caller: Caller, awaited: list[Turn], timeout: float | None) -> Turn:
    db = await caller.db()

    def is_at_rest(turn: Turn) -> bool:
        return turn.ended_at is not None or turn.ask_id is not None

    if not any(map(is_at_rest, awaited)):
        await warn_if_idle(caller)
        doorbell = await caller.doorbell()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await first_of(
                    *(feed.until(doorbell, t.context_id, partial(turns.find, db, t.id), is_at_rest) for t in awaited)
                )
        awaited = [await turns.find(db, turn.id) for turn in awaited]
    if ended := [(turn.ended_at, turn.id, turn) for turn in awaited if turn.ended_at]:
        return min(ended)[2]
    asking = [turn for turn in awaited if turn.ask_id]
    # A model was woken for an ask that is its own to answer.
    for turn in asking:
        if caller.acting and (await ledger.find(db, turn.ask_id or "")).reviewer == caller.acting.performer:
            return turn
    return (asking or awaited)[0]


@verb(
    "interrupt",
    Effect.WRITE,
    show=lambda turn: show_turn(turn) + ("" if turn.ended_at else "; it stops after this step"),
    teamwork=Teamwork(on="context"),
)
async def interrupt(
    caller: Caller,
    context: ContextRef,
    *,
    soft: Annotated[bool, Arg("let the current reply or command finish first")] = False,
) -> Turn:
    """Stop a context's turn, and any command that it is running."""
    return await turns.interrupt(await caller.db(), context, soft)


def _changes(found: list[TurnChanges]) -> Table:
    return table(["turn", "changed"], [(each.turn, each.changed) for each in found], "No turn has changed a file.")


@verb("turn changes", Effect.READ, show=_changes)
async def changes(
    caller: Caller,
    context: ContextRef,
    *,
    at: Version = None,
    last: Annotated[int | None, Arg("only the newest", "N", most=LARGEST_ID)] = None,
) -> list[TurnChanges]:
    """List the turns that changed files, each with the line that it ended with."""
    return await turns.changes(await caller.db(), context, at, last)


@verb("turn leave", Effect.WRITE, show=show_turn)
async def leave(caller: Caller, id: Annotated[int, Arg("a turn's id", most=LARGEST_ID)]) -> Turn:
    """End what --allow allowed for a turn, and let the turn go on. `kj run` does this if it exits first."""
    await turns.leave(await caller.db(), id)
    return await show.run(caller, id)


@verb("turn show", Effect.READ)
async def show(caller: Caller, id: Annotated[int, Arg("a turn's id", most=LARGEST_ID)]) -> Outcome:
    """Show a turn as it stands, with its latest reply and the ask that it waits on."""
    db = await caller.db()
    if turn := await turns.find_if_any(db, id):
        return await outcome_of(db, turn)
    raise KjError(f"there is no turn {id}", "use an id from `kj drive`, or name the context to `kj wait`")
