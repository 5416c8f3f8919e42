"""Git worktrees for forks. They live inside the parent's folder, which is as far as a model may hand one out."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kaijutsu.host.git import Git
from kaijutsu.host.workspace import Workspace
from kaijutsu.types.errors import KjError

_PLACE = Path(".kj", "worktrees")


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
    for entry in git(folder, "ls-files", "--stage", "-z")[1].split("\0"):
        if entry.startswith("160000 "):
            inner = folder / entry.partition("\t")[2]
            (require_all_trusted if (inner / ".git").exists() else require_trusted)(home, inner)


def fingerprint(diff: str) -> str:
    """The order of the files does not count, since committing a new file moves it in the diff."""
    files = sorted(re.split(r"(?m)^(?=diff --git )", diff))
    return hashlib.sha256("".join(files).encode()).hexdigest()


@dataclass(frozen=True)
class Worktree:
    # The folder of the context that it was forked from.
    home: Path
    name: str

    @classmethod
    def at(cls, cwd: str | None) -> Self:
        folder = Path(cwd or "/")
        if folder.parent.parts[-2:] != _PLACE.parts or not (folder / ".git").is_file():
            raise KjError("that context has no worktree", "make one with `kj fork --worktree`")
        require_all_trusted(folder.parents[2], folder)
        require_all_trusted(folder.parents[2], folder.parents[2])
        return cls(folder.parents[2], folder.name)

    @classmethod
    def add(cls, cwd: str | None, label: str) -> Self:
        """On a new branch from the parent's last commit."""
        if cwd is None or not Path(cwd, ".git").exists():
            raise KjError(
                "a worktree needs a context at the top of a git repository", "set one with `kj context set --cwd`"
            )
        tree = cls(Path(cwd), re.sub(r"\W+", "-", label).strip("-") or "fork")
        require_trusted(tree.home, tree.folder)
        require_all_trusted(tree.home, tree.home)
        tree.folder.parent.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(ignore := tree.folder.parent / ".gitignore"):
            ignore.write_text("*\n")
        git(tree.home, "worktree", "add", "--quiet", "-b", tree.branch, str(tree.folder), "HEAD")
        return tree

    @property
    def folder(self) -> Path:
        return self.home / _PLACE / self.name

    @property
    def branch(self) -> str:
        return f"kj/{self.name}"

    def home_has_uncommitted_work(self) -> bool:
        return bool(git(self.home, "status", "--porcelain")[1])

    def diff(self) -> str:
        """All that it has changed since it parted from its home, committed or not, and new files too."""
        base = git(self.folder, "merge-base", "HEAD", git(self.home, "rev-parse", "HEAD")[1].strip())[1].strip()
        plain = ("diff", "--no-ext-diff", "--no-textconv", "--no-color")
        new = git(self.folder, "ls-files", "-z", "--others", "--exclude-standard")[1].split("\0")[:-1]
        added = [git(self.folder, *plain, "--no-index", "--", "/dev/null", name, allowed=(0, 1))[1] for name in new]
        return "".join([git(self.folder, *plain, base)[1], *added])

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

    def remove(self) -> bool:
        """Returns whether its branch went too, which it does only if it was merged."""
        # Git ignores that place, and so would delete it without a word.
        if inner := sorted(path.parent.name for path in (self.folder / _PLACE).glob("*/.git")):
            raise KjError(f"{self.folder} holds the worktrees of {', '.join(inner)}", "merge and remove those first")
        if git(self.folder, "status", "--porcelain")[1]:
            raise KjError(
                f"{self.folder} holds uncommitted work", "land it with `kj worktree merge`, or discard it with git"
            )
        if git(self.folder, "symbolic-ref", "--quiet", "HEAD", allowed=(0, 1))[0]:
            raise KjError(f"{self.folder} is on no branch, so its commits could be lost", f"switch it to {self.branch}")
        git(self.home, "worktree", "remove", str(self.folder))
        return git(self.home, "branch", "--delete", self.branch, allowed=(0, 1))[0] == 0
