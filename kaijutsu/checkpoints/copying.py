"""Fills a fork's folder with its parent's files, as they are or as they were."""

import asyncio
import os
import shutil
import stat
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from kaijutsu.checkpoints import nested, restore, reversal, survey
from kaijutsu.checkpoints.history import relative
from kaijutsu.checkpoints.ignores import patterns
from kaijutsu.checkpoints.writing import Writing
from kaijutsu.host.listing import rule_lines
from kaijutsu.host.worktrees import Place, Worktree
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import ABSENT, IGNORED, Change, Recorded, State


@dataclass
class Copied:
    # The names that checkpoints cover in the parent.
    covered: set[str] = field(default_factory=set)
    # By name, why it is not there.
    missing: dict[str, str] = field(default_factory=dict)
    # The repositories whose files came without their history.
    bare_of_history: list[str] = field(default_factory=list)


class _Includes:
    """The ignored files that .worktreeinclude names."""

    def __init__(self, top: Path) -> None:
        self._lines = tuple(rule_lines(top, ".worktreeinclude"))
        self._patterns = patterns(self._lines)

    def names(self, name: str, is_folder: bool) -> bool:
        verdict = self._patterns.verdict(name + "/" * is_folder)
        above = name.rpartition("/")[0]
        return bool(above) and self.names(above, True) if verdict is None else verdict

    def leads_into(self, folder: str) -> bool:
        """Only by its path, or `.env` would mean a search of all node_modules."""
        return any(line.removeprefix("/").startswith(f"{folder}/") for line in self._lines)


def copy(place: Place, private: Collection[str]) -> Copied:
    """`private` has the real paths that are never read."""
    coverage, includes, copied = survey.Coverage(place.home), _Includes(place.home), Copied()
    folders = {"": place.home.stat()}
    for name, is_folder in survey.walk(place.home, folders.__contains__):
        source = place.home / name
        is_covered = not coverage.ignores(name, is_folder)
        if not (is_covered or includes.names(name, is_folder) or (is_folder and includes.leads_into(name))):
            continue
        try:
            status = source.lstat()
            why = (
                "it is the kernel's own, or holds a key" if str(source) in private else _why_unreadable(source, status)
            )
            if why:
                copied.missing[name] = why
                continue
            _copy_one(source, place.folder / name, status)
        except FileNotFoundError:
            if os.path.lexists(source):
                raise
            continue
        if is_folder:
            folders[name] = status
        if is_covered:
            copied.covered.add(name)
    for name, status in reversed(folders.items()):
        is_repository = os.path.lexists(place.home / name / ".git") and (name or not isinstance(place, Worktree))
        if is_repository and not nested.copy_history(place, name):
            copied.bare_of_history.append(name or ".")
        (place.folder / name).chmod(stat.S_IMODE(status.st_mode))
    return copied


def _why_unreadable(source: Path, status: os.stat_result) -> str | None:
    match stat.S_IFMT(status.st_mode):
        case stat.S_IFLNK:
            return None
        case stat.S_IFDIR:
            return None if survey.is_listable(source) else "it cannot be read"
        case stat.S_IFREG:
            return None if os.access(source, os.R_OK) else "it cannot be read"
    return "it is not a regular file"


def _copy_one(source: Path, target: Path, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        target.mkdir(0o700)
    elif stat.S_ISLNK(status.st_mode):
        target.symlink_to(os.readlink(source))  # noqa: PTH115, since a Path would tidy the target
    else:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with survey.open_file(source) as old, os.fdopen(os.open(target, flags, 0o600), "wb") as new:
            shutil.copyfileobj(old, new)
            new.flush()
            os.fchmod(new.fileno(), stat.S_IMODE(status.st_mode))
            # So that a build does not take every file for new.
            os.utime(new.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))


async def reverse(db: Database, place: Place, copied: Copied, changes: list[Recorded]) -> dict[str, str]:
    """Take a fresh copy back to before some changes in its parent. Returns why any path could not be."""
    firsts = {relative(path, str(place.home)): steps[0].before for path, steps in reversal.by_path(changes).items()}
    contents = await restore.contents_of(db, (state.hash for state in firsts.values()))
    return await asyncio.to_thread(_put_back, place, copied, firsts, contents)


def _put_back(place: Place, copied: Copied, firsts: dict[str, State], contents: dict[str, bytes]) -> dict[str, str]:
    plan, coverage = reversal.Plan(), survey.Coverage(place.home)
    for name, then in firsts.items():
        if not survey.is_name(name) or name in copied.missing:
            continue
        path = place.folder / name
        now = survey.state_of(path)
        if now == ABSENT and (then.skipped == IGNORED or coverage.ignores(name, then.is_folder)):
            continue
        if why := then.skipped or ("its saved copy is gone" if then.hash and then.hash not in contents else None):
            plan.left[str(path)] = why
            continue
        if now.skipped:
            # It is too large for a plan, and it is only a copy.
            path.unlink()
            now = ABSENT
        if (then := reversal.with_mode(then, now)) != now:
            plan.changes[str(path)] = Change(str(path), now, then)
    reversal.fit_to_folders(plan)
    changes = list(plan.changes.values())
    writing = Writing(changes)
    writing.stage([change for change in changes if change.after.hash], contents)
    writing.commit()
    return plan.left
