"""A context's recorded changes, read as a whole: their net effect, and how they differ from another context's."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from kaijutsu.checkpoints import lines, patches, restore
from kaijutsu.checkpoints.reversal import by_path, without_loops
from kaijutsu.host.workspace import within
from kaijutsu.kernel import checkpoints
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import IGNORED, Change, FileDiff, History, Recorded, State
from kaijutsu.types.records import Context

# How long the changes of an interrupted call are waited for. Its worker records them once its command has died.
_RECORDING_SECONDS = 3


def relative(path: str, folder: str | None) -> str:
    """A path from a folder that holds it. Any other stays whole."""
    return path[len(folder.rstrip("/")) + 1 :] if folder and path != folder and within(path, folder) else path


async def read(db: Database, context: Context, since_prompt: int | None = None, turn: int | None = None) -> History:
    deadline = time.monotonic() + _RECORDING_SECONDS
    is_live = context.turn_state in ("queued", "running", "waiting")
    while True:
        history = await checkpoints.history(db, context.id, since_prompt, turn)
        if is_live or not history.is_being_recorded or time.monotonic() > deadline:
            return history
        await asyncio.sleep(0.05)


def in_folder(changes: Sequence[Recorded], folder: str | None) -> list[Recorded]:
    """What a parent did in another folder is in this one as a copy, and it is the copy that this context may change."""
    placed = []
    for change in changes:
        if change.is_own or change.folder == folder:
            placed.append(change)
        elif folder and within(change.path, change.folder) and within(folder, f"{change.folder}/.kj"):
            placed.append(replace(change, path=folder + change.path[len(change.folder) :]))
    return placed


def _by_name(changes: Sequence[Recorded]) -> dict[str, list[Recorded]]:
    named = by_path(replace(change, path=relative(change.path, change.folder)) for change in changes)
    steps = {name: without_loops(recorded) for name, recorded in named.items()}
    return {name: s for name, s in steps.items() if s and IGNORED not in (s[0].before.skipped, s[-1].after.skipped)}


def _marked(diffs: list[FileDiff], unsure: set[str]) -> list[FileDiff]:
    return [replace(diff, is_unsure=diff.path in unsure) for diff in diffs]


async def net_effect(db: Database, changes: Sequence[Recorded], folder: str | None) -> list[FileDiff]:
    """What someone else changed between two of the changes is left out, where it touched other lines."""
    named = dict(sorted(_by_name(changes).items()))
    gaps = {
        name: [(a.after, b.before) for a, b in pairwise(steps) if _is_gap(a.after, b.before)]
        for name, steps in named.items()
    }
    ends = [state for steps in named.values() for state in (steps[0].before, steps[-1].after)]
    between = [state for pairs in gaps.values() for pair in pairs for state in pair]
    contents = await restore.contents_of(db, (state.hash for state in ends + between))
    unsure = {name for name, steps in named.items() if any(step.is_unsure for step in steps)}

    def compare() -> list[FileDiff]:
        net = []
        for name, steps in named.items():
            start = _with_others_changes(steps[0].before, gaps[name], contents)
            if start is None:
                unsure.add(name)
            net.append(Change(name, start or steps[0].before, steps[-1].after))
        return _marked(patches.of_changes(net, contents, folder), unsure)

    return await asyncio.to_thread(compare)


def _is_gap(left: State, found: State) -> bool:
    """Of a file that was skipped both times, nothing says that anyone else changed it."""
    return not (left.holds_same(found) or (left.skipped and found.skipped))


def _with_others_changes(start: State, gaps: list[tuple[State, State]], contents: dict[str, bytes]) -> State | None:
    """Adds the result's bytes to `contents`. None if the changes cannot be told apart."""
    for left, found in gaps:
        if not all(state.hash in contents for state in (start, left, found)):
            return None
        base, ours, theirs = (contents[state.hash or ""] for state in (left, start, found))
        merged, is_clean = lines.merge(base, ours, theirs)
        if not is_clean:
            return None
        start = State(start.mode, hashlib.sha256(merged).hexdigest())
        contents[start.hash or ""] = merged
    return start


async def difference(
    db: Database, these: Sequence[Recorded], those: Sequence[Recorded], folder: str | None
) -> list[FileDiff]:
    """From the files as one history left them to the files as the other did."""
    shared = {change.id for change in these} & {change.id for change in those}
    old, new = (_by_name([change for change in side if change.id not in shared]) for side in (these, those))
    changes = [
        Change(
            name,
            old[name][-1].after if name in old else new[name][0].before,
            new[name][-1].after if name in new else old[name][0].before,
        )
        for name in sorted(old.keys() | new.keys())
    ]
    contents = await restore.contents_of(db, (state.hash for c in changes for state in (c.before, c.after)))
    unsure = {name for side in (old, new) for name, steps in side.items() if any(step.is_unsure for step in steps)}
    return _marked(await asyncio.to_thread(patches.of_changes, changes, contents, folder), unsure)
