"""Carries out a plan: saves what it will overwrite, records it, and writes the files, or else changes nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from kaijutsu.checkpoints import disk, resuming, reversal
from kaijutsu.checkpoints.reversal import Plan
from kaijutsu.checkpoints.writing import Writing
from kaijutsu.kernel import checkpoints
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import Change, Recorded, RestoreCause
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Context

T = TypeVar("T")
# Records a restore, given its id and its changes, in the transaction that ends once the files are written.
Finish = Callable[[Database, int, list[Change]], Awaitable[T]]

_FILES_AT_ONCE = 16
_NOTHING_CHANGED = "no file was changed; mend the cause, and run it again"


class HalfDone(KjError):
    """Some files were changed, and could not be changed back."""


def _in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _FILES_AT_ONCE] for start in range(0, len(items), _FILES_AT_ONCE))


async def contents_of(db: Database, hashes: Iterable[str | None]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for batch in _in_batches([hash for hash in set(hashes) if hash]):
        found |= await checkpoints.get_contents(db, batch)
    return found


async def plan_reversal(db: Database, changes: Sequence[Recorded], is_forced: bool) -> Plan:
    if any(change.is_imported for change in changes):
        raise KjError(
            "those changes were imported, and an export may not write files here",
            "read `kj diff`, and give it to `git apply --reverse`; `kj rewind --only conversation` touches no file",
        )
    plan, lost = await asyncio.to_thread(reversal.reverse, changes, is_forced), set[str]()
    for batch in _in_batches(list({change.after.hash for change in plan.changes.values() if change.after.hash})):
        lost |= set(batch) - (await checkpoints.get_contents(db, batch)).keys()
    return await asyncio.to_thread(reversal.reverse, changes, is_forced, lost) if lost else plan


async def store(db: Database, contents: Sequence[bytes]) -> None:
    for batch in _in_batches(contents):
        await checkpoints.put_contents(db, batch)


async def save(db: Database, paths: Sequence[str]) -> None:
    """Store what some files hold now."""
    for batch in _in_batches(paths):
        read = await asyncio.to_thread(list, (disk.present(path, reversal.LARGEST)[1] for path in batch))
        await checkpoints.put_contents(db, [raw for raw in read if raw is not None])


async def carry_out(db: Database, context: Context, cause: RestoreCause, plan: Plan, finish: Finish[T]) -> T:
    """The kernel must have the bytes that the plan writes."""
    changes = list(plan.changes.values())
    await save(db, [change.path for change in changes if change.before.hash])
    restore = await checkpoints.begin_restore(db, context.id, cause, context.cwd, changes)
    changes, recorded = await asyncio.to_thread(resuming.resume, restore.cut_off, changes)
    writing = Writing(changes)

    async def record_and_write(db: Database) -> T:
        # The record comes first, since it is easier to take back than the files.
        result = await finish(db, restore.id, recorded)
        await _write(db, writing, changes)
        return result

    try:
        return await db.atomically(record_and_write, is_slow=True)
    except (KjError, OSError) as error:
        failure = error if isinstance(error, KjError) else KjError(f"cannot write {_named(error)}: {error.strerror}")
        await _roll_back(db, writing, failure)
        if not restore.is_resumed:
            with suppress(KjError):
                await checkpoints.cancel_restore(db, restore.id)
        failure.hint = failure.hint or _NOTHING_CHANGED
        raise failure from None


def _named(error: OSError) -> str:
    return str(error.filename2 or error.filename or "a file")


async def _write(db: Database, writing: Writing, changes: Sequence[Change]) -> None:
    try:
        for batch in _in_batches([change for change in changes if change.after.hash]):
            await asyncio.to_thread(writing.stage, batch, await contents_of(db, (c.after.hash for c in batch)))
        await asyncio.to_thread(writing.commit)
    finally:
        writing.clear_up()


async def _roll_back(db: Database, writing: Writing, failure: KjError) -> None:
    if back := await asyncio.to_thread(writing.way_back):
        with suppress(KjError, OSError):
            await _write(db, Writing(back), back)
    if changed := await asyncio.to_thread(writing.way_back):
        raise HalfDone(
            f"{failure.message}; these were changed, and could not be put back: {', '.join(c.path for c in changed)}",
            "mend the cause, and run it again to finish",
        )
