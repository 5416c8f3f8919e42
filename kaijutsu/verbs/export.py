import sys
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated, Literal

from msgspec import Struct

from kaijutsu.kernel import artefacts, blocks, characters, contexts, imports, objects, transfer
from kaijutsu.kernel.database import Database
from kaijutsu.transcripts import export, markdown, whole
from kaijutsu.types.calls import Verbatim
from kaijutsu.types.errors import Code, KjError, Refusal, UsageError
from kaijutsu.types.records import Context
from kaijutsu.types.transcripts import Media, Passage
from kaijutsu.verbs import costly
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, verb


class Exported(Struct, frozen=True):
    format: str
    contexts: list[str]
    text: str


@verb("export", Effect.READ, show=lambda exported: Verbatim(exported.text))
async def export_context(
    caller: Caller,
    context: ContextRef,
    *,
    subtree: Annotated[bool, Arg("with every context below it")] = False,
    format: Annotated[
        Literal["markdown", "jsonl", "whole"], Arg("for reading, for programs, or with all its past")
    ] = "markdown",
) -> Exported:
    """Write a context to standard output, media included. `kj import` reads any format back.

    The whole format adds every revision, the ledger, usage and checkpoints, to move a context to another kernel.
    """
    if format == "whole":
        return await _write_whole(caller, context, subtree)
    db = await caller.db()
    chosen = await imports.subtree(db, context) if subtree else [await contexts.find(db, context)]
    entries = [export.START, *[entry async for entry in _entries(caller, db, chosen)], export.End()]
    write = markdown.write if format == "markdown" else export.write
    text = await costly.run(caller, "writing the export", write, entries, seconds=120, memory=4 * 2**30)
    await _name_promoted(caller, chosen)
    return Exported(format, [found.label for found in chosen], text)


async def _write_whole(caller: Caller, context: str, subtree: bool) -> Exported:
    """It may be of any size, so it goes out as it is read, and is no part of the result."""
    if caller.is_aside or caller.acting:
        raise KjError(
            "a whole export is written straight from the database, by a person",
            "run it in a shell on the kernel's machine, or with KJ_DATABASE_URL in place of KJ_URL",
        )
    if caller.wants_json or sys.stdout.isatty():
        raise UsageError("a whole export is JSON Lines, for a file or a pipe", "leave out --json, and add > FILE")
    async with aclosing(transfer.records(await caller.db(), context, subtree)) as records:
        lost = await whole.write(records, sys.stdout.buffer.write)
    sys.stdout.buffer.flush()
    if lost:
        caller.notify(
            f"Left out {len(lost):,} stored object{'s' * (len(lost) > 1)}, redacted or damaged: {', '.join(lost)}"
        )
    await _name_promoted(caller, await imports.subtree(await caller.db(), context))
    return Exported("whole", [], "")


async def _name_promoted(caller: Caller, sources: list[Context]) -> None:
    if kept := await artefacts.promoted_from(await caller.db(), [source.id for source in sources]):
        refs = ", ".join(each.ref for each in kept)
        caller.notify(f"No export holds what was promoted: {refs}. `kj artefact get` fetches each.")


async def _entries(caller: Caller, db: Database, chosen: list[Context]) -> AsyncIterator[export.Entry]:
    kinds = {character.name: character.kind for character in await characters.everyone(db)}
    written: dict[str | None, dict[str, Passage]] = {}
    stored: set[str] = set()
    for context in chosen:
        found = await blocks.read(db, context.id, context.version)
        settled = [block for block in found if block.status in ("done", "error")]
        if len(settled) < len(found):
            caller.notify(f"{context.label}: left out {len(found) - len(settled)} blocks that are still in flight.")
        passages = export.passages_of(settled, kinds)
        written[context.id] = {passage.key: passage for passage in passages}
        yield export.heading_of(context)
        for entry in export.abridged(passages, written.get(context.parent_id, {})):
            for wanted in export.media_of(entry) if isinstance(entry, Passage) else []:
                if wanted not in stored and (media := await _fetch(caller, db, wanted)):
                    yield media
                stored.add(wanted)
            yield entry


async def _fetch(caller: Caller, db: Database, wanted: str) -> Media | None:
    try:
        found = await objects.find(db, wanted)
    except Refusal as refusal:
        if refusal.code != Code.NO_SUCH_OBJECT:
            raise
        caller.notify(f"The image {wanted} is no longer stored, so it is left out.")
        return None
    return Media(found.hash, found.content_type, await objects.get_whole(db, found.hash))
