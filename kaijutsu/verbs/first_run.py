"""Makes the keys in the caller's environment usable by a kernel that was started without them."""

from kaijutsu.cluster import control
from kaijutsu.kernel import backends
from kaijutsu.types.text import storable
from kaijutsu.verbs.caller import Caller

DEFAULT_MODEL = "claude-sonnet-5-6"
_KEY = "ANTHROPIC_API_KEY"


async def known_keys(caller: Caller) -> dict[str, str]:
    names = {_KEY} | {backend.api_key_env for backend in await backends.every(await caller.db())}
    return {name: storable(value) for name, value in caller.environ.items() if name in names and value}


async def offer_keys(caller: Caller) -> None:
    """The keys go to the workers' memory through the supervisor, never to the database or a file."""
    db, keys = await caller.db(), await known_keys(caller)
    if _KEY in keys:
        base_url = caller.environ.get("ANTHROPIC_BASE_URL") or None
        if await backends.adopt_anthropic(db, DEFAULT_MODEL, base_url):
            caller.notify(f"Found {_KEY}: the default model is now anthropic/{DEFAULT_MODEL}.")
        for backend in await backends.every(db):
            if (backend.name, backend.api_key_env) == ("anthropic", _KEY) and base_url not in (None, backend.base_url):
                caller.notify(
                    f"Backend anthropic is at {backend.base_url or 'the hosted service'}, not at ANTHROPIC_BASE_URL; "
                    "`kj backend set anthropic --kind anthropic` moves it there."
                )
    if keys:
        await control.greet(caller.home, keys)
