"""Finds the git repositories of a sandbox's folders, and says how each is mounted there.

Git runs what a repository's settings and hooks name, so no command writes to a real git folder. A copy is mounted in
its place, which borrows the real objects. `carrying.py` brings back what is safe.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from kaijutsu.cluster.bounded import read_file
from kaijutsu.cluster.home import expanded
from kaijutsu.host.git import Git, GitFailed
from kaijutsu.host.workspace import within
from kaijutsu.sandbox.inside.mirror import COPIED, SETTINGS
from kaijutsu.types.errors import KjError

GITLINK = "160000"
_NOT_SEARCHED = {".git", "node_modules", ".venv", "__pycache__"}
_MOST_SEARCHED = 50_000
_OBEYING = re.compile(rb"(?im)^\s*(?:hooks)?path\s*=.*")
_WATCHED = {*COPIED, *SETTINGS}


class Repository(Struct, frozen=True):
    work: str
    # Has its HEAD and its index.
    gitdir: str
    # Has its refs and objects. It differs from `gitdir` in a linked worktree.
    common: str
    # The outermost git folder, which is the one that is mounted. It differs from `common` in a submodule.
    store: str

    @property
    def name(self) -> str:
        return _name_for(f"{self.store} {self.gitdir}")

    @property
    def store_name(self) -> str:
        return _name_for(self.store)

    @property
    def lent_at(self) -> str:
        """Where a command can read the real store."""
        return f"/run/kj/git/{self.store_name}"

    @property
    def flags(self) -> tuple[str, str]:
        return f"--git-dir={self.gitdir}", f"--work-tree={self.work}"

    def in_copy(self, copies: Path, path: str) -> str:
        """`path` is in the store."""
        return f"{copies}/{self.store_name}{path.removeprefix(self.store)}"

    def run(self, *arguments: str, input: bytes = b"", allowed: tuple[int, ...] = (0,)) -> bytes:
        """In the real repository, outside the sandbox."""
        return _git(self, Path(self.common, "config").stat().st_ctime_ns).run(*arguments, input=input, allowed=allowed)[
            1
        ]


class Layout(Struct):
    repositories: list[Repository] = []
    # What git outside would obey, or where it keeps a history that has no copy.
    frozen: list[str] = []
    # Folders that cannot be renamed, so that no other repository can take a submodule's place.
    pinned: list[str] = []
    # Where there is no repository, but git outside would obey one that a command made.
    vacant: list[str] = []
    # Hooks and settings that git outside would obey if they existed.
    unmade: list[str] = []

    def mounts(self, copies: Path) -> list[tuple[str, str, str]]:
        mounts = [("--bind", path, path) for path in self.pinned] + [("--ro-bind", path, path) for path in self.frozen]
        for each in {repository.store: repository for repository in self.repositories}.values():
            mounts += [("--ro-bind", each.store, each.lent_at), ("--bind", str(copies / each.store_name), each.store)]
        return mounts


def survey(folders: Iterable[str], has_copies: bool = True) -> Layout:
    """`folders` are the writable ones. Without copies, every repository is read-only."""
    layout, tops = Layout(), sorted(folders)
    for top in tops:
        _add(layout, top, top, None)
    if not has_copies:
        layout.repositories = []
    stores = {repository.store for repository in layout.repositories}
    found = {*layout.frozen, *(entry for top in tops for entry in _git_entries(top))} - stores
    layout.frozen = sorted(path for path in found if os.path.realpath(path) == path)
    layout.pinned = sorted(set(layout.pinned))
    return layout


def is_obeyed(folder: str, path: str) -> bool:
    """Whether git would run a file of a folder's repository as a hook, or read it as settings."""
    with suppress(OSError, KjError):
        if repository := _recognise(Path(folder, ".git"), None):
            return any(within(path, obeyed) for obeyed in _obeyed(repository))
    return False


def identity(folder: str) -> list[object]:
    """It changes when the folder needs a new survey."""
    entry = Path(folder, ".git")
    seen: list[object] = []
    with suppress(OSError):
        seen.append(entry.lstat().st_ino)
        seen.append(_OBEYING.findall(read_file(entry / "config")) if (entry / "config").is_file() else None)
        seen.append(Path(folder, ".gitmodules").lstat().st_size)
        seen.append(sorted(path.name for path in (entry / "modules").iterdir()))
    return seen


def fingerprint(gitdir: str, common: str) -> str:
    """It changes with a repository's refs, index or settings. No file is opened, since a command may have made it."""
    seen: list[object] = []
    for folder in {gitdir: None, common: None}:
        paths = [f"{folder}/logs/refs/stash"]
        with suppress(OSError):
            paths += [f"{folder}/{name}" for name in sorted(_WATCHED.intersection(os.listdir(folder)))]  # noqa: PTH208
        paths += [below for below, _, _ in os.walk(f"{folder}/refs")] if not os.path.islink(f"{folder}/refs") else []  # noqa: PTH114
        for path in paths:
            with suppress(OSError):
                status = os.lstat(path)
                seen.append((path, status.st_ino, status.st_size, status.st_ctime_ns))
    return hashlib.sha256(ascii(seen).encode()).hexdigest()


def gitlinks(repository: Repository) -> list[str]:
    """The paths of its submodules, as its index has them."""
    listed = os.fsdecode(repository.run("ls-files", "--stage", "-z")).split("\0")
    return [entry.partition("\t")[2] for entry in listed if entry.startswith(GITLINK)]


def _name_for(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


@lru_cache(64)
def _git(repository: Repository, _settings_changed_at: int) -> Git:
    """Making one costs a run of git."""
    return Git(repository.work, "", leading=repository.flags)


def _add(layout: Layout, top: str, work: str, parent: Repository | None) -> None:
    entry = Path(work, ".git")
    if not os.path.lexists(entry):
        layout.vacant.append(work)
        layout.frozen += [work] if parent and Path(work).is_dir() else []
        return
    layout.frozen.append(str(entry))
    try:
        if (repository := _recognise(entry, parent)) is None:
            return
        submodules, obeyed = gitlinks(repository), _obeyed(repository)
    except (OSError, KjError):
        return
    layout.repositories.append(repository)
    for path in (path for path in obeyed if within(path, top)):
        (layout.frozen if Path(path).exists() else layout.unmade).append(path)
        layout.pinned += [folder for folder in _between(top, str(Path(path).parent)) if Path(folder).is_dir()]
    for path in (f"{work}/{name}" for name in submodules):
        if os.path.realpath(path) == path:
            layout.pinned += [folder for folder in _between(top, path) if Path(folder).is_dir()]
            _add(layout, top, path, repository)


def _recognise(entry: Path, parent: Repository | None) -> Repository | None:
    """A command may have written the entry, so a git folder elsewhere is believed only if it points back."""
    work = str(entry.parent)
    if entry.is_symlink():
        return None
    gitdir = common = entry if entry.is_dir() else _pointed_to(entry, "gitdir:")
    if (gitdir / "commondir").exists():
        common = _pointed_to(gitdir / "commondir")
        if gitdir.parent != common / "worktrees" or _pointed_to(gitdir / "gitdir") != entry:
            return None
    store = parent.store if parent and gitdir.is_relative_to(parent.store) else str(common)
    repository = Repository(work, str(gitdir), str(common), store)
    if gitdir == common != entry:
        named = os.fsdecode(repository.run("config", "--local", "core.worktree", allowed=(0, 1))).removesuffix("\n")
        if not named or os.path.realpath(gitdir / named) != work:
            return None
    is_linked = any((folder / name).is_symlink() for folder in (gitdir, common) for name in ("objects", *COPIED))
    return None if is_linked or not (gitdir / "HEAD").is_file() else repository


def _pointed_to(file: Path, prefix: str = "") -> Path:
    if not file.is_file() or file.stat().st_size > 8192:
        raise GitFailed(f"{file} names no folder")
    return Path(os.path.realpath(file.parent / os.fsdecode(file.read_bytes()).removeprefix(prefix).strip()))


def _obeyed(repository: Repository) -> list[str]:
    """Its folder of hooks and its included settings, where those lie outside its git folder. They may not exist."""
    listed = os.fsdecode(repository.run("config", "--list", "--show-origin", "-z")).split("\0")
    paths = []
    for origin, setting in zip(listed[::2], listed[1::2], strict=False):
        key, _, value = setting.partition("\n")
        if key == "core.hookspath":
            # Husky's hooks are in a folder named _, and run the scripts beside it.
            paths.append(Path(repository.work, expanded(value.rstrip("/").removesuffix("/_"))))
        elif re.fullmatch(r"include\.path|includeif\..*\.path", key):
            paths.append(Path(repository.work, origin.removeprefix("file:")).parent / expanded(value))
    paths += [
        hook
        for hook in (Path(repository.common, "hooks"), *Path(repository.common).glob("hooks/*"))
        if hook.is_symlink()
    ]
    real = set(map(os.path.realpath, paths))
    return sorted(path for path in real if not within(repository.work, path) and not within(path, repository.store))


def _between(top: str, path: str) -> list[str]:
    return [
        str(folder) for folder in (Path(path), *Path(path).parents) if within(str(folder), top) and str(folder) != top
    ]


def _git_entries(top: str) -> Iterator[str]:
    """With the bare repositories, and git folders of other names."""
    for _, (folder, folders, files) in zip(range(_MOST_SEARCHED), os.walk(top), strict=False):
        if ".git" in folders or ".git" in files:
            yield f"{folder}/.git"
        elif folder != top and "HEAD" in files and {"objects", "refs"} <= {*folders}:
            folders.clear()
            yield folder
        folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
