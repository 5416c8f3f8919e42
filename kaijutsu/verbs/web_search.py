from typing import Annotated

from kaijutsu.kernel import backends
from kaijutsu.types.casts import WebSearch
from kaijutsu.types.errors import UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb


def _shown(found: WebSearch | None) -> str:
    return f"web searches go to {found.provider}" if found else "web search is off"


@verb("backend search", Effect.WRITE, show=_shown)
async def search(
    caller: Caller,
    provider: Annotated[str | None, Arg("BACKEND/MODEL, or a SearXNG server's address", "PROVIDER")] = None,
    *,
    off: Annotated[bool, Arg("offer models no web search")] = False,
) -> WebSearch | None:
    """Choose where models' web searches go. With no provider, say where they go now.

    For example:

      kj backend search anthropic/claude-sonnet-5-5
      kj backend search http://localhost:8888
    """
    if off and provider is not None:
        raise UsageError("--off takes no provider", "give one or the other")
    db = await caller.db()
    return await (backends.set_web_search(db, provider) if off or provider is not None else backends.web_search(db))
