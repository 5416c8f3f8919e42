"""Reads and replaces whole files, never leaving one half written."""

import hashlib
import os
import secrets
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kaijutsu.types.errors import KjError

LARGEST = 32 * 1024 * 1024


class NotLoaded(KjError):
    """It exists, but is not something to hold in memory."""


def digest(raw: bytes | None) -> str | None:
    return None if raw is None else hashlib.sha256(raw).hexdigest()


def load(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise NotLoaded(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}", "list it with glob or ls")
    if status.st_size > LARGEST:
        raise NotLoaded(f"{path} is {status.st_size} bytes, too large to load", "look at parts with head, tail or grep")
    return path.read_bytes()


def replace(path: Path, expected: bytes | None, raw: bytes, mode: int = 0o666) -> None:
    """Put new bytes in the place of the expected ones, with the same mode and owner. `mode` is for a new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    old = None if expected is None else path.stat()
    if old and not old.st_mode & 0o222:
        raise KjError(f"{path} is read-only", "change its mode first, if it is meant to be edited")
    aside = path.with_name(f".kj-{secrets.token_hex(8)}")
    try:
        # A private file's new content is never readable by others, even for a moment.
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else mode), "wb") as file:  # noqa: PTH123
            file.write(raw)
            file.flush()
            if old:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            os.fsync(file.fileno())
        if aside.read_bytes() != raw:
            raise KjError(f"what was written for {path} did not read back the same", "check the disk")
        if load(path) != expected:
            raise KjError(f"{path} changed while it was being written", "read it again")
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def replace_all(changes: Mapping[Path, tuple[bytes | None, bytes | None]], new_modes: Mapping[Path, int] = {}) -> None:
    """Take each file from its first content to its second, where None is no file. If one fails, the rest go back."""
    done: list[Path] = []
    modes = {path: path.stat().st_mode for path, (old, new) in changes.items() if old is not None and new is None}
    try:
        for path, (old, new) in changes.items():
            _swap(path, old, new, new_modes.get(path, 0o666))
            done.append(path)
            if path in new_modes:
                path.chmod(new_modes[path])
    except (OSError, KjError) as error:
        for path in list(done):
            with suppress(OSError, KjError):
                _swap(path, changes[path][1], changes[path][0])
                if path in modes:
                    path.chmod(stat.S_IMODE(modes[path]))
                done.remove(path)
        if done:
            raise KjError(
                f"{error}; these were changed, and could not be put back: {', '.join(map(str, done))}",
                "mend the cause, and run it again to finish",
            ) from error
        raise


def _swap(path: Path, old: bytes | None, new: bytes | None, mode: int = 0o666) -> None:
    if new is None:
        path.unlink(missing_ok=True)
    elif new != old:
        replace(path, old, new, mode)
