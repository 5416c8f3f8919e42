"""Follows one folder, and sorts the changes that it sees into batches: a running call's, or nobody's."""

import sqlite3
import threading
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from kaijutsu.checkpoints.cache import WAIT_SECONDS, Batch, Cache
from kaijutsu.checkpoints.scan import Limits, Scan
from kaijutsu.checkpoints.watcher import Watcher
from kaijutsu.types.checkpoints import IGNORED, Change, Circumstances
from kaijutsu.types.errors import KjError

_NO_CIRCUMSTANCES = Circumstances()


class NotTracked(KjError):
    """The folder could not be looked at. The message says why, as a clause."""


class Backlog(NamedTuple):
    """What the kernel has yet to hear of."""

    found: list[tuple[Batch, list[Change]]]
    # The calls that have a batch.
    asks: list[str]


class Tracker:
    """Its methods block, and take turns."""

    def __init__(self, root: str, file: Path, limits: Limits, is_watched: bool = True) -> None:
        self.root, self.limits = root, limits
        self._file = file
        self._lock = threading.Lock()
        self._cache: Cache | None = None
        self._watcher = Watcher(is_watched)
        # The folder's inode while the watcher has seen all that happened in it, and otherwise None.
        self._watched: int | None = None
        self._largest_file = limits.largest_file
        self._has_looked = self._is_closed = False
        self._gaps: list[str] = []
        self._reported: deque[str] = deque()

    @property
    def is_watching(self) -> bool:
        return self._watcher.is_watching

    def close(self) -> None:
        """A look that is under way gives up."""
        self._is_closed = True
        with self._lock:
            self._watcher.close()
            if self._cache:
                self._cache.close()

    def look(
        self,
        circumstances: Circumstances = _NO_CIRCUMSTANCES,
        *,
        opening: str | None = None,
        walks: bool = False,
        fence: int = 0,
    ) -> Backlog:
        """From then on, changes also go to the call that is `opening`, under the lease with that `fence`."""
        with self._transaction() as cache:
            self._scan(cache, circumstances, walks)
            if opening:
                cache.open_batch(self.root, opening, fence)
            return self._backlog(cache)

    def close_call(self, ask: str) -> tuple[list[Change], list[str]]:
        """What changed while a call ran, and a sentence on each part of the folder that has ceased to be covered."""
        with self._transaction() as cache:
            batch = next((batch for batch in cache.batches(self.root) if batch.key == ask), None)
            if batch is None:
                raise NotTracked("this host has no copy of the files from before the call")
            if batch.stage == "open":
                self._scan(cache, _NO_CIRCUMSTANCES, walks=False)
                cache.close_batch(batch.id)
            gaps, self._gaps = self._gaps, []
            return cache.changes(batch.id), gaps

    def disown(self, asks: list[str]) -> Backlog:
        """Make nobody's the changes of calls that will never report them."""
        with self._transaction() as cache:
            for ask in asks:
                cache.disown_batch(self.root, ask)
            return self._backlog(cache)

    def forget(self, key: str) -> None:
        with self._transaction() as cache:
            cache.drop_batch(self.root, key)

    def forget_later(self, key: str) -> None:
        """This one does not block. If no later comes, the batch is sent again, and the kernel knows it by its key."""
        self._reported.append(key)

    def take_contents(self, hashes: list[str], most: int, most_bytes: int) -> list[bytes]:
        """Takes hashes off the list, up to either limit."""
        taken: list[bytes] = []
        with self._transaction() as cache:
            while hashes and len(taken) < most and most_bytes > 0:
                if (data := cache.content(hashes.pop())) is not None:
                    taken.append(data)
                    most_bytes -= len(data)
        return taken

    @contextmanager
    def _transaction(self) -> Iterator[Cache]:
        if not self._lock.acquire(timeout=WAIT_SECONDS):
            raise NotTracked(f"a look at the folder has taken over {WAIT_SECONDS} seconds")
        try:
            self._require_open()
            if self._cache is None or not self._file.exists():
                self._cache = Cache(self._file)
            with self._cache.transaction():
                while self._reported:
                    self._cache.drop_batch(self.root, self._reported.popleft())
                yield self._cache
        except (OSError, sqlite3.Error, KjError) as error:
            self._watched = None
            cause = (
                f"{self._file}, which is safe to delete, says: {error}" if isinstance(error, sqlite3.Error) else error
            )
            raise NotTracked(str(cause)) from error
        finally:
            self._lock.release()

    def _require_open(self) -> None:
        if self._is_closed:
            raise NotTracked("its worker is stopping")

    def _enter(self, folder: str) -> None:
        self._require_open()
        self._watcher.watch(folder)

    def _scan(self, cache: Cache, circumstances: Circumstances, walks: bool) -> None:
        calls = [batch.id for batch in cache.batches(self.root) if batch.stage == "open"]
        inode = Path(self.root).stat().st_ino if Path(self.root).is_dir() else None
        # Unless a call removed it, it is more likely unmounted than emptied.
        if inode is None and not calls:
            raise NotTracked("the folder is gone")
        touched, is_watched = self._watcher.take(), inode is not None and inode == self._watched
        # A file that was too large must be saved before it next changes.
        walks = walks or self.limits.largest_file > self._largest_file
        self._watched, self._largest_file = None, self.limits.largest_file
        scan = Scan(cache, self.root, self.limits, self._enter)
        scan.run(touched if is_watched and not walks else None)
        for call in calls:
            cache.add_changes(call, scan.changes)
        found = [] if calls else [change for change in scan.changes if not _is_noise(change)]
        # The kernel may be a new one, which must learn since when the folder is known.
        if found or scan.is_first or not self._has_looked:
            when = Circumstances(True, circumstances.before_turn) if scan.is_first else circumstances
            cache.add_changes(cache.add_batch(self.root, str(uuid.uuid4()), "found", when), found)
        self._gaps += [_tell_gap(cause, folders) for cause, folders in scan.gaps.items()]
        self._watched, self._has_looked = inode, True

    def _backlog(self, cache: Cache) -> Backlog:
        batches = cache.batches(self.root)
        found = [(batch, cache.changes(batch.id)) for batch in batches if batch.stage == "found"]
        return Backlog(found, [batch.key for batch in batches if batch.stage != "found"])


def _is_noise(change: Change) -> bool:
    """Such as an ignored log that grows."""
    return change.before.skipped == change.after.skipped == IGNORED


def _tell_gap(cause: str, folders: list[str]) -> str:
    more = f" and {len(folders) - 1:,} more folders" if len(folders) > 1 else ""
    return f"Checkpoints do not cover all of {folders[0]}{more}, since {cause}."
