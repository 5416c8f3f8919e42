"""The one way that kj runs git. It runs outside any sandbox, in a repository that a model may have written to."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from kaijutsu.host.environment import command_environment, system_program
from kaijutsu.types.errors import KjError

_NO_PROGRAMS = {"core.hooksPath": os.devnull, "core.fsmonitor": "false", "commit.gpgSign": "false"}
# A partial clone would fetch what it lacks, with whatever program its settings name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_FILTER = {"clean": "", "smudge": "", "process": "", "required": "false"}


class GitFailed(KjError):
    pass


class GitTimedOut(GitFailed):
    pass


class Git:
    """Runs no hook, monitor or signer, fetches nothing, and takes a file's name literally.

    `filters` says which of the filters in the repository's own settings may run. The user's global ones always do.
    Whoever stores files needs some, or a commit would hold what git-crypt encrypts or LFS keeps out.
    """

    def __init__(
        self,
        folder: Path | str,
        hint: str,
        filters: Literal["none", "lfs", "all"] = "none",
        leading: Sequence[str] = (),
        seconds: float | None = None,
    ) -> None:
        """`leading` are flags of git's own, such as --git-dir. `seconds` is the most that each command may take."""
        self._folder, self._hint, self._leading, self._seconds = folder, hint, leading, seconds
        # A split index would leave files in the repository even when the index is a scratch copy.
        self._settings = _NO_PROGRAMS | {"core.splitIndex": "false"}
        if filters != "all":
            for driver in self._own_filters() - ({"filter.lfs"} if filters == "lfs" else set()):
                self._settings |= {f"{driver}.{key}": value for key, value in _NO_FILTER.items()}

    def _own_filters(self) -> set[str]:
        listed = os.fsdecode(self.run("config", "--list", "--name-only", "--show-scope", "-z")[1]).split("\0")
        return {
            key.rpartition(".")[0]
            for scope, key in zip(listed[::2], listed[1::2], strict=False)
            if scope in ("local", "worktree") and key.startswith("filter.")
        }

    def run(
        self,
        *arguments: str,
        allowed: tuple[int, ...] = (0,),
        author: str = "kj",
        input: bytes = b"",
        index: Path | None = None,
        takes_patterns: bool = False,
    ) -> tuple[int, bytes]:
        """Its exit code, which is one of those allowed, and its output."""
        if not (program := system_program("git")):
            raise KjError("that needs git, which is not installed", "install git 2.38 or newer")
        environment = command_environment(os.environ) | _OFFLINE | _as_variables(self._settings)
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": author, f"GIT_{role}_EMAIL": ""}
        if index:
            environment["GIT_INDEX_FILE"] = str(index)
        # An index that is named is kj's own, so nobody else waits for its lock.
        options = ["--no-optional-locks"] * (index is None) + ["--literal-pathspecs"] * (not takes_patterns)
        command = [program, *options, "-C", str(self._folder), *self._leading, *arguments]
        try:
            done = subprocess.run(command, env=environment, input=input, capture_output=True, timeout=self._seconds)
        except subprocess.TimeoutExpired as error:
            raise GitTimedOut(f"git {arguments[0]} took over {self._seconds} seconds", self._hint) from error
        if done.returncode not in allowed:
            problem = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitFailed(f"git {arguments[0]} failed: {problem}", self._hint)
        return done.returncode, done.stdout


def _as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Unlike `-c`, these can name a filter with "=" in its name."""
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for n, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
    return variables
