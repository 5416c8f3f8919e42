"""Makes the keys in the caller's environment usable by a kernel that was started without them."""

from kaijutsu.cluster import control
from kaijutsu.kernel import backends
from kaijutsu.types.text import storable
from kaijutsu.verbs.caller import Caller

DEFAULT_MODEL = "claude-sonnet-5-6"


async def offer_keys(caller: Caller) -> None:
    """The keys go to the workers' memory through the supervisor, never to the database or a file."""
    db = await caller.db()
    if caller.environ.get("ANTHROPIC_API_KEY"):
        base_url = caller.environ.get("ANTHROPIC_BASE_URL") or None
        if await backends.adopt_anthropic(db, DEFAULT_MODEL, base_url):
            caller.notify(f"Found ANTHROPIC_API_KEY: the default model is now anthropic/{DEFAULT_MODEL}.")
    names = {backend.api_key_env for backend in await backends.every(db) if backend.api_key_env}
    if keys := {name: storable(value) for name, value in caller.environ.items() if name in names and value}:
        await control.greet(caller.home, keys)
