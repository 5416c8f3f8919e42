from collections import defaultdict
from typing import Annotated, Any

import msgspec

from kaijutsu.cluster import rc
from kaijutsu.conversation.build import build_request
from kaijutsu.conversation.shares import shares_of
from kaijutsu.host.environment import toolchain
from kaijutsu.kernel import casts, contexts, money
from kaijutsu.providers import wire_request
from kaijutsu.types.calls import Table
from kaijutsu.types.casts import Budget
from kaijutsu.types.errors import UsageError
from kaijutsu.types.records import Context
from kaijutsu.types.text import one_line
from kaijutsu.verbs import confinement, waiting
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, ModelRef, NoSandbox, Sandbox, Teamwork, alias, verb
from kaijutsu.verbs.display import fields, table
from kaijutsu.verbs.first_run import offer_keys
from kaijutsu.verbs.money import cost_of, share, spent
from kaijutsu.verbs.rc import RcRun, judge_rc, run_step, show_rc

_DEEPEST_INDENT = 12


class Listed(Context, frozen=True, kw_only=True):
    # In a tree, how many of its ancestors are listed.
    depth: int


class Described(Context, frozen=True, kw_only=True):
    reviewer: str | None
    routing: str
    # The fields of a Readout, and the budgets that it counts against.
    model_source: str | None = None
    alias: str | None = None
    context_window: int | None = None
    window_used: int | None = None
    tokens: int = 0
    cache_share: float | None = None
    cost: float | None = None
    known_cost: float = 0
    unpriced_calls: int = 0
    budgets: list[Budget] = msgspec.field(default_factory=list)


def model_of(context: Context) -> str:
    return (context.model or "no model") + (" (scripted)" if context.scripted else "")


def _place(context: Context) -> str:
    if context.state != "open":
        return context.state
    return context.placement if context.seat is None else f"{context.placement} {context.seat}"


def _placed(context: Context) -> str:
    return f"{context.label}: {_place(context)}"


def _gist(context: Context) -> str | None:
    keywords = f" [{', '.join(context.keywords[:3])}]" if context.keywords else ""
    return one_line(context.gist, 100) + keywords if context.gist else None


def _table(found: list[Listed]) -> Table:
    def label(context: Listed) -> str:
        return "  " * min(context.depth - 1, _DEEPEST_INDENT) + "└ " * bool(context.depth) + context.label

    return table(
        ["label", "id", "type", "model", "turn", "place", "active", "gist"],
        [(label(c), c.id[:8], c.type, model_of(c), c.turn_state, _place(c), c.active_at, _gist(c)) for c in found],
        "There are no contexts yet. `kj run PROMPT` makes one.",
    )


@verb("context list", Effect.READ, show=_table)
async def list_contexts(
    caller: Caller,
    *,
    tree: Annotated[bool, Arg("put each under its parent")] = False,
    archived: Annotated[bool, Arg("list archived ones too", flag="--all")] = False,
) -> list[Listed]:
    """List contexts: the ACTIVE seats, the RECENT ones, then those beyond the horizon."""
    children: defaultdict[str | None, list[Context]] = defaultdict(list)
    for context in reversed(await contexts.every(await caller.db(), with_archived=archived or tree)):
        children[context.parent_id if tree else None].append(context)
    listed, waiting_roots = [], [(context, 0) for context in children[None]]
    while waiting_roots:
        context, depth = waiting_roots.pop()
        if is_shown := archived or context.state != "archived":
            listed.append(Listed(**msgspec.structs.asdict(context), depth=depth))
        waiting_roots += [(child, depth + is_shown) for child in children[context.id]]
    return listed


def _described(c: Described) -> str:
    source = {"context": "its own", "cast": f"cast for {c.type}", "default": "the default"}.get(c.model_source or "")
    return fields(
        c,
        model=c.model and f"{c.model} ({source}{f', as {c.alias}' if c.alias else ''})",
        context_window=c.context_window and f"{c.window_used or 0:,} of {c.context_window:,} tokens used",
        tokens=f"{c.tokens:,}",
        cache_share=share(c.cache_share),
        cost=cost_of(c.cost, c.known_cost, c.unpriced_calls),
        budgets="\n".join(f"{budget.context}: {spent(budget)}" for budget in c.budgets) or None,
        **dict.fromkeys(("model_source", "alias", "window_used", "known_cost", "unpriced_calls")),
    )


@verb("context info", Effect.READ, show=_described)
async def info(caller: Caller, context: ContextRef) -> Described:
    """Show a context's settings and state, why it has its model, what it has used, and who reviews it."""
    db = await caller.db()
    found = await contexts.find(db, context)
    parts = (found, await contexts.routing(db, found.id), await casts.readout(db, found.id))
    known = {name: value for part in parts for name, value in msgspec.structs.asdict(part).items()}
    return Described(**known, budgets=await money.budgets(db, found.id))


context_show = alias("context show", info)


@verb(
    "context create",
    Effect.WRITE,
    show=lambda c: f"created {c.label} ({c.type}, {model_of(c)}) in {c.cwd or 'no folder'}" + ", sandboxed" * c.sandbox,
    teamwork=Teamwork(creates="label", unless=("performer", "reviewer")),
)
async def create(
    caller: Caller,
    label: Annotated[str, Arg("its name")],
    *,
    type: Annotated[
        str, Arg("default, coder, director, analyst, toolie, or any other folder in config/rc")
    ] = "default",
    model: ModelRef = None,
    cwd: Annotated[str, Arg("the folder that its commands run in", "DIR")] = ".",
    performer: Annotated[
        str | None, Arg("who performs, instead of the type's own character", "CHARACTER", "--as")
    ] = None,
    reviewer: Annotated[str | None, Arg("who answers its asks", "CHARACTER")] = None,
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
) -> Context:
    """Create a context, and set it up from its type's rc."""
    folder = caller.folder(cwd) if caller.has_folder or cwd != "." or sandbox else None
    confined = confinement.wanted(sandbox, no_sandbox)
    db = await caller.db()
    if folder:
        await confinement.settle(db, folder, confined)
    await contexts.register_types(db, rc.types(caller.home.rc))
    environment = toolchain(caller.environ) or None
    created = await contexts.create(db, label, type, model, folder, performer, confined, reviewer, environment)
    return await confinement.after_set_up(caller, await waiting.until_set_up(caller, created), confined)


@verb(
    "context set",
    Effect.WRITE,
    show=lambda c: f"{c.label} uses {model_of(c)} in {c.cwd or 'no folder'}" + ", sandboxed" * c.sandbox,
)
async def change(
    caller: Caller,
    context: ContextRef,
    *,
    model: ModelRef = None,
    cwd: Annotated[str | None, Arg("the folder that its commands run in", "DIR")] = None,
    sandbox: Sandbox = False,
    no_sandbox: Annotated[bool, Arg("stop confining its commands")] = False,
) -> Context:
    """Change a context's model, folder or sandbox."""
    if (sandbox and no_sandbox) or not (model or cwd or sandbox or no_sandbox):
        raise UsageError("say what to change", "give --model, --cwd, or one of --sandbox and --no-sandbox")
    confined = confinement.wanted(sandbox, no_sandbox)
    return await contexts.change(await caller.db(), context, model, cwd and caller.folder(cwd), confined)


@verb("context performer", Effect.WRITE, show=lambda context: f"{context.performer} performs in {context.label}")
async def set_performer(caller: Caller, context: ContextRef, name: Annotated[str, Arg("who performs")]) -> Context:
    """Recast a context. Its turn is cancelled, its ask is void, and its session rules are forgotten."""
    return await contexts.set_performer(await caller.db(), context, name)


@verb(
    "context reviewer",
    Effect.WRITE,
    show=lambda context: f"{context.reviewer} reviews {context.label} ({context.routing})",
)
async def set_reviewer(
    caller: Caller, context: ContextRef, name: Annotated[str | None, Arg("who reviews; with none, the usual")] = None
) -> Described:
    """Give a context its own reviewer, or take that away. Only the default reviewer may."""
    return await info.run(caller, (await contexts.set_reviewer(await caller.db(), context, name)).id)


@verb("context rebind", Effect.WRITE, show=show_rc, judge=judge_rc)
async def rebind(caller: Caller, context: ContextRef) -> RcRun:
    """Run a context's set-up again. Each rc file's instruction replaces what it gave before."""
    return await run_step.run(caller, context, "create")


@verb("context hydrate", Effect.WRITE, show=lambda c: f"the next request of {c.label} is built afresh")
async def hydrate(caller: Caller, context: ContextRef) -> Context:
    """Let edits, moves and exclusions reach the model. Its cache is lost from the first change on."""
    return await contexts.hydrate(await caller.db(), context)


def _window(context: Context) -> str:
    if context.window_last is None:
        return f"{context.label} sends everything"
    return f"{context.label} sends its first {context.window_prefix} and last {context.window_last} blocks"


@verb("context window", Effect.WRITE, show=_window)
async def window(
    caller: Caller,
    context: ContextRef,
    *,
    last: Annotated[int | None, Arg("send at most this many of the newest blocks", "N")] = None,
    prefix: Annotated[int, Arg("and always this many of the first", "N")] = 0,
    off: Annotated[bool, Arg("send everything again")] = False,
) -> Context:
    """Send the model only a pinned prefix and the newest blocks, cut at whole turns.

    Instructions and the newest turn are always sent. Nothing leaves the context.
    """
    if off == (last is not None):
        raise UsageError("give --last or --off", "for example: kj context window CONTEXT --prefix 2 --last 40")
    return await contexts.set_window(await caller.db(), context, last, prefix)


@verb("context prompt", Effect.READ, show=lambda body: msgspec.json.format(msgspec.json.encode(body).decode()))
async def prompt(
    caller: Caller,
    context: ContextRef,
    *,
    call: Annotated[int | None, Arg("the context's Nth model call, counting from 1", "N")] = None,
    shares: Annotated[bool, Arg("give only each part's fraction of it, such as the tool results'")] = False,
) -> Any:
    """Show the exact request of a past model call, or of the next as things stand."""
    stored = await contexts.request(await caller.db(), context, call)
    if shares:
        return shares_of(stored.conversation)
    request = build_request(stored.conversation, stored.options)
    if stored.backend_kind in (None, "scripted"):
        return request
    return wire_request(str(stored.backend_kind), request, stored.max_tokens or 0)


@verb("context conclude", Effect.WRITE, show=_placed)
async def conclude(caller: Caller, context: ContextRef) -> Context:
    """Mark a context's work as finished, which gives up its seat. A prompt reopens it."""
    return await contexts.conclude(await caller.db(), context)


@verb("context archive", Effect.DESTROY, show=_placed)
async def archive(caller: Caller, context: ContextRef) -> Context:
    """Cancel a context's turn, make it read-only and free its label.

    It needs --confirm. Its children are untouched, and `kj context promote` revives it.
    """
    return await contexts.archive(await caller.db(), context)


@verb("context rotate", Effect.DESTROY, show=lambda context: f"{context.label} starts afresh from its handoff note")
async def rotate(caller: Caller, context: ContextRef) -> Context:
    """Archive a context, and start a thin successor under its label from a note that its model writes.

    It needs --confirm. The successor keeps the instructions, unfinished tasks, settings and seat.
    """
    await offer_keys(caller)
    summary = await waiting.for_summary(caller, await contexts.rotate(await caller.db(), context))
    return await waiting.until_set_up(caller, str(summary.child_id))


@verb("context janitor", Effect.WRITE, show=lambda c: f"the janitor {'watches' if c.janitor else 'ignores'} {c.label}")
async def janitor(
    caller: Caller, context: ContextRef, *, off: Annotated[bool, Arg("stop offering")] = False
) -> Context:
    """Have `kj ps` offer a rotation when this context is large and its cache is about to go cold."""
    return await contexts.set_janitor(await caller.db(), context, not off)


@verb("context plan", Effect.WRITE, show=lambda c: f"{c.label} may {'only read' if c.planning else 'make changes'}")
async def plan(caller: Caller, context: ContextRef, *, off: Annotated[bool, Arg("let it go ahead")] = False) -> Context:
    """Put a context in plan mode, in which it may only read."""
    return await contexts.set_planning(await caller.db(), context, not off)


@verb("context rename", Effect.WRITE, show=lambda context: f"renamed to {context.label}")
async def rename(caller: Caller, context: ContextRef, label: Annotated[str, Arg("its new label")]) -> Context:
    """Give a context another label."""
    return await contexts.rename(await caller.db(), context, label)


@verb(
    "context move", Effect.WRITE, show=lambda c: f"{c.label} is " + (f"under {c.parent}" if c.parent else "at the top")
)
async def move(
    caller: Caller,
    context: ContextRef,
    parent: Annotated[str | None, Arg("its new parent; with none it goes to the top", is_context=True)] = None,
) -> Context:
    """Put a context under another in the forest. Its blocks do not change."""
    return await contexts.move(await caller.db(), context, parent)


@verb("context promote", Effect.WRITE, show=_placed)
async def promote(
    caller: Caller,
    context: ContextRef,
    *,
    seat: Annotated[int | None, Arg("go straight to this ACTIVE seat", "N", most=9)] = None,
) -> Context:
    """Bring a context one step in: to RECENT, reviving it if archived, then to ACTIVE."""
    return await contexts.promote(await caller.db(), context, seat)


@verb("context demote", Effect.WRITE, show=_placed)
async def demote(caller: Caller, context: ContextRef) -> Context:
    """Send a context one step out: to RECENT, then beyond the horizon until it next gains a block."""
    return await contexts.demote(await caller.db(), context)
