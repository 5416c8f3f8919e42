"""The record of changes to files: adding to it, reading it, and going back in it."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import (
    Capture,
    Change,
    CheckpointUsage,
    Circumstances,
    FileVersion,
    History,
    LastRestore,
    Prompt,
    Restore,
    RestoreCause,
)


async def put_contents(db: Database, contents: Sequence[bytes]) -> None:
    await db.values("select kj.put_contents($1)", contents)


async def get_contents(db: Database, hashes: Collection[str]) -> dict[str, bytes]:
    """By hash. One that is gone, redacted or damaged is left out."""
    return dict(await db.values("select (hash, data) from kj.get_contents($1)", list(hashes)))


async def record_found(db: Database, key: str, folder: str, changes: list[Change], when: Circumstances) -> None:
    await db.values("select kj.record_found($1, $2, $3, $4)", key, folder, changes, when)


async def record_discarded(db: Database, ref: str, folder: str, changes: list[Change]) -> None:
    await db.values("select kj.record_discarded($1, $2, $3)", ref, folder, changes)


async def close(db: Database, ask: str, capture: Capture, contents: Sequence[bytes]) -> None:
    await db.values("select kj_worker.close_checkpoint($1, $2, $3)", ask, capture, contents)


async def drop_unmade(db: Database, changes: list[int]) -> None:
    await db.values("select kj_worker.drop_unmade($1)", changes)


async def live_calls(db: Database, asks: list[str]) -> list[str]:
    return await db.values("select kj_worker.live_calls($1)", asks)


async def history(db: Database, ref: str, since_prompt: int | None = None, turn: int | None = None) -> History:
    return await db.value(History, "select kj.file_history($1, $2, $3)", ref, since_prompt, turn)


async def folder_history(db: Database, ref: str, since_prompt: int, folder: str) -> History:
    return await db.value(History, "select kj.folder_history($1, $2, $3)", ref, since_prompt, folder)


async def path_history(db: Database, path: str) -> list[FileVersion]:
    return await db.rows(FileVersion, "select * from kj.path_history($1)", path)


async def prompts(db: Database, ref: str) -> list[Prompt]:
    return await db.rows(Prompt, "select * from kj.prompts($1)", ref)


async def turn_to_undo(db: Database, ref: str, turn: int | None) -> int:
    return await db.value(int, "select kj.turn_to_undo($1, $2)", ref, turn)


async def apply_to_undo(db: Database, ref: str) -> list[int]:
    return await db.value(list[int], "select kj.apply_to_undo($1)", ref)


async def begin_restore(
    db: Database, ref: str, cause: RestoreCause, folder: str | None, planned: list[Change]
) -> Restore:
    return await db.row(Restore, "select * from kj.begin_restore($1, $2, $3, $4)", ref, cause, folder, planned)


async def cancel_restore(db: Database, restore: int) -> None:
    await db.values("select kj.cancel_restore($1)", restore)


async def finish_restore(
    db: Database,
    restore: int,
    changes: list[Change],
    undone: Sequence[int] = (),
    other_context: str | None = None,
    prompt: int | None = None,
    caveats: str | None = None,
) -> None:
    sql = "select kj.finish_restore($1, $2, $3, $4, $5, $6)"
    await db.values(sql, restore, changes, undone, other_context, prompt, caveats)


async def rewind(
    db: Database,
    ref: str,
    before: int,
    label: str,
    restore: int | None = None,
    changes: list[Change] | None = None,
    undone: Sequence[int] = (),
    caveats: str | None = None,
) -> str:
    """Returns the id of the fork."""
    sql = "select kj.rewind($1, $2, $3, $4, $5, $6, $7)"
    return await db.value(str, sql, ref, before, label, restore, changes, undone, caveats)


async def last_restore(db: Database, ref: str) -> LastRestore:
    return await db.value(LastRestore, "select kj.last_restore($1)", ref)


async def take_back(db: Database, taken_back: int, restore: int, changes: list[Change]) -> None:
    await db.values("select kj.take_back($1, $2, $3)", taken_back, restore, changes)


async def expire(db: Database, older_than: timedelta) -> int:
    return await db.value(int, "select kj.expire_checkpoints($1)", older_than)


async def usage(db: Database) -> CheckpointUsage:
    return await db.row(CheckpointUsage, "select * from kj.checkpoint_usage()")
