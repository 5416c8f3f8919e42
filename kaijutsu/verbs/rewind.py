import asyncio
from typing import Annotated, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.checkpoints import history, outcome, restore
from kaijutsu.checkpoints.reversal import Plan
from kaijutsu.kernel import checkpoints, contexts
from kaijutsu.kernel.database import Database
from kaijutsu.types.calls import Display
from kaijutsu.types.checkpoints import Change, History, Prompt
from kaijutsu.types.errors import UsageError
from kaijutsu.types.records import Context
from kaijutsu.types.text import one_line
from kaijutsu.verbs import waiting
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.file_history import Force, MaybeContext, find_context, when_off
from kaijutsu.verbs.start import fresh_label


class Rewound(Struct, frozen=True):
    # The context to go on in.
    label: str
    # The prompt that it went back to before, to edit and send again.
    prompt: str | None = None
    restored: list[str] = []
    removed: list[str] = []
    # Only a dry run has any: the files that someone else has changed since, which need --force.
    conflicts: list[str] = []
    # A sentence on each thing that is not put back.
    caveats: list[str] = []
    is_dry_run: bool = False
    # Where nothing was chosen, what there is to choose from.
    prompts: list[Prompt] | None = None


def _show(rewound: Rewound) -> Display:
    if rewound.prompts is not None:
        rows = [
            (prompt.block, prompt.turn, one_line(prompt.content, 60), outcome.named(prompt.files, None) or None)
            for prompt in rewound.prompts
        ]
        return table(("block", "turn", "prompt", "changed"), rows, f"{rewound.label} has had no prompt.")
    restoring, removing = ("would restore", "would remove") if rewound.is_dry_run else ("restored", "removed")
    lines = outcome.listed(restoring, rewound.restored) + outcome.listed(removing, rewound.removed)
    lines += [f"would need --force for {path}, which has changed since" for path in rewound.conflicts]
    ending = "Nothing was changed." if rewound.is_dry_run else f"Go on in {rewound.label}."
    return "\n".join([*lines, *rewound.caveats, ending])


def _effect(given: dict[str, Any]) -> Effect:
    is_chosen = given["before"] is not None or given["take_back"]
    return Effect.WRITE if is_chosen and not given["dry_run"] else Effect.READ


@verb("rewind", _effect, show=_show)
async def rewind(
    caller: Caller,
    context: MaybeContext = None,
    *,
    before: Annotated[int | None, Arg("the prompt to go back to before", "BLOCK", most=LARGEST_ID)] = None,
    only: Annotated[Literal["conversation", "files"] | None, Arg("leave the other as it is")] = None,
    dry_run: Annotated[bool, Arg("show what it would do")] = False,
    force: Force = False,
    take_back: Annotated[bool, Arg("reverse the last rewind or undo")] = False,
) -> Rewound:
    """Take the conversation and the files back to before a prompt. Without --before, list the prompts.

    The conversation goes on in a fork, so nothing is lost. Only this context's changes are put back, and if anyone
    has changed one of those files since, nothing is.
    """
    if take_back and (before is not None or only):
        raise UsageError("--take-back takes no --before or --only", "it reverses the last rewind or undo as a whole")
    if before is None and not take_back and (only or dry_run or force):
        raise UsageError("say which prompt, with --before BLOCK", "`kj rewind` alone lists them")
    db, found = await caller.db(), await find_context(caller, context)
    if take_back:
        return await _take_back(db, found, dry_run, force)
    if before is None:
        return Rewound(found.label, prompts=await checkpoints.prompts(db, found.id))

    if not dry_run:
        await contexts.hold_idle(db, found.id)
    past = await history.read(db, found, before)
    prompt = next(prompt for prompt in await checkpoints.prompts(db, found.id) if prompt.block == before)
    label = found.label if only == "files" or dry_run else fresh_label(found.label)
    if only == "conversation":
        if not dry_run:
            await waiting.until_set_up(caller, await checkpoints.rewind(db, found.id, before, label))
        return Rewound(label, prompt.content, is_dry_run=dry_run)

    changes = history.in_folder(past.changes, found.cwd)
    plan = await restore.plan_reversal(db, changes, force)
    caveats = await asyncio.to_thread(outcome.caveats, plan, past, found.cwd, prompt.created_at)
    told = replace(_told(found, plan, when_off(caller, found) + caveats, dry_run), label=label, prompt=prompt.content)
    if dry_run:
        return told
    outcome.require_no_conflict(plan, found.cwd, "rewound")
    undone = plan.settled([change for change in changes if change.is_own])
    remains = outcome.for_model(told.caveats)

    async def finish(db: Database, restoring: int, made: list[Change]) -> str | None:
        if only is None:
            return await checkpoints.rewind(db, found.id, before, label, restoring, made, undone, remains)
        await contexts.hold_idle(db, found.id)
        await checkpoints.finish_restore(db, restoring, made, undone, prompt=before, caveats=remains)
        return None

    if fork := await restore.carry_out(db, found, "rewind", plan, finish):
        await waiting.until_set_up(caller, fork)
    return told


async def _take_back(db: Database, found: Context, dry_run: bool, force: bool) -> Rewound:
    last = await checkpoints.last_restore(db, found.id)
    source = await contexts.find(db, last.context)
    plan = await restore.plan_reversal(db, last.changes, force)

    async def finish(db: Database, restoring: int, made: list[Change]) -> None:
        await checkpoints.take_back(db, last.id, restoring, made)

    if not dry_run:
        outcome.require_no_conflict(plan, source.cwd, "taken back")
        await restore.carry_out(db, source, "take_back", plan, finish)
    return _told(source, plan, outcome.caveats(plan, History(last.changes), source.cwd, None), dry_run)


def _told(context: Context, plan: Plan, caveats: list[str], is_dry_run: bool) -> Rewound:
    paths = (outcome.restored(plan), outcome.removed(plan), plan.conflicts)
    restored, removed, conflicts = ([history.relative(path, context.cwd) for path in some] for some in paths)
    return Rewound(context.label, None, restored, removed, conflicts, caveats, is_dry_run)
