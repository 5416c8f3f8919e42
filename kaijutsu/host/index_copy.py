"""A copy of a repository's index, in which `git status` may note what it has checked.

A lock on the real one could make someone's `git commit` fail. But unless git may write, every status reads each file
whose time it distrusts, and in a fresh clone that is most of them.
"""

import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

MOST_COPIES = 8


def copy_of(index: Path, store: Path) -> Path | None:
    """It is made anew whenever the real one has changed. None if there is no such plain file."""
    try:
        status = index.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    copy = store / f"{status.st_dev}-{status.st_ino}-{status.st_size}-{status.st_ctime_ns}"
    try:
        # This marks it as used. Its time of writing must stay, since git trusts only entries that are older.
        copy.chmod(0o600)
    except FileNotFoundError:
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=store.parent) as aside:
            Path(shutil.copy2(index, aside)).replace(copy)
        _drop_least_used(store)
    return copy


def _drop_least_used(store: Path) -> None:
    # Another worker may be doing the same.
    with suppress(FileNotFoundError):
        for copy in sorted(store.iterdir(), key=lambda copy: copy.stat().st_ctime_ns)[:-MOST_COPIES]:
            copy.unlink()
