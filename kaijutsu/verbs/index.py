import asyncio
import time
from typing import Annotated

from kaijutsu.kernel import search
from kaijutsu.providers.embeddings import DEFAULT_MODEL
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.types.search import IndexStatus
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Timeout, Unfinished, verb
from kaijutsu.verbs.first_run import offer_keys

_REPORT_SECONDS = 3


def _meaning(status: IndexStatus) -> str:
    if status.meaning in ("embedding", "ready"):
        return f"{status.texts_embedded:,} of {status.texts:,} texts embedded"
    return f"{status.problem}; {status.hint}"


def _words(status: IndexStatus) -> str:
    behind = status.contexts_behind
    return f"{behind:,} context{'s' * (behind != 1)} to read" if behind else "up to date"


def _show(status: IndexStatus) -> str:
    lines = [f"words    {_words(status)}", f"meaning  {_meaning(status)}"]
    if status.model:
        facts = ["local"] * bool(status.is_local) + [f"{status.dimensions} dimensions"] * bool(status.dimensions)
        lines.append(f"model    {', '.join([status.model, *facts])}")
    return "\n".join(lines)


@verb("index status", Effect.READ, show=_show)
async def status(caller: Caller) -> IndexStatus:
    """Show how far the search index has come, and what search by meaning lacks."""
    return await search.status(await caller.db())


@verb("index use", Effect.WRITE, show=_show)
async def use(
    caller: Caller,
    model: Annotated[str | None, Arg("a model at an OpenAI-compatible backend, or an alias", "BACKEND/MODEL")] = None,
    *,
    local: Annotated[str | None, Arg("one to run here: OWNER/NAME on Hugging Face, or /a/folder", "NAME")] = None,
) -> IndexStatus:
    """Choose the embedding model that search by meaning uses.

    With none named, it is a small multilingual one that runs here. A worker embeds everything again in the background,
    and `kj index wait` follows that. A backend is sent the text of every context.
    """
    if model is not None and local is not None:
        raise UsageError("that names two models", "give BACKEND/MODEL or --local NAME")
    db = await caller.db()
    if model is None:
        return await search.set_model(db, DEFAULT_MODEL if local is None else local, is_local=True)
    await offer_keys(caller)
    return await search.set_model(db, model)


@verb("index off", Effect.WRITE, show=_show)
async def off(caller: Caller) -> IndexStatus:
    """Search by words alone, and embed nothing more. The vectors made so far are kept."""
    return await search.set_model(await caller.db(), None)


@verb("index wait", Effect.READ, show=_show)
async def wait(caller: Caller, *, timeout: Timeout = None) -> IndexStatus:
    """Wait until all that has been written is indexed, and report progress."""
    db, began = await caller.db(), time.monotonic()
    reported = began
    while True:
        has_words = await search.update_index(db, 0.5)
        now = await search.status(db, with_counts=False)
        if now.model and now.problem and now.meaning != "starting":
            raise KjError(now.problem, now.hint)
        if has_words and now.meaning not in ("starting", "embedding"):
            return await search.status(db)
        if timeout is not None and time.monotonic() - began > timeout:
            raise Unfinished(Exit.TIMED_OUT, f"the index is not ready after {timeout:g} s", "see `kj index status`")
        if time.monotonic() - reported > _REPORT_SECONDS:
            reported, now = time.monotonic(), await search.status(db)
            embedding = now.problem if now.meaning == "starting" else _meaning(now)
            caller.notify(str(embedding if has_words else _words(now)))
        await asyncio.sleep(0.1 if has_words else 0.01)
