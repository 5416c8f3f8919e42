import os
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from msgspec import Struct

from kaijutsu import providers
from kaijutsu.cluster.home import expanded
from kaijutsu.kernel import backends, casts, contexts, feed, turns
from kaijutsu.providers.scripted import read_script
from kaijutsu.types.calls import Table
from kaijutsu.types.casts import Check
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.types.records import Backend
from kaijutsu.types.text import one_line
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.first_run import DEFAULT_MODELS, NO_MODEL_HINT, offer_keys, usual_place
from kaijutsu.verbs.waiting import warn_if_idle


class Checked(Struct, frozen=True):
    model: str | None
    key: str | None
    seconds: float
    reply: str | None
    error: str | None
    hint: str | None


def _keys(backend: Backend) -> str | None:
    keys = filter(None, [backend.api_key_env, backend.api_key_file, *backend.spare_keys])
    return "\n".join(key + " (cooling)" * (key in backend.cooling_keys) for key in keys) or None


def _table(found: list[Backend]) -> Table:
    return table(
        ["name", "kind", "source", "key", "default model", "fallback"],
        [(b.name, b.kind, b.base_url or b.script, _keys(b), b.default_model, b.fallback) for b in found],
        f"There are no backends yet: {NO_MODEL_HINT}.",
    )


def _checks(found: list[Checked]) -> Table:
    rows = [(c.model, c.key, f"{c.seconds:.1f} s", c.error or f"replied: {one_line(c.reply or '', 60)}") for c in found]
    return table(["model", "key", "took", "outcome"], rows, "")


def _judge(found: list[Checked]) -> Unfinished | None:
    return next((Unfinished(Exit.FAILED, check.error, check.hint) for check in found if check.error), None)


def _file(path: str | None) -> str | None:
    if path is None:
        return None
    # The path is not repeated: it may be a key that was given by mistake.
    if not expanded(path).is_file():
        raise KjError("that file does not exist, or is a folder", "give the path of a file")
    return str(expanded(path).absolute())


@verb("backend list", Effect.READ, show=_table)
async def list_backends(caller: Caller) -> list[Backend]:
    """List the model endpoints."""
    return await backends.every(await caller.db())


@verb("backend set", Effect.WRITE, side=Side.CALLER)
async def store(
    caller: Caller,
    name: Annotated[str, Arg("what to call it; models are then NAME/MODEL")],
    *,
    kind: Annotated[str, Arg(f"one of: {', '.join(providers.kinds())}")],
    base_url: Annotated[str | None, Arg("where it is, if not the provider's own service", "URL")] = None,
    api_key_env: Annotated[str | None, Arg("the name of the variable that holds its key", "VAR")] = None,
    api_key_file: Annotated[str | None, Arg("the file that holds its key", "FILE")] = None,
    script: Annotated[str | None, Arg("the replies that a scripted backend plays", "FILE")] = None,
    max_tokens: Annotated[int | None, Arg("the longest reply, 32000 unless given", "N", least=1)] = None,
    window: Annotated[int | None, Arg("the tokens that its models hold, 200000 unless given", "N")] = None,
    spare_key: Annotated[
        Sequence[str], Arg("another key's variable or path, for when one is rate limited; repeatable", "VAR|./FILE")
    ] = (),
    fallback: Annotated[str | None, Arg("stands in while every key is limited, or it is down", "MODEL")] = None,
) -> Backend:
    """Create or replace a model endpoint.

    Only the name of a key's variable or file is stored. For example:

      kj backend set work --kind anthropic --api-key-env WORK_KEY --spare-key OTHER_KEY
      kj backend set ollama --kind openai --base-url http://127.0.0.1:11434
    """
    if script is not None:
        read_script(expanded(script))
    files = [_file(key) for key in (api_key_file, *(key for key in spare_key if "/" in key)) if key]
    # No refusal, since the workers may run as someone else.
    for file in files:
        if not os.access(str(file), os.R_OK):
            caller.notify(f"You may not read {file}. Unless the workers may, calls with that key will fail.")
    if kind in (*DEFAULT_MODELS, "responses") and not (base_url or api_key_env or api_key_file):
        api_key_env, base_url = usual_place(caller, "openai" if kind == "responses" else kind)
    return await backends.store(
        await caller.db(),
        name,
        kind,
        base_url=base_url,
        api_key_env=api_key_env,
        api_key_file=_file(api_key_file),
        script=_file(script),
        max_tokens=max_tokens,
        window=window,
        spare_keys=[str(_file(key)) if "/" in key else key for key in spare_key],
        fallback=fallback,
    )


@verb("backend remove", Effect.WRITE, show=lambda backend: f"removed the backend {backend.name}")
async def remove(caller: Caller, name: Annotated[str, Arg("a name from `kj backend list`")]) -> Backend:
    """Remove a model endpoint that nothing uses. Its past calls keep its name."""
    return await backends.remove(await caller.db(), name)


@verb("backend check", Effect.WRITE, show=_checks, judge=_judge)
async def check(
    caller: Caller,
    model: Annotated[str | None, Arg("a backend, BACKEND/MODEL or an alias; the default unless given", "MODEL")] = None,
) -> list[Checked]:
    """Have a worker make one small, real call with each of a backend's keys."""
    await offer_keys(caller)
    begun = await backends.check(await caller.db(), await _model_to_check(caller, model))
    await warn_if_idle(caller)
    return [await _outcome(caller, each) for each in begun]


async def _model_to_check(caller: Caller, name: str | None) -> str:
    db = await caller.db()
    default = await backends.default_model(db)
    if name is None:
        if default is None:
            raise KjError("there is no default model to check", NO_MODEL_HINT)
        return default
    if name not in [backend.name for backend in await backends.every(db)]:
        return name
    known = [default, *(c.model for c in await casts.every(db)), *(a.model for a in await casts.aliases(db))]
    for model in [*known, *(model.name for model in await casts.models(db))]:
        if model and model.startswith(f"{name}/"):
            return model
    raise UsageError(f"no model of backend {name} is known yet", f"name one: kj backend check {name}/MODEL")


async def _outcome(caller: Caller, begun: Check) -> Checked:
    db = await caller.db()
    read = partial(turns.find, db, begun.turn_id)
    context_id = (await read()).context_id
    try:
        turn = await feed.until(await caller.doorbell(), context_id, read, lambda turn: turn.ended_at is not None)
    finally:
        context = await contexts.archive(db, context_id)
    seconds = ((turn.ended_at or turn.created_at) - turn.created_at).total_seconds()
    error = turn.error or ("the check was cancelled" if turn.state == "cancelled" else None)
    return Checked(context.model, begun.key or None, seconds, await turns.reply(db, turn.id), error, turn.hint)


@verb("backend default", Effect.WRITE, show=lambda b: f"the default model is {b.name}/{b.default_model}")
async def default(
    caller: Caller,
    model: Annotated[str, Arg("BACKEND/MODEL, such as anthropic/claude-sonnet-5-5, or an alias", "MODEL")],
) -> Backend:
    """Choose the model that plays every context that names none and whose type is not cast."""
    return await backends.set_default(await caller.db(), model)
