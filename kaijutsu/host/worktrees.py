"""Forks' own folders. They live inside the parent's folder, which is as far as a model may hand one out."""

import fcntl
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kaijutsu.host.git import Git
from kaijutsu.host.workspace import Workspace
from kaijutsu.types.errors import KjError

_PLACE = Path(".kj", "worktrees")
UNSAVED_HINT = "land it with `kj worktree apply` or `kj worktree merge`, or discard it with --force"


def git(folder: Path, *arguments: str, allowed: tuple[int, ...] = (0,), author: str = "kj") -> tuple[int, str]:
    """LFS is the one filter that a trusted repository may name."""
    code, output = Git(folder, "no work was discarded", "lfs").run(*arguments, allowed=allowed, author=author)
    return code, re.sub(r"\r\n?", "\n", output.decode(errors="replace"))


def require_trusted(home: Path, folder: Path) -> None:
    if os.path.realpath(folder) != str(folder) or Workspace(str(home), {}, []).is_in_doubtful_repository(str(folder)):
        raise KjError(
            f"{folder} is behind a link, or its git settings could start programs", "use git itself, in the shell"
        )


def require_all_trusted(home: Path, folder: Path) -> None:
    """Git also obeys the settings of each repository that is staged within one, which a model can write."""
    require_trusted(home, folder)
    for inner in (folder / name for name in _submodules(folder)):
        (require_all_trusted if (inner / ".git").exists() else require_trusted)(home, inner)


def _submodules(folder: Path) -> list[str]:
    staged = git(folder, "ls-files", "--stage", "-z")[1].split("\0")
    return [entry.partition("\t")[2] for entry in staged if entry.startswith("160000 ")]


@contextmanager
def _one_at_a_time(home: Path) -> Iterator[None]:
    """Git fails on meeting the record of a worktree that another git is still writing."""
    descriptor = os.open(home, os.O_RDONLY)
    try:
        # Some network file systems cannot lock a folder.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def fingerprint(diff: str) -> str:
    """The order of the files does not count, since committing a new file moves it in the diff."""
    files = sorted(re.split(r"(?m)^(?=diff --git )", diff))
    return hashlib.sha256("".join(files).encode()).hexdigest()


def is_top_with_commit(folder: Path) -> bool:
    if not (folder / ".git").exists():
        return False
    require_trusted(folder, folder)
    return git(folder, "rev-parse", "--quiet", "--verify", "HEAD", allowed=(0, 1))[0] == 0


@dataclass(frozen=True)
class Place:
    """A fork's own folder."""

    # The folder of the context that it was forked from.
    home: Path
    name: str

    @classmethod
    def claim(cls, home: Path, label: str) -> Self:
        """Make an empty one."""
        place = cls(home, re.sub(r"\W+", "-", label).strip("-") or "fork")
        if os.path.realpath(place.folder) != str(place.folder):
            raise KjError(f"{place.folder} is behind a link", "make .kj and .kj/worktrees plain folders")
        if not home.is_dir():
            raise KjError(f"the folder {home} is gone", "set another with `kj context set --cwd`")
        try:
            place.folder.mkdir(parents=True)
        except FileExistsError as error:
            raise KjError(f"{error.filename} already exists", "choose another --name, or remove that") from None
        except OSError:
            place._tidy()
            raise
        place.manifest.unlink(missing_ok=True)
        place._hide_from_git()
        return place

    @property
    def folder(self) -> Path:
        return self.home / _PLACE / self.name

    @property
    def manifest(self) -> Path:
        return self.folder.with_name(f"{self.name}.json")

    def require_no_forks_inside(self) -> None:
        """Git ignores their place, and so would delete it without a word."""
        if inner := sorted(path.name for path in (self.folder / _PLACE).glob("*") if path.is_dir()):
            raise KjError(f"{self.folder} holds the worktrees of {', '.join(inner)}", "merge and remove those first")

    def delete(self) -> None:
        """With all that it holds."""
        if self.folder.exists():
            _unlock(self.folder)
            shutil.rmtree(self.folder)
        self.manifest.unlink(missing_ok=True)
        self._tidy()

    def _hide_from_git(self) -> None:
        with suppress(FileExistsError), (self.folder.parent / ".gitignore").open("x") as ignore:
            ignore.write("*\n")

    def _tidy(self) -> None:
        """The last fork takes their place with it."""
        place = self.folder.parent
        with suppress(OSError):
            if all(path.name == ".gitignore" for path in place.iterdir()):
                (place / ".gitignore").unlink(missing_ok=True)
                place.rmdir()
                place.parent.rmdir()
        # Another may have come meanwhile.
        with suppress(OSError):
            self._hide_from_git()


def _unlock(top: Path) -> None:
    """Nothing can be deleted from a folder that is read-only."""
    top.chmod(0o700)
    for folder, inner, _ in os.walk(top):
        for path in (Path(folder, name) for name in inner):
            if not path.is_symlink() and not os.access(path, os.R_OK | os.W_OK | os.X_OK):
                path.chmod(0o700)


def place_at(cwd: str | None) -> Place:
    """A worktree, or else a plain copy."""
    folder = Path(cwd or "/")
    if folder.parent.parts[-2:] != _PLACE.parts or not folder.is_dir() or (folder / ".git").is_file():
        return Worktree.at(cwd)
    if folder.resolve() != folder:
        raise KjError(f"{folder} is behind a link", "make .kj and .kj/worktrees plain folders")
    return Place(folder.parents[2], folder.name)


@dataclass(frozen=True)
class Worktree(Place):
    @classmethod
    def at(cls, cwd: str | None) -> Self:
        folder = Path(cwd or "/")
        if folder.parent.parts[-2:] != _PLACE.parts or not (folder / ".git").is_file():
            raise KjError("that context has no worktree", "make one with `kj fork --files` or `kj fork --worktree`")
        require_all_trusted(folder.parents[2], folder)
        require_all_trusted(folder.parents[2], folder.parents[2])
        return cls(folder.parents[2], folder.name)

    @classmethod
    def add(cls, cwd: str | None, label: str, is_empty: bool = False) -> Self:
        """On a new branch from the parent's last commit."""
        if cwd is None or not is_top_with_commit(Path(cwd)):
            raise KjError(
                "a worktree needs a context at the top of a git repository that has a commit",
                "set one with `kj context set --cwd`, or use --files, which works in any folder",
            )
        require_all_trusted(Path(cwd), Path(cwd))
        tree = cls.claim(Path(cwd), label)
        with _one_at_a_time(tree.home), ExitStack() as undo:
            undo.callback(Place.delete, tree)
            require_trusted(tree.home, tree.folder)
            git(tree.home, "branch", "--no-track", tree.branch, "HEAD")
            undo.callback(git, tree.home, "branch", "--delete", "--force", tree.branch)
            git(tree.home, "worktree", "add", "--quiet", *["--no-checkout"] * is_empty, str(tree.folder), tree.branch)
            undo.pop_all()
        return tree

    @property
    def branch(self) -> str:
        return f"kj/{self.name}"

    def home_has_uncommitted_work(self) -> bool:
        return bool(git(self.home, "status", "--porcelain")[1])

    def unfilled_submodules(self) -> list[str]:
        return [name for name in _submodules(self.folder) if not (self.folder / name / ".git").exists()]

    def reset_index(self) -> None:
        """Make it that of the last commit, so that whatever differs from that shows as uncommitted."""
        git(self.folder, "reset", "--quiet", "--no-recurse-submodules")

    def is_clean(self) -> bool:
        return not git(self.folder, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")[1]

    def base(self) -> str:
        """The commit at which it parted from its home."""
        return git(self.folder, "merge-base", "HEAD", git(self.home, "rev-parse", "HEAD")[1].strip())[1].strip()

    def diff(self) -> str:
        """All that it has changed since it parted from its home, committed or not, and new files too."""
        plain = ("diff", "--no-ext-diff", "--no-textconv", "--no-color")
        new = git(self.folder, "ls-files", "-z", "--others", "--exclude-standard")[1].split("\0")[:-1]
        added = [git(self.folder, *plain, "--no-index", "--", "/dev/null", name, allowed=(0, 1))[1] for name in new]
        return "".join([git(self.folder, *plain, self.base())[1], *added])

    def merge(self, author: str, message: str) -> list[str]:
        """Commit its work and merge that home. Returns the files in conflict, in which case the home is untouched."""
        if unresolved := git(self.folder, "diff", "--name-only", "--diff-filter=U", "-z")[1].split("\0")[:-1]:
            return unresolved
        if git(self.folder, "status", "--porcelain")[1]:
            git(self.folder, "add", "--all")
            require_all_trusted(self.home, self.folder)
            git(self.folder, "commit", "--quiet", "--message", message, author=author)
        tip = git(self.folder, "rev-parse", "HEAD")[1].strip()
        # Tried in memory first, since aborting a merge can lose uncommitted changes.
        code, tried = git(
            self.home, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "HEAD", tip, allowed=(0, 1)
        )
        if code:
            return [name for name in tried.split("\0")[1:] if name]
        try:
            merging = ("merge", "--quiet", "--no-overwrite-ignore", "--message", f"Merge {self.branch}", tip)
            git(self.home, *merging, author=author)
        except KjError as error:
            raise KjError(error.message, f"nothing was merged; the work is committed on {self.branch}") from error
        return []

    def remove(self, is_saved: bool = False) -> bool:
        """Returns whether its branch went too, which it does only if it was merged.

        `is_saved` says that its uncommitted work is safe elsewhere.
        """
        self.require_no_forks_inside()
        if not (is_saved or self.is_clean()):
            raise KjError(f"{self.folder} holds uncommitted work", UNSAVED_HINT)
        if self.is_detached():
            raise KjError(f"{self.folder} is on no branch, so its commits could be lost", f"switch it to {self.branch}")
        self.delete()
        return git(self.home, "show-ref", "--quiet", "--verify", f"refs/heads/{self.branch}", allowed=(0, 1))[0] == 1

    def is_detached(self) -> bool:
        return git(self.folder, "symbolic-ref", "--quiet", "HEAD", allowed=(0, 1))[0] == 1

    def attach(self) -> str:
        """Put its commits on a branch of their own, and return the name of that."""
        branch = f"{self.branch}-{git(self.folder, 'rev-parse', '--short', 'HEAD')[1].strip()}"
        git(self.folder, "branch", "--no-track", branch, "HEAD")
        git(self.folder, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
        return branch

    def delete(self) -> None:
        """With all that it holds, and its branch if that has no commit of its own."""
        _unlock(self.folder)
        # Unforced, git refuses any worktree that has a submodule.
        git(self.home, "worktree", "remove", "--force", str(self.folder))
        super().delete()
        git(self.home, "branch", "--delete", self.branch, allowed=(0, 1))
