"""What models have used, and the budgets that limit it."""

from typing import Annotated, Literal

from kaijutsu.kernel import casts, contexts, money
from kaijutsu.types.calls import Table
from kaijutsu.types.casts import Budget, Spending
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, ContextRef, Effect, Teamwork, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.reading import read_moment

Grouping = Literal["context", "subtree", "character", "requester", "model", "day", "total"]


def dollars(amount: float) -> str:
    """Never rounded to nothing."""
    return "<$0.0001" if 0 < amount < 0.0001 else f"${amount:,.{4 if 0 < amount < 1 else 2}f}"


def cost_of(cost: float | None, known_cost: float, unpriced_calls: int) -> str:
    if cost is not None:
        return dollars(cost)
    return f"{dollars(known_cost)} + {unpriced_calls} unknown" if known_cost else "unknown"


def share(fraction: float | None) -> str | None:
    return None if fraction is None else f"{fraction:.0%}"


def spent(budget: Budget) -> str:
    tokens = [] if budget.tokens is None else [f"{budget.spent_tokens:,} of {budget.tokens:,} tokens"]
    cash = [] if budget.money is None else [f"{dollars(budget.spent_money)} of {dollars(budget.money)}"]
    return " and ".join(tokens + cash)


def _usage(found: list[Spending]) -> Table:
    return table(
        ["name", "calls", "input", "cached", "output", "cost"],
        [
            (
                *(u.name or "total", u.calls, f"{u.tokens - u.output_tokens:,}", share(u.cache_share)),
                *(f"{u.output_tokens:,}", cost_of(u.cost, u.known_cost, u.unpriced_calls)),
            )
            for u in found
        ],
        "No model has been called.",
    )


def _budgets(found: list[Budget]) -> Table:
    return table(
        ["context", "spent", "held by running calls", "since", "set by"],
        [
            (b.context, spent(b), f"{b.held_tokens:,} tokens" if b.held_tokens else None, b.since, b.set_by)
            for b in found
        ],
        "There are no budgets. See `kj budget set`.",
    )


@verb("usage", Effect.READ, show=_usage)
async def usage(
    caller: Caller,
    context: Annotated[str | None, Arg("only this context and those below it", "CONTEXT", is_context=True)] = None,
    *,
    by: Annotated[Grouping, Arg("what each row sums; a character is the performer")] = "context",
    since: Annotated[str | None, Arg("only calls from then on: a date, or a span such as 7d", "WHEN")] = None,
) -> list[Spending]:
    """Show tokens, the share of input read from the cache, and cost.

    A cost is unknown where the model has no price (`kj model set` gives one) or a call was cut off.
    """
    return await money.usage(await caller.db(), by, context, read_moment(since))


@verb("budget list", Effect.READ, show=_budgets)
async def list_budgets(
    caller: Caller,
    context: Annotated[str | None, Arg("only those that it counts against", "CONTEXT", is_context=True)] = None,
) -> list[Budget]:
    """List the budgets, with what each has spent."""
    return await money.budgets(await caller.db(), context)


@verb(
    "budget set",
    Effect.WRITE,
    show=lambda budget: f"{budget.context} and all below it have spent {spent(budget)}",
    teamwork=Teamwork(on="context"),
)
async def set_budget(
    caller: Caller,
    context: ContextRef,
    *,
    tokens: Annotated[int | None, Arg("input, cached or not, plus output", "N", most=LARGEST_ID)] = None,
    dollars: Annotated[float | None, Arg("in US dollars", "DOLLARS", "--money")] = None,
    reset: Annotated[bool, Arg("count from nothing again")] = False,
) -> Budget:
    """Limit what a context and all below it spend from now on.

    Changing a limit keeps what has been spent. A model may set or lower a budget, but never raise one.
    """
    db = await caller.db()
    budget = await money.set_budget(db, context, tokens, dollars, reset)
    model = (await contexts.find(db, context)).model
    if budget.money is not None and any(m.name == model and m.input_price is None for m in await casts.models(db)):
        caller.notify(f"The price of {model} is unknown, so its calls will be refused until `kj model set` gives one.")
    return budget


@verb("budget remove", Effect.WRITE, show=lambda budget: f"{budget.context} has no budget of its own now")
async def remove_budget(caller: Caller, context: ContextRef) -> Budget:
    """Lift a context's budget. Any above it still hold."""
    return await money.remove_budget(await caller.db(), context)
