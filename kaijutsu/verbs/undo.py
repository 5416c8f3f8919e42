import asyncio
from typing import Annotated

from msgspec import Struct

from kaijutsu.checkpoints import history, outcome, restore
from kaijutsu.kernel import checkpoints, contexts, turns
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import Change, History
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Context
from kaijutsu.types.text import one_line
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, Side, verb
from kaijutsu.verbs.file_history import Force, MaybeContext, find_context, when_off


class Undone(Struct, frozen=True):
    context: str
    # None where it undid a `kj worktree apply`.
    turn: int | None
    restored: list[str]
    removed: list[str]
    # A sentence on each thing that was not put back.
    caveats: list[str] = []
    # What that turn was asked. It need not be the last turn, which may have changed nothing.
    prompt: str | None = None


def _show(undone: Undone) -> str:
    files = outcome.listed("restored", undone.restored) + outcome.listed("removed", undone.removed)
    what = "the last `kj worktree apply`" if undone.turn is None else f"turn {undone.turn}"
    what += f" ({one_line(undone.prompt, 60)})" if undone.prompt else ""
    return "\n".join([*files, f"Undid {what}." if files else f"No file of {what} was put back.", *undone.caveats])


@verb("undo", Effect.WRITE, side=Side.CALLER, show=_show)
async def undo(
    caller: Caller,
    context: MaybeContext = None,
    *,
    turn: Annotated[int | None, Arg("the latest with changes left unless given", "ID", most=LARGEST_ID)] = None,
    force: Force = False,
) -> Undone:
    """Put back the files that a turn changed, by edit or by command. Run it again for the turn before.

    If anyone has changed one of those files since, nothing is undone. The conversation stays, and the model is told.
    `kj rewind --take-back` reverses it. A `kj worktree apply` between turns is undone as a turn is.
    """
    db, found = await caller.db(), await find_context(caller, context)
    await contexts.hold_idle(db, found.id)
    chosen, past = await _choose(db, found, turn)
    changes = [change for change in past.changes if not change.is_undone]
    plan = await restore.plan_reversal(db, changes, force)
    outcome.require_no_conflict(plan, found.cwd, "undone")
    if plan.unsure and not plan.changes:
        raise KjError(
            f"nothing was undone, because someone else may have made the changes of turn {chosen} to "
            + outcome.named(plan.unsure, found.cwd),
            f"see `kj diff {found.label} --turn {chosen}`; --force undoes them, and --turn names an earlier turn",
        )
    began = (await turns.find(db, chosen)).created_at if chosen else None
    prompt = next(
        (each.content for each in await checkpoints.prompts(db, found.id) if chosen and each.turn == chosen), None
    )
    caveats = when_off(caller, found) + await asyncio.to_thread(outcome.caveats, plan, past, found.cwd, began)

    async def finish(db: Database, restoring: int, made: list[Change]) -> None:
        await contexts.hold_idle(db, found.id)
        await checkpoints.finish_restore(db, restoring, made, plan.settled(changes), caveats=outcome.for_model(caveats))

    await restore.carry_out(db, found, "undo", plan, finish)
    return Undone(found.label, chosen, outcome.restored(plan), outcome.removed(plan), caveats, prompt)


async def _choose(db: Database, context: Context, turn: int | None) -> tuple[int | None, History]:
    """The turn to undo, or None for an apply, and what it changed."""
    whole = await history.read(db, context)
    if turn is None and (applied := set(await checkpoints.apply_to_undo(db, context.id))):
        return None, History([change for change in whole.changes if change.id in applied])
    chosen = await checkpoints.turn_to_undo(db, context.id, turn)
    return chosen, await checkpoints.history(db, context.id, turn=chosen)
