import secrets
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.kernel import contexts
from kaijutsu.types.errors import UsageError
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
    name: Annotated[str | None, Arg("the child's label; one is made up unless given", "LABEL")] = None,
    at: Version = None,
    include: Annotated[Sequence[str], Arg("keep only these, and the instructions", "WHICH")] = (),
    exclude: Annotated[Sequence[str], Arg("leave these out", "WHICH")] = (),
    compact: Annotated[bool, Arg("keep the instructions, a model's summary and the newest turn")] = False,
    budget: Budget = None,
    prompt: Annotated[str | None, Arg('start the child with this; "-" reads input', "TEXT", reads_input=True)] = None,
    model: ModelRef = None,
) -> Context:
    """Branch a context. The child has its parent's settings, and sees none of its later changes.

    WHICH is a block id, a kind, or a half-open range of the numbers in `kj block list`, such as 10:end-5.
    Repeat the flag, or use commas. A fork that would lose an included block is refused.
    --preset full, window (the last 20 blocks) and spawn (only the instructions) ship.
    """
    if compact and (at is not None or include or exclude):
        raise UsageError("--compact chooses the blocks itself", "fork with --at or a filter first, then compact that")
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
        child = await contexts.fork(db, context, name, at, list(include), list(exclude), prompt, model)
    return await waiting.until_set_up(caller, child)
