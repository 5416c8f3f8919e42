"""Works out what to write so that some recorded changes are reversed, and what must be left as it is."""

import os
import stat
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from kaijutsu.checkpoints import disk
from kaijutsu.types.checkpoints import ABSENT, MOVED, NOT_UTF8, Change, Recorded, State

C = TypeVar("C", bound=Change)

# No file that a checkpoint or a file tool has saved is larger.
LARGEST = 64 * 1024 * 1024
_NEW_FOLDER = State(stat.S_IFDIR | 0o755)


@dataclass
class Plan:
    # By path, from what it holds now to what it is to hold.
    changes: dict[str, Change] = field(default_factory=dict)
    # Someone else has changed these since.
    conflicts: list[str] = field(default_factory=list)
    # Someone else may have made these changes.
    unsure: list[str] = field(default_factory=list)
    # By path, why it cannot be put back.
    left: dict[str, str] = field(default_factory=dict)

    def settled(self, changes: Iterable[Recorded]) -> list[int]:
        """The ids of those that a later undo need not try again."""
        unsure = set(self.unsure)
        return [change.id for change in changes if change.path not in unsure]


def by_path(changes: Iterable[C]) -> dict[str, list[C]]:
    grouped: dict[str, list[C]] = {}
    for change in changes:
        grouped.setdefault(change.path, []).append(change)
    return grouped


def without_loops(changes: Iterable[C]) -> list[C]:
    """One path's changes, less each run of them that ended where it began."""
    kept: list[C] = []
    for change in changes:
        kept.append(change)
        starts = (n for n, earlier in enumerate(kept) if earlier.before == change.after and not change.after.skipped)
        del kept[next(starts, len(kept)) :]
    return kept


def reverse(changes: Sequence[Recorded], is_forced: bool, lost: Collection[str] = ()) -> Plan:
    """`lost` has the hashes whose bytes the kernel cannot give."""
    plan = Plan()
    moved = {change.after.hash for change in changes if change.before.skipped == MOVED and change.after.hash}
    for path, recorded in sorted(by_path(changes).items()):
        if not (steps := without_loops(recorded)):
            continue
        first, last = steps[0].before, steps[-1].after
        now = disk.present(path, LARGEST)[0]
        if now.holds_same(first) and not now.holds_same(last) and last.skipped != NOT_UTF8:
            continue
        if first.skipped == MOVED and now == ABSENT:
            continue
        if reason := first.skipped or last.skipped or now.skipped:
            plan.left[path] = reason
        elif first == ABSENT and now.hash in moved:
            plan.left[path] = MOVED
        elif first.hash in lost:
            plan.left[path] = "its saved copy is gone"
        elif not is_forced and any(step.is_unsure for step in steps):
            plan.unsure += [path] if first.hash or last.hash else []
        else:
            wanted = _retraced(now, steps)
            if (wanted is None or _was_locked(last, now)) and not is_forced:
                plan.conflicts.append(path)
            elif (wanted := wanted or with_mode(first, now)) != now:
                plan.changes[path] = Change(path, now, wanted)
    fit_to_folders(plan)
    return plan


def _was_locked(left: State, now: State) -> bool:
    """Someone has made the file read-only since."""
    return bool(now.hash and (left.mode or stat.S_IWUSR) & stat.S_IWUSR and not (now.mode or 0) & stat.S_IWUSR)


def _retraced(state: State, steps: Sequence[Change]) -> State | None:
    """None if someone else's change lies between the steps or after them."""
    for step in reversed(steps):
        # Putting a file in a folder's place takes two moves, and a crash between them leaves nothing.
        is_half_swapped = state == ABSENT and step.before.is_folder != step.after.is_folder and step.before != ABSENT
        if state == step.after or state.holds_same(step.after) or is_half_swapped:
            # Someone else's chmod stands, unless the step set the mode too.
            is_mode_kept = step.before.mode == step.after.mode and not step.before.skipped
            state = (
                State(state.mode, step.before.hash) if is_mode_kept and state.mode else with_mode(step.before, state)
            )
        elif not state.holds_same(step.before) and (state.hash or step.before.hash or step.after.hash):
            return None
    return state


def with_mode(wanted: State, now: State) -> State:
    """An edit from before modes were recorded leaves the mode as it is."""
    if wanted.hash is None or wanted.mode is not None:
        return wanted
    return State(now.mode if stat.S_ISREG(now.mode or 0) else stat.S_IFREG | 0o644, wanted.hash)


def fit_to_folders(plan: Plan) -> None:
    """Make the folders that the planned files need, and keep each folder that would still hold something."""
    for path, change in sorted(plan.changes.items()):
        if change.after != ABSENT:
            _make_room(plan, path)
    for path, change in sorted(plan.changes.items(), reverse=True):
        if change.before.is_folder and not change.after.is_folder and not _is_emptied(plan, path):
            del plan.changes[path]
            if change.after != ABSENT:
                plan.left[path] = "a folder with other files is in its place"


def _make_room(plan: Plan, path: str) -> None:
    missing: list[Change] = []
    folder = disk.folder_of(path)
    while folder != "/":
        planned = plan.changes.get(folder)
        now = planned.before if planned else disk.present(folder, 0)[0]
        if (will_be := planned.after if planned else now).is_folder:
            break
        if will_be != ABSENT:
            del plan.changes[path]
            plan.left[path] = f"{folder} is no longer a folder"
            return
        missing.append(Change(folder, now, now if now.is_folder else _NEW_FOLDER))
        folder = disk.folder_of(folder)
    plan.changes |= {change.path: change for change in missing}


def _is_emptied(plan: Plan, folder: str) -> bool:
    try:
        with os.scandir(folder) as entries:
            return all(entry.path in plan.changes and plan.changes[entry.path].after == ABSENT for entry in entries)
    except OSError:
        return False
