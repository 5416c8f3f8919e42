"""Reads a project's repository without running any program that the project names."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from msgspec import Struct

from kaijutsu.host.environment import command_environment, system_program
from kaijutsu.types.errors import KjError, UsageError

_SETTINGS = {"core.hooksPath": os.devnull, "core.fsmonitor": "false", "core.splitIndex": "false"}
# A partial clone would fetch what it lacks, with whatever program its settings name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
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
        self._folder = folder
        self._settings = dict(_SETTINGS)
        self._folder = os.fsdecode(self._git("rev-parse", "--show-toplevel")).removesuffix("\n")
        # Comparing with the working tree runs clean filters. The user's own, such as LFS, stay.
        listed = os.fsdecode(self._git("config", "--list", "--name-only", "--show-scope", "-z")).split("\0")
        for scope, key in zip(listed[::2], listed[1::2], strict=False):
            if scope in ("local", "worktree") and key.startswith("filter."):
                driver = key.rpartition(".")[0]
                self._settings |= {f"{driver}.clean": "", f"{driver}.process": "", f"{driver}.required": "false"}

    def _git(self, *arguments: str, input: bytes = b"", index: Path | None = None) -> bytes:
        environment = command_environment(os.environ) | _OFFLINE | {"GIT_CONFIG_COUNT": str(len(self._settings))}
        for n, (key, value) in enumerate(self._settings.items()):
            environment |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        if index:
            environment["GIT_INDEX_FILE"] = str(index)
        if not (git := system_program("git")):
            raise KjError("git is not installed", "install git 2.38 or newer")
        command = [git, "--literal-pathspecs", "-C", self._folder, *arguments]
        done = subprocess.run(command, env=environment, input=input, capture_output=True)
        if done.returncode:
            problem = done.stderr.decode(errors="replace").strip()
            if "not a git repository" in problem:
                hint = "run this in one, or give a diff to `kj review patch -`"
                raise KjError(f"{self._folder} is not in a git repository", hint)
            raise KjError(f"git {arguments[0]} failed: {problem}", "check that `git status` works here")
        return done.stdout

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
