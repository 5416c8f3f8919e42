"""What /cost, /context and /model find out, in whichever seat they are typed."""

from kaijutsu.client.base import Client
from kaijutsu.types.casts import Model
from kaijutsu.verbs import backend as backend_verbs
from kaijutsu.verbs import cast as cast_verbs
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import money as money_verbs
from kaijutsu.verbs.context import Described
from kaijutsu.verbs.money import cost_of, share, spent


async def cost(client: Client, context: Described) -> str:
    used = next(iter(await client.call(money_verbs.usage, context.id, by="total")), None)
    if not (used and used.calls):
        return "No model has been called here."
    total = cost_of(used.cost, used.known_cost, used.unpriced_calls)
    parts = [
        "Cost unknown" if total == "unknown" else total,
        f"{used.calls:,} call{'s' * (used.calls != 1)}",
        f"{used.tokens - used.output_tokens:,} tokens in, {share(used.cache_share or 0)} cached",
        f"{used.output_tokens:,} out",
        *(f"budget: {spent(budget)}" for budget in context.budgets),
    ]
    return " · ".join(parts)


async def window(client: Client, context: Described) -> str:
    used, size = context.window_used, context.context_window
    whole = "The next request" if not used else f"{used:,} of {size:,} tokens" if size else f"{used:,} tokens"
    shares = await client.call(context_verbs.prompt, context.id, shares=True)
    parts = [f"{part} {fraction:.0%}" if fraction >= 0.01 else f"{part} <1%" for part, fraction in shares.items()]
    return f"{whole}: " + ", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)


async def models(client: Client) -> dict[str, str]:
    """Each name that the kernel knows of, with a few words on it."""
    backends = await client.call(backend_verbs.list_backends)
    known = {f"{each.name}/{each.default_model}": "" for each in backends if each.default_model}
    known |= {each.name: each.model for each in await client.call(cast_verbs.list_aliases)}
    return known | {each.name: _about(each) for each in await client.call(cast_verbs.list_models)}


def whole_name(name: str, known: dict[str, str]) -> str | None:
    """The name of a model is enough, if only one backend is known to have it."""
    whole = [each for each in known if name in (each, each.partition("/")[2])]
    return whole[0] if len(whole) == 1 else None


def _about(model: Model) -> str:
    price = "" if model.input_price is None else f" · ${model.input_price:g} in, ${model.output_price or 0:g} out"
    return f"{model.context_window // 1000:,}k{price}"
