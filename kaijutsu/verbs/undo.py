import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from kaijutsu.host import files
from kaijutsu.kernel import contexts, objects
from kaijutsu.kernel import files as kernel_files
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import FileChange
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, Side, verb
from kaijutsu.verbs.start import latest


class Undone(Struct, frozen=True):
    context: str
    turn: int
    restored: list[str]
    removed: list[str]


def _show(undone: Undone) -> str:
    return "\n".join(
        [*(f"restored {path}" for path in undone.restored), *(f"removed {path}" for path in undone.removed)]
    )


@verb("undo", Effect.WRITE, side=Side.CALLER, show=_show)
async def undo(
    caller: Caller,
    context: Annotated[str | None, Arg("this folder's latest unless given", is_context=True)] = None,
    *,
    turn: Annotated[int | None, Arg("the latest with edits left unless given", "ID", most=LARGEST_ID)] = None,
) -> Undone:
    """Put back the files that a turn wrote or edited. Run it again for the turn before.

    If anyone has changed one of those files since, nothing is undone. What commands did is not undone.
    """
    db = await caller.db()
    found = await contexts.find(db, context) if context else await latest.run(caller)

    async def undo_turn(db: Database) -> Undone:
        await contexts.hold_idle(db, found.id)
        changes = await kernel_files.undoable(db, found.id, turn)
        # The record comes first, since it is easier to take back than the files.
        await kernel_files.record_undo(db, found.id, changes[0].turn_id)
        return Undone(found.label, changes[0].turn_id, *await _put_back(db, changes))

    return await db.atomically(undo_turn, is_slow=True)


async def _put_back(db: Database, changes: list[FileChange]) -> tuple[list[str], list[str]]:
    """The paths that were restored, and those that were removed."""
    by_path: dict[str, list[FileChange]] = {}
    for change in changes:
        by_path.setdefault(change.path, []).append(change)

    present = {path: files.load(Path(path)) for path in by_path}
    if touched := [
        path
        for path, own in by_path.items()
        if os.path.realpath(path) != path or not _is_as_left(files.digest(present[path]), own)
    ]:
        raise KjError(
            f"nothing was undone, because these have changed since: {', '.join(touched)}",
            "`kj cas get` gives any before_hash in the view kj.file_changes",
        )
    originals = {path: own[0].before_hash for path, own in by_path.items()}
    images = {path: await objects.get_whole(db, before) for path, before in originals.items() if before}
    files.replace_all({Path(path): (present[path], images.get(path)) for path in by_path})
    return list(images), [path for path in by_path if path not in images]


def _is_as_left(now: str | None, own: list[FileChange]) -> bool:
    """Nobody else wrote between or after the turn's edits. One that an interrupted undo put back counts too."""
    is_unbroken = all(earlier.after_hash == later.before_hash for earlier, later in pairwise(own))
    return now == own[0].before_hash or (is_unbroken and now == own[-1].after_hash)
