"""Makes a sandbox's own git folder look as the real one does, which it can only read.

This runs inside, so that no link which a command has left can lead a write out.
"""

import filecmp
import os
import shutil
from contextlib import suppress
from pathlib import Path

# A merge, cherry-pick or revert that is under way.
UNDER_WAY = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD")
COPIED = ("HEAD", "index", "refs", "packed-refs", "reftable", "logs", "shallow", "commondir", "gitdir", *UNDER_WAY)
SETTINGS = ("config", "config.worktree")
# Git makes its own of these. Any other folder is lent read-only, hooks among them.
_OWN = ("objects", "lfs", "rr-cache", "fsmonitor--daemon")


def main(real: str, own: str, *repositories: str) -> None:
    """`repositories` are the paths, within both, of the git folders that commands may write to."""
    _mirror(Path(real), Path(own), {Path(own, name) for name in repositories} | {Path(own)})


def _mirror(real: Path, own: Path, writable: set[Path]) -> None:
    _make_folder(own)
    for name in {path.name for folder in (real, own) for path in folder.iterdir()}:
        source, copy = real / name, own / name
        if any(folder.is_relative_to(copy) for folder in writable) and source.is_dir():
            _mirror(source, copy, writable)
        elif own in writable and (name in COPIED or name.startswith("sharedindex.")):
            _copy(source, copy)
        elif own in writable and name in SETTINGS:
            _copy_if_changed(source, copy)
        elif own in writable and name in _OWN:
            continue
        elif source.is_dir():
            _remove(copy)
            copy.symlink_to(source)
        elif copy.is_symlink():
            copy.unlink()
    if own in writable and (real / "objects").is_dir():
        for folder in ("objects", "objects/info", "objects/pack"):
            _make_folder(own / folder)
        _remove(borrowed := own / "objects/info/alternates")
        borrowed.write_bytes(bytes(real / "objects") + b"\n")


def _copy(source: Path, copy: Path) -> None:
    # Git outside may be at work. The next command then gets a new copy.
    with suppress(FileNotFoundError):
        _copy_present(source, copy)


def _copy_present(source: Path, copy: Path) -> None:
    if source.is_dir():
        _make_folder(copy)
        for name in {path.name for folder in (source, copy) for path in folder.iterdir()}:
            _copy(source / name, copy / name)
    elif not source.exists() or source.suffix == ".lock":
        _remove(copy)
    elif not copy.is_file() or _stamp(source) != _stamp(copy):
        _remove(copy)
        # With its time, by which git tells whether an index can be believed.
        shutil.copy2(source, copy)


def _copy_if_changed(source: Path, copy: Path) -> None:
    """What a command has set stays until the real file changes."""
    last = copy.with_name(f"{copy.name}.as-given")
    if not (source.exists() and copy.is_file() and last.is_file() and filecmp.cmp(source, last, shallow=False)):
        _copy(source, copy)
        _copy(source, last)


def _stamp(file: Path) -> tuple[int, int, bytes]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns, file.read_bytes() if status.st_size < 4096 else b""


def _make_folder(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        _remove(path)
        path.mkdir()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
