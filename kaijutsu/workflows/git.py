"""Reads a project's repository without running any program that the project names."""

import os
import shutil
import tempfile
from pathlib import Path

from msgspec import Struct

from kaijutsu.host.git import Git, GitFailed
from kaijutsu.types.errors import KjError, UsageError

_HINT = "check that `git status` works here"
_DIFF = (
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames", "--unified=3"),
    *("--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", "--ignore-submodules=dirty"),
)


class Changes(Struct, frozen=True):
    diff: bytes
    base: str
    # None for the working tree.
    head: str | None


class Repository:
    def __init__(self, folder: str) -> None:
        try:
            top = Git(folder, _HINT).run("rev-parse", "--show-toplevel")[1]
        except GitFailed as error:
            if "not a git repository" in error.message:
                hint = "run this in one, or give a diff to `kj review patch -`"
                raise KjError(f"{folder} is not in a git repository", hint) from None
            raise
        self._folder = os.fsdecode(top).removesuffix("\n")
        self._runner = Git(self._folder, _HINT)

    def _git(self, *arguments: str, input: bytes = b"", index: Path | None = None) -> bytes:
        return self._runner.run(*arguments, input=input, index=index)[1]

    def commit(self, name: str = "HEAD") -> str | None:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").decode().strip()
        except KjError:
            return None

    def _require_commit(self, name: str) -> str:
        if found := self.commit(name or "HEAD"):
            return found
        raise UsageError(f'"{name or "HEAD"}" is not a commit here', "give a range such as main...HEAD or HEAD~3..")

    def _merge_base(self, one: str, other: str) -> str:
        try:
            return self._git("merge-base", one, other).decode().strip()
        except KjError:
            hint = "in a shallow clone, run `git fetch --unshallow`; or compare them directly, with two dots"
            raise KjError("those commits have no ancestor in common", hint) from None

    def is_dirty(self) -> bool:
        return bool(self._git("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"))

    def changes(self, span: str | None) -> Changes:
        """As `git diff` reads a range. Against the working tree, new files count too."""
        if span and ".." in span:
            start, dots, end = span.partition("..." if "..." in span else "..")
            base, head = self._require_commit(start), self._require_commit(end)
            base = self._merge_base(base, head) if dots == "..." else base
            return Changes(self._git(*_DIFF, base, head, "--"), base, head)
        since = self._require_commit(span) if span else self.commit()
        base = since or self._git("hash-object", "-t", "tree", "--stdin").decode().strip()
        with tempfile.TemporaryDirectory() as scratch:
            index = Path(scratch, "index")
            own = Path(self._folder, os.fsdecode(self._git("rev-parse", "--git-path", "index")).removesuffix("\n"))
            if own.exists():
                shutil.copy2(own, index)
            others = self._git("ls-files", "-z", "--others", "--exclude-standard").split(b"\0")
            # As `git add -N` would, which matches every name against every other. One that ends in a slash is another
            # repository.
            entry = b"100644 %s\t" % self._git("hash-object", "--stdin").strip()
            new = b"".join(entry + name + b"\0" for name in others if name and not name.endswith(b"/"))
            self._git("update-index", "-z", "--index-info", input=new, index=index)
            return Changes(self._git(*_DIFF, base, "--", index=index), base, None)


def standing(folder: str) -> tuple[str | None, bool | None]:
    """A folder's commit and whether it has uncommitted changes. Neither is known outside a repository."""
    try:
        repository = Repository(folder)
        return repository.commit(), repository.is_dirty()
    except KjError:
        return None, None
