from typing import Annotated

from kaijutsu.cluster.home import expanded
from kaijutsu.kernel import backends
from kaijutsu.providers.scripted import read_script
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Backend
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.display import table


def _table(found: list[Backend]) -> Table:
    return table(
        ["name", "kind", "source", "key", "default model"],
        [(b.name, b.kind, b.base_url or b.script, b.api_key_env or b.api_key_file, b.default_model) for b in found],
        "There are no backends yet. Export ANTHROPIC_API_KEY, or see `kj backend set --help`.",
    )


def _file(path: str | None) -> str | None:
    if path is None:
        return None
    # The path is not repeated: it may be a key that was given by mistake.
    if not expanded(path).is_file():
        raise KjError("that file does not exist", "give the path of a file")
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
    kind: Annotated[str, Arg("anthropic or scripted")],
    base_url: Annotated[str | None, Arg("where it is, if not the provider's own service", "URL")] = None,
    api_key_env: Annotated[str | None, Arg("the name of the variable that holds its key", "VAR")] = None,
    api_key_file: Annotated[str | None, Arg("the file that holds its key", "FILE")] = None,
    script: Annotated[str | None, Arg("the replies that a scripted backend plays", "FILE")] = None,
    max_tokens: Annotated[int | None, Arg("the longest reply, 32000 unless given", "N", least=1)] = None,
    window: Annotated[int | None, Arg("the tokens that its models hold, 200000 unless given", "N")] = None,
) -> Backend:
    """Create or replace a model endpoint.

    Only the name of the key's variable or file is stored. For example:

      kj backend set work --kind anthropic --api-key-env WORK_KEY
      kj backend set local --kind anthropic --base-url http://127.0.0.1:8080
    """
    if script is not None:
        read_script(expanded(script))
    if kind == "anthropic" and not (base_url or api_key_env or api_key_file):
        api_key_env, base_url = "ANTHROPIC_API_KEY", caller.environ.get("ANTHROPIC_BASE_URL") or None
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
    )


@verb("backend default", Effect.WRITE, show=lambda b: f"the default model is {b.name}/{b.default_model}")
async def default(
    caller: Caller, model: Annotated[str, Arg("such as anthropic/claude-sonnet-5-6", "BACKEND/MODEL")]
) -> Backend:
    """Choose the model that plays every context that names none."""
    return await backends.set_default(await caller.db(), model)
