"""Keeps a sandbox's copies of its repositories, and the real ones, in step around each command."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from kaijutsu.host.environment import system_program
from kaijutsu.host.git import GitFailed
from kaijutsu.sandbox import git_identity, large_files
from kaijutsu.sandbox.carrying import Carrier, State
from kaijutsu.sandbox.git_state import read_refs
from kaijutsu.sandbox.inside.mirror import UNDER_WAY
from kaijutsu.sandbox.line import Line, python_inside
from kaijutsu.sandbox.repositories import Repository, fingerprint

_SECONDS = 120
_LARGEST_OUTPUT = 512 * 1024 * 1024
_MOST_TOLD = 5
_PRINT_FILES = 'for file; do [ -f "$file" ] && printf + && tr -d "\\0" < "$file"; printf "\\0"; done'
_SETTINGS = "config"


class _Marks(Struct):
    """Where things stood when a copy was last made or carried over."""

    real: str = ""
    copy: str = ""
    own: set[str] = set()


class GitCopies:
    """Its methods block. Hold the sandbox's lock."""

    def __init__(self, folder: Path, repositories: Sequence[Repository], home: str = "/") -> None:
        self._folder, self._repositories = folder, repositories
        self._environment = {"PATH": os.defpath, "HOME": home, "LC_ALL": "C", "GIT_CONFIG_GLOBAL": os.devnull}

    def carry(self) -> list[str]:
        """Returns a sentence on each thing that was not carried over."""
        notes = []
        # Submodules first, so that no commit names one of theirs that is not there yet.
        for repository in reversed(self._repositories):
            marks = self._marks(repository)
            # Taken first, so that what a background job does meanwhile is left for the next time.
            if marks.copy and marks.copy != (seen := self._copy_fingerprint(repository)):
                notes += self._carry(repository, marks)
                marks.copy = seen
                self._save(repository, "marks", marks)
        return notes

    def refresh(self) -> None:
        """Call it after `carry`. It overwrites the copies, but for one that has changed again since."""
        for store in dict.fromkeys(repository.store for repository in self._repositories):
            sharing = [repository for repository in self._repositories if repository.store == store]
            reals = [fingerprint(repository.gitdir, repository.common) for repository in sharing]
            if reals == [self._marks(each).real for each in sharing] or any(map(self._has_changed, sharing)):
                continue
            # Until this is done, what differs in the copies is not a command's work.
            for repository in sharing:
                self._save(repository, "marks", _Marks(own=self._marks(repository).own))
            writable = [os.path.relpath(repository.gitdir, store) for repository in sharing]
            self._run(python_inside("mirror", sharing[0].lent_at, store, *writable))
            for repository, real in zip(sharing, reals, strict=True):
                self._save(repository, "state", self._read(repository))
                marks = _Marks(real, self._copy_fingerprint(repository), self._marks(repository).own)
                self._save(repository, "marks", marks)

    def is_carried(self) -> bool:
        return not any(map(self._has_changed, self._repositories))

    def introduce(self, cwd: str) -> None:
        """Give git in the sandbox the user's name, and those of their settings that hold no secret."""
        for name, content in git_identity.files(cwd).items():
            self._run(["/bin/sh", "-c", 'mkdir -p ~/.config/git && cat > ~/"$0"', name], input=content)

    def _has_changed(self, repository: Repository) -> bool:
        return self._marks(repository).copy not in ("", self._copy_fingerprint(repository))

    def _carry(self, repository: Repository, marks: _Marks) -> list[str]:
        old = msgspec.msgpack.decode(self._file(repository, "state").read_bytes(), type=State)
        was_untouched = marks.real == fingerprint(repository.gitdir, repository.common)
        try:
            new = self._read(repository)
            carrier = Carrier(repository, partial(self._git, repository), old, new, marks.own)
            large_files.carry(Path(repository.in_copy(self._copies, repository.common)), Path(repository.common))
            carrier.carry()
        except (GitFailed, OSError) as error:
            marks.real = ""
            return [_undone(repository, [f"nothing that git did was kept, since {error}"])]
        self._save(repository, "state", new)
        notes = []
        if carrier.refusals:
            marks.real = ""
            notes.append(_undone(repository, carrier.refusals))
        elif was_untouched:
            # Making the copy again is needless then, and could overwrite what a job is just committing.
            marks.real = _fingerprint_if_same(repository, new)
        if old.files[_SETTINGS] != new.files[_SETTINGS]:
            notes.append("The change to git's settings holds only in the sandbox")
        return notes

    def _read(self, repository: Repository) -> State:
        git = partial(self._git, repository)
        paths = [*(f"{repository.gitdir}/{name}" for name in UNDER_WAY), f"{repository.common}/{_SETTINGS}"]
        printed = self._run(["/bin/sh", "-c", _PRINT_FILES, "sh", *paths]).split(b"\0")
        files = {name: text[1:] if text else None for name, text in zip((*UNDER_WAY, _SETTINGS), printed, strict=False)}
        return State(read_refs(git), git("ls-files", "--stage", "-z"), files)

    def _git(
        self, repository: Repository, *arguments: str, input: bytes = b"", allowed: tuple[int, ...] = (0,)
    ) -> bytes:
        program = [system_program("git") or "git", "-C", repository.work, "-c", "core.fsmonitor=false"]
        return self._run([*program, *repository.flags, *arguments], input, allowed)

    def _run(self, argv: list[str], input: bytes = b"", allowed: tuple[int, ...] = (0,)) -> bytes:
        def scratch() -> IO[bytes]:
            return tempfile.TemporaryFile(dir=self._folder)

        with Line(self._folder) as line, scratch() as given, scratch() as output, scratch() as errors:
            given.write(input)
            given.seek(0)
            line.spawn(argv, "/", self._environment, [file.fileno() for file in (given, output, errors)])
            if (code := line.finish(_SECONDS)) is None:
                raise GitFailed(f"git took over {_SECONDS} seconds")
            if code not in allowed:
                errors.seek(max(0, errors.tell() - 300))
                raise GitFailed(errors.read(300).decode(errors="replace").strip().rpartition("\n")[2] or "git failed")
            output.seek(0)
            if len(printed := output.read(_LARGEST_OUTPUT + 1)) > _LARGEST_OUTPUT:
                raise GitFailed(f"there is over {_LARGEST_OUTPUT >> 20} MiB to carry over")
            return printed

    @property
    def _copies(self) -> Path:
        return self._folder / "git"

    def _copy_fingerprint(self, repository: Repository) -> str:
        return fingerprint(*(repository.in_copy(self._copies, path) for path in (repository.gitdir, repository.common)))

    def _file(self, repository: Repository, kind: str) -> Path:
        return self._copies / f"{repository.name}.{kind}"

    def _marks(self, repository: Repository) -> _Marks:
        file = self._file(repository, "marks")
        return msgspec.msgpack.decode(file.read_bytes(), type=_Marks) if file.exists() else _Marks()

    def _save(self, repository: Repository, kind: str, record: Struct) -> None:
        aside = self._file(repository, "new")
        aside.write_bytes(msgspec.msgpack.encode(record))
        aside.replace(self._file(repository, kind))


def _fingerprint_if_same(repository: Repository, copy: State) -> str:
    seen = fingerprint(repository.gitdir, repository.common)
    with suppress(GitFailed):
        if read_refs(repository.run) == copy.refs and repository.run("ls-files", "--stage", "-z") == copy.index:
            return seen
    return ""


def _undone(repository: Repository, refusals: list[str]) -> str:
    more = f"; and {len(refusals) - _MOST_TOLD} more" * (len(refusals) > _MOST_TOLD)
    return (
        f"In {repository.work}, {'; '.join(refusals[:_MOST_TOLD])}{more}. The files are as the command left them. "
        "Add a new commit instead, or use outside_sandbox"
    )
