"""One look at a folder: compares it with its index in the cache, and brings the index up to date."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Collection
from itertools import islice
from typing import NamedTuple

from kaijutsu.checkpoints import disk
from kaijutsu.checkpoints.cache import Cache, Entry, Root
from kaijutsu.checkpoints.ignores import Ignores, tracked_though_ignored
from kaijutsu.checkpoints.watcher import Touched
from kaijutsu.types.checkpoints import ABSENT, IGNORED, MOVED, NOT_UTF8, Change, State

MOST_FILES = 200_000
MOST_NEW_FILES = 10_000
MOST_NEW_BYTES = 256 * 1024 * 1024
# A file that changed this lately could change again within the same tick of its file system's clock.
_RACY_NANOSECONDS = 2 * 10**9
# Files are dated by a coarse clock, which lags ours by up to this much.
_TICK_NANOSECONDS = 10**7
_READ_AGAIN = 0
_UNLISTED = State(skipped="its folder was not fully covered")
_GITS_OWN = "it is git's own"


class Limits(NamedTuple):
    largest_file: int
    cache_bytes: int
    # Real paths that are never read.
    private: Collection[str]


class Scan:
    def __init__(self, cache: Cache, root: str, limits: Limits, entering: Callable[[str], None]) -> None:
        """`entering` is called with each folder before it is listed."""
        self.changes: list[Change] = []
        # By cause, the folders of which some part is no longer covered.
        self.gaps: dict[str, list[str]] = {}
        self._cache, self._root, self._limits, self._entering = cache, root, limits, entering
        self._began = time.time_ns()
        self._ignores = Ignores(root)
        self._waiting: deque[str] = deque()
        # The changed files that were last written before the last look, whatever names they had then.
        self._old: set[str] = set()
        known = cache.root(root)
        self.is_first = known is None
        self._last_look, self._size, self._is_root_whole = known or Root(self._began, 0, False)
        self._tracked = tracked_though_ignored(root) if self.is_first else set()
        self._room = min(MOST_FILES - self._size, MOST_FILES if self.is_first else MOST_NEW_FILES)
        self._bytes_left = limits.cache_bytes - cache.size if self.is_first else MOST_NEW_BYTES

    def run(self, touched: Touched | None) -> None:
        """With no word of what was touched, it walks everything."""
        if touched is None or self.is_first:
            self._waiting.append(self._root)
        else:
            # A folder comes before those in it, so one that has gone or become a link is never looked into.
            for folder, names in sorted(touched.items()):
                self._visit_names(folder, names)
        while self._waiting:
            self._visit_folder(self._waiting.popleft())
        self._cache.set_root(self._root, Root(self._began, self._size, self._is_root_whole))
        self._mark_moved()

    def _mark_moved(self) -> None:
        """After `mv .env env.bak`, taking env.bak for new would delete it at an undo that cannot bring back .env."""
        if all(change.before.skipped in (None, _GITS_OWN) for change in self.changes if change.after == ABSENT):
            return
        saved = {change.before.hash for change in self.changes}
        for n, change in enumerate(self.changes):
            if change.before == ABSENT and change.path in self._old and change.after.hash not in saved:
                self.changes[n] = Change(change.path, State(skipped=MOVED), change.after)

    def _own_entry(self, folder: str) -> Entry | None:
        if folder == self._root:
            return Entry(State(stat.S_IFDIR), _READ_AGAIN, self._is_root_whole)
        above, name = os.path.split(folder)
        return self._cache.entries(above, [name]).get(name)

    def _visit_names(self, folder: str, names: set[str]) -> None:
        own = self._own_entry(folder)
        if own is None or not own.state.is_folder or os.path.realpath(folder) != folder:
            return
        if ".gitignore" in names or len(names) > self._room:
            self._waiting.append(folder)
            return
        known = self._cache.entries(folder, map(_storable, names))
        try:
            for name in names:
                self._visit(folder, name, known.get(_storable(name)), own.is_whole)
        except PermissionError:
            self._waiting.append(folder)

    def _visit_folder(self, folder: str) -> None:
        own = self._own_entry(folder)
        if own is None or not own.state.is_folder:
            return
        self._entering(folder)
        known, gap = self._cache.entries(folder), None
        try:
            names = _names_in(folder, most := len(known) + max(0, self._room))
            if len(names) > most:
                names, gap = [], "there are too many files"
            for name in names:
                self._visit(folder, name, known.pop(_storable(name), None), own.is_whole)
            for name, entry in known.items():
                self._visit(folder, name, entry, own.is_whole)
        except PermissionError:
            gap = "it cannot be read"
        if gap and (own.is_whole or self.is_first):
            self.gaps.setdefault(gap, []).append(folder)
        if folder == self._root:
            self._is_root_whole = gap is None
        elif own.is_whole != (gap is None):
            self._cache.set_entry(*os.path.split(folder), own._replace(is_whole=gap is None))

    def _visit(self, folder: str, name: str, old: Entry | None, is_folder_whole: bool) -> None:
        path = f"{folder}/{name}"
        if not _is_followed(name) or path in self._limits.private:
            return
        status = disk.status_of(path)
        if status is None:
            if old:
                self._drop(folder, {_storable(name): old})
            return
        is_folder = stat.S_ISDIR(status.st_mode)
        signature = _signature(status)
        is_untouched = old is not None and old.signature == signature
        if old and is_untouched and not self._may_be_covered_now(old.state, status):
            if old.state.is_folder:
                self._waiting.append(path)
            return

        state, name = self._read(path, status, old), _storable(name)
        if old and old.state.is_folder and not state.is_folder:
            self._drop(path, self._cache.entries(path))
        if old:
            before, is_whole = old.state, old.is_whole and not old.state.skipped
        else:
            before, is_whole = ABSENT if is_folder_whole else _UNLISTED, is_folder_whole
            # It had no entry only because nobody had looked.
            is_older = status.st_ctime_ns < self._last_look - _TICK_NANOSECONDS
            is_untouched = not is_folder_whole and (is_folder or is_older)
            self._size, self._room = self._size + 1, self._room - 1
        if not (is_untouched or self.is_first) and (before != state or state.skipped):
            self.changes.append(Change(f"{folder}/{name}", before, state))
            if state.hash and status.st_mtime_ns < self._last_look - _RACY_NANOSECONDS:
                self._old.add(path)
        if state.hash and status.st_ctime_ns > self._began - _RACY_NANOSECONDS:
            signature = _READ_AGAIN
        if (entry := Entry(state, signature, is_whole or not is_folder)) != old:
            self._cache.set_entry(folder, name, entry)
        if state.is_folder:
            self._waiting.append(path)

    def _may_be_covered_now(self, old: State, status: os.stat_result) -> bool:
        """Though it has not changed, a .gitignore or the limit on size may have."""
        if old.skipped is None:
            return False
        return old.skipped == IGNORED or (disk.is_too_large(old) and status.st_size <= self._limits.largest_file)

    def _read(self, path: str, status: os.stat_result, old: Entry | None) -> State:
        if path != _storable(path):
            return State(status.st_mode, skipped=NOT_UTF8)
        if path.endswith("/.git"):
            return State(status.st_mode, skipped=_GITS_OWN)
        # What is covered stays so when a .gitignore comes to name it.
        is_covered = (old is not None and old.state.skipped != IGNORED) or path in self._tracked
        if not is_covered and self._ignores.ignores(path, stat.S_ISDIR(status.st_mode)):
            return State(status.st_mode, skipped=IGNORED)
        if stat.S_ISREG(status.st_mode) and self._bytes_left < status.st_size <= self._limits.largest_file:
            reason = "the cache of files is full" if self.is_first else "too much changed at once"
            return State(status.st_mode, skipped=reason)
        state, raw = disk.read(path, status, self._limits.largest_file)
        if state.hash and raw is not None and not self._cache.has_content(state.hash):
            self._cache.add_content(state.hash, raw)
            self._bytes_left -= len(raw)
        return state

    def _drop(self, top: str, entries: dict[str, Entry]) -> None:
        """Some entries of a folder, and all that lay under them."""
        waiting = [(top, entries)]
        while waiting:
            folder, entries = waiting.pop()
            for name, old in entries.items():
                self._cache.drop_entry(folder, name)
                self._size -= 1
                self.changes.append(Change(path := f"{folder}/{name}", old.state, ABSENT))
                if old.state.is_folder:
                    waiting.append((path, self._cache.entries(path)))


def _is_followed(name: str) -> bool:
    """A .git is never read, but it is told when one comes or goes."""
    return name == ".git" or disk.is_covered(name)


def _names_in(folder: str, most: int) -> list[str]:
    """It stops at one too many."""
    try:
        with os.scandir(folder) as listing:
            return list(islice((entry.name for entry in listing if _is_followed(entry.name)), most + 1))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _signature(status: os.stat_result) -> int:
    """With the change time, which `touch -r` cannot set. A folder's times change with its names, which have entries."""
    if stat.S_ISDIR(status.st_mode):
        return hash((status.st_mode, status.st_ino))
    return hash((status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _storable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
