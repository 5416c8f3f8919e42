"""An attempt's folder, beyond what any fork's needs: who may touch it, what was done there, and its end."""

import asyncio
import fcntl
import hashlib
import os
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec

from kaijutsu.checkpoints import fork_work, manifest, outcome, survey
from kaijutsu.cluster.home import Home
from kaijutsu.host.worktrees import Place, Worktree, git, is_top_with_commit, place_at
from kaijutsu.kernel.database import Database
from kaijutsu.types.attempts import Attempt, Work
from kaijutsu.types.checkpoints import ABSENT
from kaijutsu.types.text import storable
from kaijutsu.verbs import worktree
from kaijutsu.verbs.caller import Caller

_LONGEST_EXCERPT = 4000
_MOST_NAMED = 30


@asynccontextmanager
async def locked(home: Home, attempt_id: str) -> AsyncIterator[None]:
    """A worker that was frozen, or is being told to stop, may still be writing in the folder or deleting it."""
    path = home.path / "cache" / "attempts" / attempt_id
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            await asyncio.sleep(0.1)
        yield


def clear(place: Place) -> None:
    """Remove a copy that was never finished, however far it had got."""
    if os.path.realpath(place.folder) != str(place.folder) or not place.folder.exists():
        return
    place.delete()
    if is_top_with_commit(place.home):
        git(place.home, "worktree", "remove", "--force", "--force", str(place.folder), allowed=(0, 128))
        git(place.home, "branch", "--delete", "--force", Worktree(place.home, place.name).branch, allowed=(0, 1))


def start_digest(place: Place) -> str:
    return hashlib.sha256(msgspec.json.encode(manifest.read(place).start, order="sorted")).hexdigest()


async def measure(db: Database, home: Home, folder: str, caveats: list[str]) -> tuple[Work, set[str]]:
    """With it come the names that are in the folder."""
    work = await asyncio.to_thread(lambda: fork_work.read(place_at(folder)))
    diffs = await work.diffs(db, home)
    listed = "".join(f"{diff.path}: +{diff.added} -{diff.removed}\n" for diff in diffs[:_MOST_NAMED])
    excerpt = listed + "".join(diff.patch[:_LONGEST_EXCERPT] for diff in diffs[:_MOST_NAMED])
    if len(excerpt) > _LONGEST_EXCERPT or len(diffs) > _MOST_NAMED:
        excerpt = f"{excerpt[:_LONGEST_EXCERPT]}\n[Cut short. It changed {len(diffs)} files.]"
    added, removed = sum(diff.added for diff in diffs), sum(diff.removed for diff in diffs)
    names = (await asyncio.to_thread(survey.listing, Path(folder)))[0]
    return Work(len(diffs), added, removed, storable(excerpt), caveats), names | work.now.keys()


def remove(folder: Path, names: Collection[str]) -> None:
    """What the check left behind is not the attempt's work, and must not be kept with it."""
    for path in (folder / name for name in sorted(names, reverse=True)):
        with suppress(OSError):
            if os.path.realpath(path.parent) == str(path.parent):
                path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()


def changed_since_start(folder: str) -> str:
    """Names the files of the folder above that are not as the attempt found them."""
    place = place_at(folder)
    known = manifest.read(place)
    start, now = known.start or {}, survey.states(place.home)
    # A set-up command's files were never in the folder above, and cannot be told from those deleted there.
    names = (name for name, state in now.items() if not state.is_folder and state != start.get(name, ABSENT))
    gone = (name for name, state in start.items() if not state.is_folder and name not in now)
    return outcome.named(sorted({*names, *gone} - known.applied.keys()), None)


async def discard(caller: Caller, attempt: Attempt) -> list[str]:
    """Remove its folder and branch, after saving its work. Returns a sentence on each thing that is worth knowing."""
    folder = Path(attempt.folder)
    async with locked(caller.home, attempt.id):
        if attempt.start_digest is None:
            await asyncio.to_thread(clear, Place(Path(attempt.cwd), folder.name))
            return []
        removed = await worktree.remove.run(caller, attempt.id, force=True) if folder.exists() else None
        told = [caveat for caveat in removed.caveats if not caveat.startswith("`kj diff")] if removed else []
        told += await asyncio.to_thread(_put_branch_away, Worktree(Path(attempt.cwd), folder.name))
    return [f"{attempt.label}: {sentence}" for sentence in told]


def _put_branch_away(tree: Worktree) -> list[str]:
    if not is_top_with_commit(tree.home):
        return []
    # The folder may have been deleted by hand.
    git(tree.home, "worktree", "remove", "--force", str(tree.folder), allowed=(0, 128))
    branch, ref = f"refs/heads/{tree.branch}", f"refs/kj/attempts/{tree.name}"
    if git(tree.home, "show-ref", "--quiet", "--verify", branch, allowed=(0, 1))[0]:
        return []
    if git(tree.home, "branch", "--delete", tree.branch, allowed=(0, 1))[0] == 0:
        return []
    git(tree.home, "update-ref", ref, branch)
    git(tree.home, "branch", "--delete", "--force", tree.branch)
    return [f"Its commits are at {ref}."]
