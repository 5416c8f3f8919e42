"""Takes paths from one state to another. All new bytes are on the disk before the first path changes."""

import hashlib
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from kaijutsu.checkpoints import disk
from kaijutsu.checkpoints.reversal import LARGEST
from kaijutsu.types.checkpoints import Change
from kaijutsu.types.errors import KjError

# A folder's mode from when it is made or opened until all in it has been written.
UNFINISHED = stat.S_IFDIR | 0o700


def _is_real(folder: Path) -> bool:
    return os.path.realpath(folder) == str(folder) and folder.is_dir()


def _asides(path: str) -> Iterator[Path]:
    """Where its new bytes can wait, nearest first. The name is always the same, so that it is found after a crash."""
    name = f".kj-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"
    return (f / name for f in Path(path).parents if _is_real(f) and os.access(f, os.W_OK | os.X_OK))


def clear_up_after(cut_off: Sequence[Change]) -> None:
    for change in cut_off:
        for aside in _asides(change.path):
            with suppress(OSError):
                aside.unlink()


def _write_aside(aside: Path, change: Change, raw: bytes) -> None:
    aside.unlink(missing_ok=True)
    if change.after.is_link:
        aside.symlink_to(raw)
        return
    # A private file's content is never readable by others, even for a moment.
    with os.fdopen(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(raw)
        file.flush()
        owner = disk.status_of(change.path) if change.before.hash else aside.parent.stat()
        if owner:
            with suppress(PermissionError):
                os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        os.fchmod(file.fileno(), stat.S_IMODE(change.after.mode or 0))


class Writing:
    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = sorted(changes, key=lambda change: change.path)
        self._staged: dict[str, Path] = {}
        # The paths that may have been changed.
        self.touched: set[str] = set()

    def stage(self, changes: Sequence[Change], contents: Mapping[str, bytes]) -> None:
        for change in changes:
            if (raw := contents.get(change.after.hash or "")) is None:
                raise KjError(f"the saved copy of {change.path} is gone")
            if (aside := next(_asides(change.path), None)) is None:
                raise KjError(f"cannot write {change.path}: no folder above it is writable")
            self._staged[change.path] = aside
            try:
                _write_aside(aside, change, raw)
            except OSError as error:
                raise KjError(f"cannot write {change.path}: {error.strerror}") from error

    def commit(self) -> None:
        for change in self._changes:
            if not disk.present(change.path, LARGEST)[0].holds_same(change.before):
                raise KjError(f"{change.path} changed just now")
        for change in self._changes:
            if change.before.is_folder and (change.before.mode or 0) & 0o700 != 0o700:
                self._touch(change).chmod(stat.S_IMODE(UNFINISHED))
        for change in reversed(self._changes):
            if change.before.is_folder and not change.after.is_folder:
                self._touch(change).rmdir()
            elif change.before.hash and not change.after.hash:
                self._touch(change).unlink()
        for change in self._changes:
            if change.after.hash:
                self._staged[change.path].replace(self._touch(change))
            elif change.after.is_folder and not change.before.is_folder:
                self._touch(change).mkdir(stat.S_IMODE(UNFINISHED))
        for change in reversed(self._changes):
            if change.after.is_folder:
                self._touch(change).chmod(stat.S_IMODE(change.after.mode or 0))

    def clear_up(self) -> None:
        for aside in self._staged.values():
            with suppress(OSError):
                aside.unlink()

    def way_back(self) -> list[Change]:
        """What would take the touched paths from their present states to those that they had."""
        touched = [change for change in self._changes if change.path in self.touched]
        back = [Change(change.path, disk.present(change.path, LARGEST)[0], change.before) for change in touched]
        return [change for change in back if change.before != change.after]

    def _touch(self, change: Change) -> Path:
        path = Path(change.path)
        if not _is_real(path.parent):
            raise KjError(f"{path.parent} is no longer a folder")
        self.touched.add(change.path)
        return path
