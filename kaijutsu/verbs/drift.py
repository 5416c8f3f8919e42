from typing import Annotated

from kaijutsu.kernel import contexts, drift
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Exit, UsageError
from kaijutsu.types.records import Drift
from kaijutsu.verbs import waiting
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, TEAMWORK, Arg, Budget, ContextRef, Effect, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.first_run import offer_keys

Source = Annotated[str, Arg("the context that it comes from", "FROM", is_context=True)]
Target = Annotated[str, Arg("the context that it goes to", "TO", is_context=True)]
Text = Annotated[str | None, Arg('what to send; "-" reads standard input', reads_input=True)]
Focus = Annotated[str | None, Arg("what the summary should dwell on", "TEXT")]


def _line(sent: Drift) -> str:
    return f"drift {sent.id} from {sent.source} to {sent.target} is {sent.state}"


def _table(edges: list[Drift]) -> Table:
    rows = [(d.id, d.kind, d.source, d.target, d.author, d.error or d.state, d.block_id, d.created_at) for d in edges]
    return table(["id", "kind", "from", "to", "author", "state", "block", "sent"], rows, "There is no drift.")


def _judge(sent: Drift | list[Drift]) -> Unfinished | None:
    lost = {edge.target for edge in (sent if isinstance(sent, list) else [sent]) if edge.state == "lost"}
    if not lost:
        return None
    message = f"drift for archived {', '.join(sorted(lost))} went to lost+found"
    return Unfinished(Exit.FAILED, message, "read it with `kj block list lost+found`")


async def _settled(caller: Caller, sent: Drift) -> Drift:
    if sent.summary_id is None:
        return sent
    await waiting.for_summary(caller, sent.summary_id)
    return await drift.find(await caller.db(), sent.id)


async def _prepare(caller: Caller, text: str | None, focus: str | None, budget: int | None) -> None:
    if text is None:
        await offer_keys(caller)
    elif focus or budget:
        raise UsageError("--focus and --budget shape a summary", "leave out the text to send one")


@verb("drift push", Effect.WRITE, show=_line, judge=_judge, teamwork=TEAMWORK)
async def push(
    caller: Caller,
    source: Source,
    target: Target,
    text: Text = None,
    *,
    summarize: Annotated[bool, Arg("send a model's summary of FROM instead of text", also=("--summarise",))] = False,
    stage: Annotated[bool, Arg("hold it until `kj drift flush`")] = False,
    focus: Focus = None,
    budget: Budget = None,
) -> Drift:
    """Send text, or a summary, to another context. It starts no turn there."""
    if summarize == (text is not None):
        raise UsageError("give either the text or --summarize", 'for example: kj drift push . review "it is the cache"')
    await _prepare(caller, text, focus, budget)
    return await _settled(caller, await drift.push(await caller.db(), source, target, text, stage, focus, budget))


@verb("drift pull", Effect.WRITE, show=_line, judge=_judge, teamwork=TEAMWORK)
async def pull(caller: Caller, target: Target, source: Source, *, focus: Focus = None, budget: Budget = None) -> Drift:
    """Bring a summary of another context into this one."""
    await _prepare(caller, None, focus, budget)
    return await _settled(caller, await drift.pull(await caller.db(), target, source, focus, budget))


@verb("drift merge", Effect.WRITE, show=_line, judge=_judge, teamwork=TEAMWORK)
async def merge(
    caller: Caller, context: ContextRef, text: Text = None, *, focus: Focus = None, budget: Budget = None
) -> Drift:
    """Send a fork's parent some text, or else a summary of what happened since the fork."""
    await _prepare(caller, text, focus, budget)
    return await _settled(caller, await drift.merge(await caller.db(), context, text, focus, budget))


@verb(
    "drift flush",
    Effect.WRITE,
    show=lambda sent: "\n".join(map(_line, sent)) or "nothing was staged",
    judge=_judge,
    teamwork=TEAMWORK,
)
async def flush(caller: Caller, context: ContextRef) -> list[Drift]:
    """Deliver all that a context has staged, in one transaction."""
    return await drift.flush(await caller.db(), context)


@verb("drift cancel", Effect.WRITE, show=_line)
async def cancel(caller: Caller, id: Annotated[int, Arg("from `kj drift history`", most=LARGEST_ID)]) -> Drift:
    """Withdraw a drift that has not been delivered."""
    return await drift.cancel(await caller.db(), id)


@verb("drift history", Effect.READ, show=_table)
async def history(
    caller: Caller, context: Annotated[str | None, Arg("only what went to or from this one", is_context=True)] = None
) -> list[Drift]:
    """List what has been sent between contexts, and what is staged."""
    db = await caller.db()
    return await drift.history(db, None if context is None else (await contexts.find(db, context)).id)
