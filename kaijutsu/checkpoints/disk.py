"""Reads what a path holds now. No link is followed."""

import errno
import hashlib
import os
import re
import stat

from kaijutsu.types.checkpoints import ABSENT, State

LINK_MODE = stat.S_IFLNK | 0o777
_TOO_LARGE = "it is over"
_ASIDE = re.compile(r"\.kj-[0-9a-f]{16}")


def is_covered(name: str) -> bool:
    """Git's own files are not, nor are the worktrees, nor a file that is being written under a temporary name."""
    return name[0] != "." or not (name.lower() in (".git", ".kj") or _ASIDE.fullmatch(name))


def is_too_large(state: State) -> bool:
    return (state.skipped or "").startswith(_TOO_LARGE)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError as error:
        # The last is for a path behind a link that leads to itself.
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise


def read(path: str, status: os.stat_result, largest: int) -> tuple[State, bytes | None]:
    """Its state, and the bytes that the state's hash is of."""
    mode = status.st_mode
    try:
        if stat.S_ISDIR(mode):
            return State(mode), None
        if stat.S_ISLNK(mode):
            mode, raw = LINK_MODE, os.readlink(os.fsencode(path))  # noqa: PTH115, since a Path would tidy the target
        elif not stat.S_ISREG(mode):
            return State(mode, skipped="it is not a regular file"), None
        elif status.st_size > largest:
            return State(mode, skipped=f"{_TOO_LARGE} {largest >> 20} MiB"), None
        else:
            # It may have become a link or a pipe since its status was taken.
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                raw = file.read(status.st_size) or b""
    except FileNotFoundError:
        return ABSENT, None
    except OSError as error:
        return State(mode, skipped=f"it cannot be read ({error.strerror})"), None
    return State(mode, hashlib.sha256(raw).hexdigest()), raw


def present(path: str, largest: int) -> tuple[State, bytes | None]:
    """As `read`, for any path. What lies behind a link to a folder is some other path, so this one is absent."""
    folder = folder_of(path)
    try:
        status = status_of(path) if os.path.realpath(folder) == folder else None
    except OSError as error:
        return State(skipped=f"it cannot be read ({error.strerror})"), None
    return read(path, status, largest) if status else (ABSENT, None)
