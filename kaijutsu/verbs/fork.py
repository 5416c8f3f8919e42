import asyncio
import secrets
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.host.worktrees import Worktree
from kaijutsu.kernel import contexts
from kaijutsu.types.errors import Refusal, UsageError
from kaijutsu.types.records import Context
from kaijutsu.verbs import waiting
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Budget, ContextRef, Effect, ModelRef, Teamwork, Version, verb
from kaijutsu.verbs.first_run import offer_keys


@verb(
    "fork",
    Effect.WRITE,
    show=lambda child: f"forked {child.parent} into {child.label}",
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
    prompt: Annotated[str | None, Arg('start the child with this; "-" reads input', "TEXT", reads_input=True)] = None,
    model: ModelRef = None,
    worktree: Annotated[bool, Arg("give the child its own git worktree, from the last commit")] = False,
) -> Context:
    """Branch a context. The child has its parent's settings, and sees none of its later changes.

    WHICH is a block id, a kind, or a half-open range of the numbers in `kj block list`, such as 10:end-5.
    Repeat the flag, or use commas. A fork that would lose an included block is refused.
    --preset full, window (the last 20 blocks) and spawn (only the instructions) ship.
    """
    if compact and (at is not None or include or exclude or worktree):
        raise UsageError("--compact takes no --at, filter or --worktree", "make that fork first, then compact it")
    if budget is not None and not compact:
        raise UsageError("--budget limits a summary", "use it with --compact")
    db = await caller.db()
    if name is None:
        name = f"{(await contexts.find(db, context)).label[:60]}-{secrets.token_hex(2)}"
    if compact or prompt:
        await offer_keys(caller)
    if compact:
        summary = await waiting.for_summary(caller, await contexts.compact(db, context, name, prompt, model, budget))
        child = str(summary.child_id)
    else:
        tree = await _add_worktree(caller, context, name) if worktree else None
        try:
            folder = str(tree.folder) if tree else None
            child = await contexts.fork(db, context, name, at, list(include), list(exclude), prompt, model, folder)
        except Refusal:
            if tree:
                await asyncio.to_thread(tree.remove)
            raise
    return await waiting.until_set_up(caller, child)


async def _add_worktree(caller: Caller, context: str, name: str) -> Worktree:
    tree = await asyncio.to_thread(Worktree.add, (await contexts.find(await caller.db(), context)).cwd, name)
    if await asyncio.to_thread(tree.home_has_uncommitted_work):
        caller.notify(f"The worktree starts from the last commit, without the uncommitted changes in {tree.home}.")
    return tree
