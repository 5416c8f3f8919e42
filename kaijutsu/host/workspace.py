"""Answers the gate's questions about the files around a context's folder."""

import fnmatch
import glob
import itertools
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from kaijutsu.cluster.bounded import read_file

_MOST_MATCHES = 2000
_MOST_ENTRIES = 20_000
_STARTS_PROGRAMS = re.compile(
    rb"(?i)\[\s*(include|filter(?! \"lfs\"\])|gpg)|(?<![\w/-])(fsmonitor|external|textconv|command)\s*="
)
_ODD_NAME = re.compile(r"^[-@]|[\s'\"\\]")


def within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def is_fit(folder: str, environment: Mapping[str, str]) -> bool:
    """A folder that holds the user's home holds their keys, and one behind a link could be any other."""
    real = os.path.realpath(folder)
    return real == os.path.normpath(folder) and not within(os.path.realpath(environment.get("HOME") or "/"), real)


class Workspace:
    def __init__(
        self, folder: str, environment: Mapping[str, str], private: Sequence[str], others: Iterable[str] = ()
    ) -> None:
        """The real paths in `private` count as outside even where the folder holds them."""
        # One plan asks about the same few paths many times, and each answer costs a system call for every part.
        self._real: Callable[[str], str] = cache(os.path.realpath)
        self.root = self._real(folder)
        self._private = private
        self._path = environment.get("PATH", os.defpath).split(os.pathsep)
        self._folders = [os.path.normpath(path) for path in (folder, *others) if is_fit(path, environment)]

    def is_inside(self, path: str) -> bool:
        if "\0" in path or len(path) > 4096:
            return False
        real = self._real(path.removesuffix("/.") or "/")
        # /proc/self is this process here, and another when the command runs.
        return self._holds(real) and not within(path, "/proc") and not any(within(real, p) for p in self._private)

    def is_in_root(self, path: str) -> bool:
        real = self.real(path)
        return within(real, self.root) and not within(path, "/proc") and not any(within(real, p) for p in self._private)

    def real(self, path: str) -> str:
        """No file has a name that is too long or holds a NUL, so such a path leads through no link."""
        return os.path.normpath(path) if "\0" in path or len(path) > 4096 else self._real(path)

    def _holds(self, path: str) -> bool:
        return any(within(path, folder) for folder in self._folders)

    def is_folder(self, path: str) -> bool:
        return "\0" not in path and os.access(f"{path}/.", os.X_OK)

    def enter(self, path: str) -> str | None:
        logical = os.path.normpath(path)
        is_sure = len(path) <= 4096 and (path == logical or os.path.realpath(path) == os.path.realpath(logical))
        return logical if is_sure and (self.is_folder(path) or not self.is_folder(logical)) else None

    def matches(self, folder: str, pattern: str) -> list[str] | None:
        parts = pattern.split("/")
        fixed = list(itertools.takewhile(lambda part: not glob.has_magic(part), parts))
        # Before 5.2, bash lets ".*" match "..".
        climbs = any(part.startswith(".") and fnmatch.fnmatchcase("..", part) for part in parts[len(fixed) :])
        if climbs or len(parts) - len(fixed) > 5 or not self.is_inside(str(Path(folder, "/".join([*fixed, "."])))):
            return None
        found = list(itertools.islice(glob.iglob(pattern, root_dir=folder), _MOST_MATCHES + 1))  # noqa: PTH207
        return found if len(found) <= _MOST_MATCHES and all(name.isprintable() for name in found) else None

    def is_plain(self, path: str) -> bool:
        waiting, seen = [path] if self.is_folder(path) else [], 0
        if any(_ODD_NAME.search(part) for part in os.path.relpath(path, self.root).split("/")):
            return False
        try:
            while waiting:
                with os.scandir(waiting.pop()) as entries:
                    for entry in entries:
                        seen += 1
                        if seen > _MOST_ENTRIES or _ODD_NAME.search(entry.name):
                            return False
                        if entry.is_symlink() and (entry.is_dir() or not self.is_inside(entry.path)):
                            return False
                        if entry.is_dir(follow_symlinks=False):
                            waiting.append(entry.path)
        except OSError:
            return False
        return not any(within(private, os.path.realpath(path)) for private in self._private)

    def is_in_doubtful_repository(self, path: str) -> bool:
        real = Path(self._real(path.removesuffix("/.") or "/"))
        try:
            return any(self._is_doubtful(folder) for folder in (real, *real.parents) if self._holds(str(folder)))
        except OSError:
            return True

    def _is_doubtful(self, folder: Path) -> bool:
        """A bare repository, or one whose settings name a program or are kept among the workspace's own files."""
        store = folder / ".git"
        if store.is_file():
            store = folder / read_file(store).decode(errors="replace").removeprefix("gitdir:").strip()
        if (store / "commondir").is_file():
            store /= read_file(store / "commondir").decode(errors="replace").strip()
        real = os.path.realpath(store)
        if (folder / "HEAD").is_file() or (self._holds(real) and ".git" not in Path(real).parts):
            return True
        return any(
            file.is_file() and _STARTS_PROGRAMS.search(read_file(file))
            for file in (store / "config", store / "config.worktree")
        )

    def holds_own_files(self, folder: str) -> bool:
        if not (self._holds(os.path.normpath(folder)) or self._holds(self.real(folder))):
            return False
        try:
            with os.scandir(folder) as entries:
                return any(entries)
        except OSError as error:
            return isinstance(error, PermissionError)

    def shadows(self, program: str) -> bool:
        return any(
            not folder.startswith("/") or (self._holds(folder) and os.path.lexists(f"{folder}/{program}"))
            for folder in self._path
        )
