"""Lists a whole folder as checkpoints cover it. A name is a path from the top of that folder."""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from io import BufferedReader
from pathlib import Path

from kaijutsu.checkpoints import disk
from kaijutsu.checkpoints.ignores import Ignores, repository_of, tracked_though_ignored
from kaijutsu.checkpoints.reversal import LARGEST
from kaijutsu.checkpoints.scan import MOST_FILES
from kaijutsu.types.checkpoints import ABSENT, NOT_UTF8, State
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import storable


class Coverage:
    """What git ignores in a folder, less what it tracks all the same. Good for one pass."""

    def __init__(self, top: Path) -> None:
        self._top, self._rules = top, Ignores(str(top))
        self._tracked: dict[Path, set[str]] = {}

    def ignores(self, name: str, is_folder: bool) -> bool:
        path = f"{self._top}/{name}"
        if not self._rules.ignores(path, is_folder):
            return False
        nearest = repository_of(disk.folder_of(path))
        root = nearest if nearest and nearest.is_relative_to(self._top) else self._top
        if root not in self._tracked:
            self._tracked[root] = tracked_though_ignored(str(root))
        return path not in self._tracked[root]


def is_name(name: str) -> bool:
    """Whether it stays inside its folder, and clear of git's files and the worktrees."""
    return "\0" not in name and all(part not in ("", ".", "..") and disk.is_covered(part) for part in name.split("/"))


def walk(top: Path, enters: Callable[[str], bool]) -> Iterator[tuple[str, bool]]:
    """Each name, with whether it is a folder's. `enters` is asked of a folder after that has been yielded."""
    waiting, seen = [""], 0
    while waiting:
        prefix = waiting.pop()
        with os.scandir(top / prefix) as listing:
            for entry in (entry for entry in listing if disk.is_covered(entry.name)):
                if (seen := seen + 1) > MOST_FILES:
                    raise KjError(f"{top} has over {MOST_FILES:,} files", "name the needless ones in a .gitignore")
                name, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
                yield name, is_folder
                if is_folder and enters(name):
                    waiting.append(f"{name}/")


def is_listable(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.X_OK)


def open_file(path: Path | str) -> BufferedReader:
    """It may have become a link or a pipe since it was listed."""
    return os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def state_of(path: Path) -> State:
    """Even a file that is too large to save gets a hash, by which to tell whether it has changed."""
    state = disk.present(str(path), LARGEST)[0]
    if state.is_folder and not is_listable(path):
        return State(state.mode, skipped="it cannot be read")
    if state.skipped and stat.S_ISREG(state.mode or 0) and os.access(path, os.R_OK):
        with open_file(path) as file:
            return State(state.mode, hashlib.file_digest(file, "sha256").hexdigest(), state.skipped)
    return state


def states_of(top: Path, names: Iterable[str]) -> dict[str, State]:
    """What is absent is left out."""
    found = {}
    for name in names:
        if (state := state_of(top / name)) != ABSENT:
            is_utf8 = storable(name) == name
            found[storable(name)] = state if is_utf8 else State(state.mode, state.hash, NOT_UTF8)
    return found


def listing(top: Path, known: Collection[str] = ()) -> tuple[set[str], set[str]]:
    """The covered names and the ignored. What is `known` stays covered when a .gitignore comes to name it."""
    coverage, covered, ignored = Coverage(top), set[str](), set[str]()
    for name, is_folder in walk(top, lambda name: name in covered and is_listable(top / name)):
        (ignored if name not in known and coverage.ignores(name, is_folder) else covered).add(name)
    return covered, ignored


def states(top: Path, known: Collection[str] = ()) -> dict[str, State]:
    """A known name is looked up even if it was not listed, so that one in a locked folder never passes for deleted."""
    return states_of(top, listing(top, known)[0].union(known))
