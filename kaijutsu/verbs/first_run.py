"""Makes the keys in the caller's environment usable by a kernel that was started without them."""

from kaijutsu.cluster import control
from kaijutsu.kernel import backends
from kaijutsu.types.text import storable
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.config_files import complain_of_broken, secret_variables, server_variables

# The newest that genai-prices lists. Without a price and a window, a new user has no costs and no budget in money.
DEFAULT_MODEL = "claude-sonnet-5-5"
# By kind, in order of preference. A kind's variables are KIND_API_KEY and KIND_BASE_URL.
DEFAULT_MODELS = {"anthropic": DEFAULT_MODEL, "openai": "gpt-6.2-sol"}
NO_MODEL_HINT = "export ANTHROPIC_API_KEY or OPENAI_API_KEY, run `kj backend local`, or see `kj backend set --help`"


def usual_place(caller: Caller, kind: str) -> tuple[str, str | None]:
    """The variable that a provider's own tools read its key from, and the address that they would use."""
    return f"{kind.upper()}_API_KEY", caller.environ.get(f"{kind.upper()}_BASE_URL") or None


async def known_keys(caller: Caller) -> dict[str, str]:
    names: set[str | None] = {usual_place(caller, kind)[0] for kind in DEFAULT_MODELS}
    names |= server_variables(caller) | secret_variables(caller)
    for backend in await backends.every(await caller.db()):
        names |= {backend.api_key_env, *backend.spare_keys}
    return {name: storable(value) for name, value in caller.environ.items() if name in names and value}


async def offer_keys(caller: Caller) -> None:
    """The keys go to the workers' memory through the supervisor, never to the database or a file."""
    db, keys = await caller.db(), await known_keys(caller)
    complain_of_broken(caller)
    is_first_run = False
    for kind, model in DEFAULT_MODELS.items():
        variable, base_url = usual_place(caller, kind)
        if variable not in keys:
            continue
        if await backends.adopt_key(db, kind, model, base_url):
            is_first_run = True
            caller.notify(f"Found {variable}: the default model is now {kind}/{model}.")
        named = next((backend for backend in await backends.every(db) if backend.name == kind), None)
        if named is None and is_first_run:
            await backends.store(db, kind, kind, base_url=base_url, api_key_env=variable)
            caller.notify(f"Found {variable} too: its models are {kind}/MODEL.")
        elif named and named.api_key_env == variable and base_url not in (None, named.base_url):
            caller.notify(
                f"Backend {kind} is at {named.base_url or 'the hosted service'}, not at {kind.upper()}_BASE_URL; "
                f"`kj backend set {kind} --kind {kind}` moves it there."
            )
    if keys:
        await control.greet(caller.home, keys)
