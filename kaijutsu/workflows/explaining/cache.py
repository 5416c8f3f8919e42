"""Keeps each piece of a video under the hash of its inputs, in a folder that git and checkpoints pass over."""

import asyncio
import fcntl
import hashlib
import os
import re
import shutil
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec

from kaijutsu import __version__
from kaijutsu.types.errors import KjError

# Raise this with any change to how a piece looks or sounds.
_RECIPE = 3
# The most that is kept beyond what the latest render used.
SPARE_BYTES = 256 * 2**20
_RETRY_SECONDS = 0.2
_PIECE = re.compile(r"[0-9a-f]{64}\.\w+")


def key_of(*inputs: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode([__version__, _RECIPE, *inputs])).hexdigest()


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scratch = folder / "scratch"
        self.made: set[Path] = set()
        # One for each piece that this render has used.
        self._locks: dict[Path, threading.Lock] = {}

    def piece(self, key: str, kind: str, make: Callable[[], bytes]) -> Path:
        """It appears whole or not at all. Two beats that are alike share one, which is made once."""
        path = self.folder / f"{key}.{kind}"
        with self._locks.setdefault(path, threading.Lock()):
            if path.is_file() and not path.is_symlink():
                os.utime(path)
                return path
            (aside := self.scratch / path.name).write_bytes(make())
            put_in_place(aside, path)
            self.made.add(path)
        return path

    def prune(self) -> None:
        """The least recently used go first."""
        spare = [path for path in self.folder.iterdir() if _PIECE.fullmatch(path.name) and path not in self._locks]
        kept = 0
        for status, path in sorted(((path.lstat(), path) for path in spare), key=lambda pair: -pair[0].st_mtime):
            if (kept := kept + max(status.st_size, 4096)) > SPARE_BYTES:
                path.unlink()


def put_in_place(finished: Path, path: Path) -> None:
    with finished.open("rb") as file:
        os.fsync(file.fileno())
    finished.replace(path)


def emptied(folder: Path) -> Path:
    """`rmtree` refuses a link, so this never reaches outside."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
    folder.mkdir()
    return folder


def _took(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@asynccontextmanager
async def opened(beside: Path, notify: Callable[[str], None]) -> AsyncIterator[Cache]:
    """Renders take turns at it. `beside` is a real path."""
    folder = beside / ".kj" / "explain"
    # A confined command could have left a link here, for a person's render to write and prune through.
    if folder.resolve() != folder:
        raise KjError(f"{folder} is behind a link", "make .kj and .kj/explain plain folders")
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), (folder / ".gitignore").open("x") as ignore:
        ignore.write("*\n")
    lock = os.open(folder, os.O_RDONLY)
    try:
        if not _took(lock):
            notify(f"waiting for another render in {beside}")
            # A blocking flock would not end at Ctrl+C.
            while not _took(lock):
                await asyncio.sleep(_RETRY_SECONDS)
        cache = Cache(folder)
        emptied(cache.scratch)
        try:
            yield cache
        finally:
            shutil.rmtree(cache.scratch)
    finally:
        os.close(lock)
