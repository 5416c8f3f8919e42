import asyncio
import shlex
import time
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.cluster.optional import lack_of_local_embeddings
from kaijutsu.kernel import search as index
from kaijutsu.kernel.database import Database
from kaijutsu.providers.embeddings import DEFAULT_MODEL, DEFAULT_MODEL_SIZE
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Code, Exit, KjError, Refusal, UsageError
from kaijutsu.types.search import Filters, Hit, IndexStatus, Likeness, Mode
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, Unfinished, verb
from kaijutsu.verbs.display import cell, table
from kaijutsu.verbs.reading import read_moment

Limit = Annotated[int, Arg("at most this many", "N", least=1, most=200)]

_CATCH_UP_SECONDS = 2
# Long enough to load a local model that had been put away.
_VECTOR_SECONDS = 15


def _name(found: Hit | Likeness) -> str:
    """An archived context's label may have been taken since."""
    return found.context_id[:8] if found.archived else found.context


def _label(found: Hit | Likeness) -> str:
    return f"{found.context} (archived, {_name(found)})" if found.archived else found.context


def _show(hits: list[Hit]) -> str:
    if not hits:
        return "Nothing matches."
    entries = [
        f"{_label(hit)}  block {hit.block_id} at {hit.version}  {hit.author} {hit.kind}{' (excluded)' * hit.excluded}  "
        f"{cell(hit.created_at)[:-3]}  by {hit.matched.replace('both', 'words and meaning')}\n    {hit.snippet}"
        for hit in hits
    ]
    first, name = hits[0], shlex.quote(_name(hits[0]))
    return "\n".join(
        [
            *entries,
            "",
            f"Read the first:  kj block cat {name} {first.block_id}",
            f"Go on from it:   kj fork {name} --at {first.version}",
            f"Bring it here:   kj drift pull . {name} --focus TOPIC",
        ]
    )


@verb("search", Effect.READ, show=_show)
async def search(
    caller: Caller,
    query: Annotated[Sequence[str], Arg('what to look for; put "--" before a word that starts with "-"')],
    *,
    exact: Annotated[bool, Arg("find this very text, newest first")] = False,
    regex: Annotated[bool, Arg("find a regular expression, newest first; (?i) ignores case")] = False,
    words: Annotated[bool, Arg("search by words alone")] = False,
    meaning: Annotated[bool, Arg("search by meaning alone")] = False,
    context: Annotated[str | None, Arg("only in this context", "CONTEXT", is_context=True)] = None,
    subtree: Annotated[str | None, Arg("only in this context and those under it", "CONTEXT", is_context=True)] = None,
    author: Annotated[str | None, Arg("only what this character wrote", "CHARACTER")] = None,
    kind: Annotated[Sequence[str], Arg("only blocks of this kind; repeat it, or use commas", "KIND")] = (),
    since: Annotated[
        str | None, Arg("from this day or time, or this long ago: 2026-11-01, 12h, 3d, 2w", "WHEN")
    ] = None,
    until: Annotated[str | None, Arg("up to the end of this day, or to this time", "WHEN")] = None,
    limit: Limit = 10,
    timeout: Annotated[float, Arg("give up after this long", "SECONDS", least=0.01, most=120)] = 10,
) -> list[Hit]:
    """Find blocks in every context, by their words and their meaning.

    Quotes and operators are only words. The first search fetches a small embedding model in the background, unless
    `kj index off` or `kj index use` came before it.
    """
    ways: dict[Mode, bool] = {"exact": exact, "regex": regex, "words": words, "meaning": meaning}
    chosen = [mode for mode, is_given in ways.items() if is_given]
    if len(chosen) > 1:
        raise UsageError(f"--{chosen[0]} and --{chosen[1]} are different ways to search", "give one of them")
    mode: Mode = chosen[0] if chosen else "fused"
    text, kinds = " ".join(query), [each.strip() for given in kind for each in given.split(",")]
    filters = Filters(context, subtree, author, kinds, read_moment(since), read_moment(until, ends=True))

    db = await caller.db()
    await _catch_up(caller, with_gists=False)
    if mode in ("fused", "meaning"):
        status = await _meaning(caller)
        if lack := await _lack_of_vector(db, text, status):
            if meaning:
                raise lack
            if status.meaning != "off":
                caller.notify(f"Searched by words alone: {lack.message}; {lack.hint}.")
        elif status.meaning == "embedding":
            _note_progress(caller, await index.status(db))
    try:
        return await index.search(db, text, mode, filters, limit, timeout)
    except Refusal as refusal:
        if refusal.code != Code.CANCELLED:
            raise
        hint = "simplify the pattern, narrow it with --context or --since, or raise --timeout"
        raise Unfinished(Exit.TIMED_OUT, f"the search was stopped at its limit of {timeout:g} s", hint) from refusal


def _likenesses(found: list[Likeness]) -> Table:
    rows = [(_label(like), f"{like.score:.2f}", like.matched, like.keywords, like.gist) for like in found]
    return table(["label", "score", "by", "keywords", "gist"], rows, "No other context is like it.")


@verb("context similar", Effect.READ, show=_likenesses)
async def similar(caller: Caller, context: ContextRef, *, limit: Limit = 10) -> list[Likeness]:
    """List the contexts that are about the same things as this one."""
    db = await caller.db()
    await _catch_up(caller, with_gists=True)
    status = await _meaning(caller)
    if status.problem and status.meaning != "off":
        caller.notify(f"Comparing by meaning is held up: {status.problem}; {status.hint}.")
    elif status.meaning == "embedding":
        _note_progress(caller, await index.status(db))
    return await index.similar(db, context, limit)


async def _catch_up(caller: Caller, with_gists: bool) -> None:
    """What was written a moment ago is found, with or without a worker."""
    db, deadline = await caller.db(), time.monotonic() + _CATCH_UP_SECONDS
    while not await index.update_index(db, _CATCH_UP_SECONDS / 4, with_gists):
        if time.monotonic() > deadline:
            caller.notify("The index is still catching up, so something may be missing; see `kj index wait`.")
            return
        await asyncio.sleep(0.01)


async def _meaning(caller: Caller) -> IndexStatus:
    """A model searches unasked, so only a person's search starts a download."""
    db = await caller.db()
    if not caller.acting and await index.adopt_model(db, DEFAULT_MODEL):
        if lack := lack_of_local_embeddings():
            caller.notify(f"To search by meaning, {lack.in_one_line}")
        else:
            fetching = f"Fetching {DEFAULT_MODEL} ({DEFAULT_MODEL_SIZE}, once)"
            caller.notify(f"{fetching} to search by meaning; `kj index off` stops that.")
    return await index.status(db, with_counts=False)


async def _lack_of_vector(db: Database, query: str, status: IndexStatus) -> KjError | None:
    """Has a worker embed the query. Returns why that could not be done."""
    deadline = time.monotonic() + _VECTOR_SECONDS
    while status.problem is None:
        if await index.embed_query(db, query):
            return None
        if time.monotonic() > deadline:
            return KjError(f"{status.model} has not answered in {_VECTOR_SECONDS} s", "see `kj index status`")
        await asyncio.sleep(0.01)
        status = await index.status(db, with_counts=False)
    return None if status.dimensions and await index.embed_query(db, query) else KjError(status.problem, status.hint)


def _note_progress(caller: Caller, status: IndexStatus) -> None:
    if status.texts and (done := status.texts_embedded or 0) < 0.95 * status.texts:
        caller.notify(f"Meaning covers {done:,} of {status.texts:,} texts so far; see `kj index wait`.")
