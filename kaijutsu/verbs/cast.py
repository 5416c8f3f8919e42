"""Models, their aliases, and the casts that give them roles."""

import json
from typing import Annotated, Literal

from kaijutsu.cluster import rc
from kaijutsu.kernel import casts, contexts
from kaijutsu.types.calls import Table
from kaijutsu.types.casts import Alias, Cast, Model
from kaijutsu.types.errors import UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.reading import read_json

AnyModel = Annotated[str, Arg("BACKEND/MODEL, or an alias", "MODEL")]
Role = Annotated[str, Arg("a context type, such as coder, or a helper's, such as scribe")]
AliasName = Annotated[str, Arg("a short name, such as fast")]
# Context types that are written to, and that no model plays.
_LOGS = ("handoff", "score")


def _models(found: list[Model]) -> Table:
    def price(dollars: float | None) -> str:
        return "unknown" if dollars is None else f"${dollars:g}"

    return table(
        ["model", "window", "reply", "images", "input", "cache write", "cache read", "output", "priced by"],
        [
            (
                *(m.name, m.context_window, m.max_tokens, m.sees_images),
                *map(price, (m.input_price, m.cache_write_price, m.cache_read_price, m.output_price)),
                m.priced_by,
            )
            for m in found
        ],
        "No model is described. Each is looked up at its first call; `kj model set` describes any.",
    )


def _aliases(found: list[Alias]) -> Table:
    return table(["alias", "model"], [(a.name, a.model) for a in found], "There are no aliases. See `kj alias set`.")


def _casts(found: list[Cast]) -> Table:
    return table(
        ["role", "model", "from", "effort", "reply", "steps", "extra"],
        [
            (
                c.role,
                f"{c.model} (as {c.alias})" if c.alias else c.model,
                *(c.source, c.effort, c.max_tokens, c.max_steps),
                " ".join(filter(None, [json.dumps(c.extra) if c.extra else "", "line tags" * c.line_tags])) or None,
            )
            for c in found
        ],
        "",
    )


@verb("model list", Effect.READ, show=_models)
async def list_models(caller: Caller) -> list[Model]:
    """List what is known of models: their limits, and their prices in dollars for a million tokens."""
    return await casts.models(await caller.db())


@verb("model set", Effect.WRITE, show=lambda model: _models([model]))
async def set_model(
    caller: Caller,
    model: AnyModel,
    *,
    window: Annotated[int | None, Arg("the tokens that it holds", "N")] = None,
    max_tokens: Annotated[int | None, Arg("its longest reply", "N", least=1)] = None,
    input: Annotated[float | None, Arg("for a million tokens sent", "DOLLARS")] = None,
    output: Annotated[float | None, Arg("for a million tokens of reply", "DOLLARS")] = None,
    cache_write: Annotated[float | None, Arg("for a million cached; as --input unless given", "DOLLARS")] = None,
    cache_read: Annotated[float | None, Arg("for a million read back; as --input unless given", "DOLLARS")] = None,
    images: Annotated[Literal["yes", "no"] | None, Arg("with no, it is sent a note in place of each")] = None,
) -> Model:
    """Say what a model holds and costs. What is not given stays as it was.

    Past calls whose cost was unknown are priced too. For example:

      kj model set ollama/qwen3 --window 32768 --input 0 --output 0 --images no
    """
    prices = (input, output, cache_write, cache_read)
    sees_images = None if images is None else images == "yes"
    return await casts.set_model(await caller.db(), model, window, max_tokens, *prices, sees_images=sees_images)


@verb("model forget", Effect.WRITE, show=lambda model: f"forgot the limits and prices of {model.name}")
async def forget_model(caller: Caller, model: AnyModel) -> Model:
    """Forget what was said of a model. It can still be used."""
    return await casts.forget_model(await caller.db(), model)


@verb("alias list", Effect.READ, show=_aliases)
async def list_aliases(caller: Caller) -> list[Alias]:
    """List the short names for models."""
    return await casts.aliases(await caller.db())


@verb("alias set", Effect.WRITE, show=lambda alias: f"{alias.name} is {alias.model}")
async def set_alias(caller: Caller, name: AliasName, model: AnyModel) -> Alias:
    """Give a model a short name, or point that name at another. Whatever uses the name follows it."""
    return await casts.set_alias(await caller.db(), name, model)


@verb("alias remove", Effect.WRITE, show=lambda alias: f"removed the alias {alias.name}")
async def remove_alias(caller: Caller, name: AliasName) -> Alias:
    """Remove an alias that nothing uses."""
    return await casts.remove_alias(await caller.db(), name)


@verb("cast list", Effect.READ, show=_casts)
async def list_casts(caller: Caller) -> list[Cast]:
    """List each role, and the model that plays it where a context names none."""
    return [cast for cast in await casts.every(await caller.db()) if cast.role not in _LOGS or cast.source == "cast"]


@verb("cast set", Effect.WRITE, show=lambda cast: _casts([cast]))
async def set_cast(
    caller: Caller,
    role: Role,
    model: Annotated[str | None, Arg("BACKEND/MODEL, or an alias; with none, the default", "MODEL")] = None,
    *,
    effort: Annotated[str | None, Arg("none, minimal, low, medium, high, xhigh or max", "LEVEL")] = None,
    max_tokens: Annotated[int | None, Arg("its longest reply", "N", least=1)] = None,
    max_steps: Annotated[int | None, Arg("the model calls in one turn, 500 unless given", "N", least=1)] = None,
    extra: Annotated[str | None, Arg('more fields for each request, such as {"temperature": 0.2}', "JSON")] = None,
    line_tags: Annotated[Literal["yes", "no"] | None, Arg("have read tag each line, for edits by anchor")] = None,
) -> Cast:
    """Choose the model that plays a role, and its settings, from every context's next call on.

    What is not given stays as it was; `kj cast clear` starts afresh. For example:

      kj cast set coder anthropic/claude-opus-5-6 --effort high
      kj cast set scribe fast
    """
    if not (model or effort or max_tokens or max_steps or extra or line_tags):
        raise UsageError("say how the role is played", "give a model or a setting; `kj cast clear` undoes them")
    example = """write it like '{"temperature": 0.2}'"""
    fields = None if extra is None else read_json(extra, object, "--extra is not JSON", example)
    db = await caller.db()
    await contexts.register_types(db, rc.types(caller.home.rc))
    has_tags = None if line_tags is None else line_tags == "yes"
    return await casts.store(db, role, model, effort, max_tokens, max_steps, fields, has_tags)


@verb("cast clear", Effect.WRITE, show=lambda cast: _casts([cast]))
async def clear_cast(caller: Caller, role: Role) -> Cast:
    """Return a role to the default model and settings."""
    return await casts.clear(await caller.db(), role)
