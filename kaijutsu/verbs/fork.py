import asyncio
import secrets
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Annotated

from kaijutsu.kernel import checkpoints, contexts
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import Unreachable, UsageError
from kaijutsu.types.records import Context
from kaijutsu.verbs import own_folder, waiting
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Budget, ContextRef, Effect, ModelRef, Teamwork, Version, verb
from kaijutsu.verbs.first_run import offer_keys


def _show(child: Context) -> str:
    has_own_folder = child.cwd is not None and child.cwd.endswith(f"/.kj/worktrees/{child.label}")
    return f"forked {child.parent} into {child.label}" + (f", which works in {child.cwd}" if has_own_folder else "")


@verb(
    "fork",
    Effect.WRITE,
    show=_show,
    teamwork=Teamwork(on="context", creates="name"),
)
async def fork(
    caller: Caller,
    context: ContextRef,
    *,
    name: Annotated[
        str | None, Arg("the child's label; one is made up unless given", "LABEL", also=("--label",))
    ] = None,
    at: Version = None,
    include: Annotated[Sequence[str], Arg("keep only these, and the instructions", "WHICH")] = (),
    exclude: Annotated[Sequence[str], Arg("leave these out", "WHICH")] = (),
    compact: Annotated[bool, Arg("keep the instructions, a model's summary and the newest turn")] = False,
    budget: Budget = None,
    focus: Annotated[str | None, Arg("with --compact, what the summary should dwell on", "TEXT")] = None,
    prompt: Annotated[str | None, Arg('start the child with this; "-" reads input', "TEXT", reads_input=True)] = None,
    model: ModelRef = None,
    worktree: Annotated[bool, Arg("give the child its own git worktree, from the last commit")] = False,
    files: Annotated[bool, Arg("give the child its own copy of the files, uncommitted work included")] = False,
    before: Annotated[int | None, Arg("as of just before this prompt", "BLOCK", most=LARGEST_ID)] = None,
    no_setup: Annotated[bool, Arg("with --files, leave out the project's set-up command")] = False,
) -> Context:
    """Branch a context. The child has its parent's settings, and sees none of its later changes.

    WHICH is a block id, a kind, or a half-open range of the numbers in `kj block list`, such as 10:end-5.
    Repeat the flag, or use commas. A fork that would lose an included block is refused.
    --preset full, window (the last 20 blocks) and spawn (only the instructions) ship.
    """
    if compact and (at is not None or include or exclude or worktree):
        raise UsageError("--compact takes no --at, filter or --worktree", "make that fork first, then compact it")
    if compact and (files or before is not None):
        raise UsageError("--compact takes no --files or --before", "make that fork first, then compact it")
    if budget is not None and not compact:
        raise UsageError("--budget limits a summary", "use it with --compact")
    if focus is not None and not compact:
        raise UsageError("--focus guides a summary", "use it with --compact")
    if at is not None and (files or before is not None):
        raise UsageError("--at takes no --files or --before", "name a prompt with --before; `kj rewind` lists them")
    if worktree and (files or before is not None):
        raise UsageError("--worktree starts from the last commit, and takes no --files or --before", "use --files")
    if no_setup and not files:
        raise UsageError("only --files runs a set-up command", "leave out --no-setup")
    db = await caller.db()
    parent = await contexts.find(db, context)
    if name is None:
        name = f"{parent.label[:60]}-{secrets.token_hex(2)}"
    if before is not None:
        at = await _version_before(db, parent, before)
    if compact or prompt:
        await offer_keys(caller)
    if compact:
        ordered = await contexts.compact(db, context, name, prompt, model, budget, focus)
        summary = await waiting.for_summary(caller, ordered)
        return await waiting.until_set_up(caller, str(summary.child_id))

    async with AsyncExitStack() as unless_forked:
        folder = None
        if files:
            folder = await own_folder.with_files(caller, unless_forked, parent, name, before, not no_setup)
        elif worktree:
            folder = await own_folder.from_last_commit(caller, unless_forked, parent, name)
        try:
            child = await contexts.fork(db, context, name, at, list(include), list(exclude), prompt, model, folder)
        except (Unreachable, asyncio.CancelledError):
            # The child may exist all the same, and be at work there.
            unless_forked.pop_all()
            raise
        unless_forked.pop_all()
    return await waiting.until_set_up(caller, child)


async def _version_before(db: Database, parent: Context, block: int) -> int:
    # This refuses a block that is no prompt, or that has no past in this context.
    await checkpoints.history(db, parent.id, block)
    return next(prompt.version for prompt in await checkpoints.prompts(db, parent.id) if prompt.block == block)
