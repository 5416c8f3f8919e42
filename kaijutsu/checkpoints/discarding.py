"""Finds what would be lost with a fork's folder, and saves what can be saved."""

import asyncio
import os
from typing import NamedTuple

from kaijutsu.checkpoints import fork_work, history, nested, restore, survey
from kaijutsu.checkpoints.manifest import Manifest
from kaijutsu.cluster.home import Home
from kaijutsu.host.worktrees import Place, Worktree
from kaijutsu.kernel import checkpoints
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import Change, State
from kaijutsu.types.records import Context


class Unrecorded(NamedTuple):
    """The names in a folder that no checkpoint would hold."""

    ignored: list[str]
    # The repositories whose own commits are nowhere else.
    repositories: list[str]


def unrecorded(place: Place) -> Unrecorded:
    covered, ignored = survey.listing(place.folder)
    folders = [name for name in sorted(covered) if not (place.folder / name).is_symlink()]
    folders += [] if isinstance(place, Worktree) else [""]
    repositories = [name for name in folders if os.path.lexists(place.folder / name / ".git")]
    return Unrecorded(sorted(ignored), [name for name in repositories if nested.has_own_commits(place, name)])


def keep_commits(place: Place, repositories: list[str]) -> list[str]:
    """Returns a sentence on each place where some now are."""
    told = [f"The commits of {name or 'its repository'} are in {nested.bundle(place, name)}." for name in repositories]
    if isinstance(place, Worktree) and place.is_detached():
        told.append(f"It was on no branch, so its commits are now on {place.attach()}.")
    return told


async def save(db: Database, home: Home, context: Context, place: Place, private: set[str]) -> dict[str, str]:
    """Add to the context's record whatever it lacks of the folder's changes. Returns why any name was not saved."""
    work = await asyncio.to_thread(_work_in, place)
    recorded = {change.path: change.after for change in (await history.read(db, context)).changes if change.is_own}
    rows, unsaved = [], {}
    for change in work.changes:
        path = f"{place.folder}/{change.path}"
        if why := "it holds a key" if path in private else change.after.skipped:
            unsaved[change.path] = why
        elif (before := recorded.get(path, change.before)) != change.after:
            rows.append(
                Change(path, State(before.mode, skipped=before.skipped) if before.skipped else before, change.after)
            )
    wanted = [
        (history.relative(row.path, str(place.folder)), state) for row in rows for state in (row.before, row.after)
    ]
    await work.fetch(db, home, wanted)
    await restore.store(db, list(work.contents.values()))
    if rows:
        await checkpoints.record_discarded(db, context.id, str(place.folder), rows)
    return unsaved


def _work_in(place: Place) -> fork_work.Work:
    """With no word of how a plain copy started, all of it is saved."""
    if isinstance(place, Worktree) or place.manifest.exists():
        return fork_work.read(place)
    return fork_work.Work(place, Manifest(), {}, survey.states(place.folder))
