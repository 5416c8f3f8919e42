"""Works out how to bring a fork's work into its parent's folder, merging three ways."""

import asyncio
import hashlib
import stat
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from kaijutsu.checkpoints import lines, patches, reversal, survey
from kaijutsu.checkpoints.fork_work import Work
from kaijutsu.checkpoints.history import relative
from kaijutsu.checkpoints.manifest import Applied, Manifest
from kaijutsu.cluster.home import Home
from kaijutsu.host.workspace import within
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import ABSENT, Change, State

IGNORED_THERE = "the parent's folder ignores it"


class _Sides(NamedTuple):
    # The child's, when it was last applied or else when it was forked.
    base: State
    parent: State
    child: State


@dataclass
class Application:
    work: Work
    # Its paths are whole.
    plan: reversal.Plan = field(default_factory=reversal.Plan)
    # These go by name.
    conflicts: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    applied: dict[str, list[Applied]] = field(default_factory=dict)

    @property
    def is_needless(self) -> bool:
        """Whether the parent has all of the work already."""
        return not (self.plan.changes or self.conflicts or set(self.left.values()) - {IGNORED_THERE})

    @property
    def manifest(self) -> Manifest:
        """As it is to be afterwards."""
        return replace(self.work.manifest, applied=self.work.manifest.applied | self.applied)

    def patch(self) -> str:
        """From the parent's files as they are to the same afterwards."""
        home = str(self.work.place.home)
        changes = [replace(change, path=relative(path, home)) for path, change in sorted(self.plan.changes.items())]
        return "".join(diff.patch for diff in patches.of_changes(changes, self.work.contents, home))


async def prepare(db: Database, home: Home, work: Work, private: Collection[str], marks: bool = False) -> Application:
    """With `marks`, a conflict in text is planned too, with markers. The bytes to write are added to the work's."""
    application = Application(work)
    pending = await asyncio.to_thread(_pending, application, private)
    await work.fetch(db, home, ((name, state) for name, sides in pending.items() for state in sides))
    await asyncio.to_thread(_plan, application, pending, marks)
    return application


def _pending(application: Application, private: Collection[str]) -> dict[str, _Sides]:
    work, pending = application.work, {}
    coverage = survey.Coverage(work.place.home)
    for name in sorted({change.path for change in work.changes} | work.manifest.applied.keys()):
        path, child = work.place.home / name, work.now.get(name, ABSENT)
        if any(within(str(path), hidden) for hidden in private):
            application.left[name] = "it is the kernel's own, or holds a key"
            continue
        parent = survey.state_of(path)
        standing = work.manifest.standing(name, parent)
        base = standing[-1].taken if standing else work.start.get(name, ABSENT)
        if child == base:
            continue
        if coverage.ignores(name, parent.is_folder or (parent == ABSENT and child.is_folder)):
            application.left[name] = IGNORED_THERE
        elif child != parent and (why := child.skipped or parent.skipped):
            application.left[name] = why
        else:
            pending[name] = _Sides(base, parent, child)
    return pending


def _plan(application: Application, pending: dict[str, _Sides], marks: bool) -> None:
    work, plan = application.work, application.plan
    settled = {}
    for name, sides in pending.items():
        merged, is_clean = _merged(sides, work)
        if not is_clean:
            application.conflicts.append(name)
        if merged is not None and (is_clean or marks):
            path = settled[name] = f"{work.place.home}/{name}"
            if merged != sides.parent:
                plan.changes[path] = Change(path, sides.parent, merged)
    reversal.fit_to_folders(plan)
    for name, path in settled.items():
        _, parent, child = pending[name]
        if path in plan.left:
            application.conflicts.append(name)
        else:
            step = Applied(child, parent if path in plan.changes else None)
            application.applied[name] = [*work.manifest.standing(name, parent), step]


def _merged(sides: _Sides, work: Work) -> tuple[State | None, bool]:
    """What the parent is to hold, and whether that is free of conflict. None for one that markers cannot show."""
    base, parent, child = sides
    is_same_type = stat.S_IFMT(parent.mode or 0) == stat.S_IFMT(child.mode or 0)
    mode = parent.mode if is_same_type and child.mode == base.mode else child.mode
    if child == parent:
        return parent, True
    if parent.holds_same(base) or parent.holds_same(child):
        return State(mode, child.hash), True
    if child.holds_same(base):
        return State(mode, parent.hash) if is_same_type else parent, True

    texts = [work.contents.get(state.hash or "") if stat.S_ISREG(state.mode or 0) else None for state in sides]
    # Without a base, every line that differs is in conflict.
    old, ours, theirs = texts[0] or b"", texts[1], texts[2]
    if ours is None or theirs is None or b"\0" in old + ours + theirs:
        return None, False
    merged, is_clean = lines.merge(old, ours, theirs, ("parent", work.place.name))
    work.contents[hash := hashlib.sha256(merged).hexdigest()] = merged
    return State(mode, hash), is_clean and (texts[0] is not None or base == ABSENT)
