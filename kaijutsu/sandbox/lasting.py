"""Starts, finds and ends a context's sandbox. All the workers of a machine share it, through its folder."""

import asyncio
import hashlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct

from kaijutsu.cluster.home import Home, last_lines, locked
from kaijutsu.host import sandbox
from kaijutsu.host.environment import library_folders
from kaijutsu.host.git import GitFailed
from kaijutsu.host.workspace import within
from kaijutsu.sandbox import git_identity, new_repositories, repositories, settings
from kaijutsu.sandbox.git_copies import GitCopies
from kaijutsu.sandbox.line import Line, Lost, door_in, python_inside
from kaijutsu.sandbox.repositories import Layout
from kaijutsu.types.errors import KjError

_START_SECONDS = 30
_EMPTIED = "Its /tmp and home are empty, and its servers are gone; the project's files are as they were"


class Wanted(Struct, frozen=True):
    """What a command needs its sandbox to show."""

    cwd: str
    # Its PATH leaves out the command's own `kj`.
    environment: Mapping[str, str]
    hidden: Sequence[str]
    folders: Mapping[str, bool]


class _Record(Struct):
    # A hash of all that its mounts were chosen by.
    key: str
    visible: list[str]
    layout: Layout
    # Of what the layout protects. One that the user replaces has lost its mount.
    inodes: dict[str, int | None]
    git_identity: list[int] | None = None


class Keeper(Struct, frozen=True):
    """Held by the worker that started a sandbox, which ends once that lets go and no command is running."""

    process: subprocess.Popen[bytes]
    tie: socket.socket

    async def hold(self) -> None:
        try:
            self.tie.setblocking(False)
            await asyncio.get_running_loop().sock_recv(self.tie, 1)
        finally:
            self.tie.close()
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(self.process.wait, 1)


class Sandbox:
    """Its methods block."""

    def __init__(self, home: Home, context: str) -> None:
        self._home, self.folder = home, home.sandboxes / context
        # Set if `enter` started it.
        self.keeper: Keeper | None = None
        self.visible: list[str] = []
        # It is there from `enter` to `leave`, and stays if the worker is killed in between.
        self._token = self.folder / f"running-{secrets.token_hex(4)}"

    def enter(self, wanted: Wanted, notes: list[str], order: Callable[[Line], None]) -> Line:
        """A line to a sandbox that shows what is wanted, in which git is up to date.

        The keeper works on what `order` asks of it while git is looked at.
        """
        with self._locked():
            # A command may have broken its copy of a repository, which must not keep the next from running.
            for remedy in (f"the sandbox was started afresh. {_EMPTIED}", "it can only read there"):
                try:
                    return self._enter(wanted, notes, order)
                except GitFailed as error:
                    notes.append(f"Git failed in the sandbox ({error}), so {remedy}")
                    self._discard()
            return self._enter(wanted, notes, order, has_copies=False)

    def leave(self, wanted: Wanted, notes: list[str]) -> None:
        """Call it after each command. It adds what its model should hear."""
        with self._locked():
            if (record := self._record()) is None:
                return
            try:
                # What a killed sandbox had not handed over is carried by the next.
                with suppress(Lost):
                    notes += self._git(record, wanted).carry()
            finally:
                notes += self._check_what_was_made(record)
                self._token.unlink(missing_ok=True)

    def tell_later(self, notes: list[str]) -> None:
        """With the next command, since this one has no result."""
        with self._locked(), (self.folder / "untold").open("a", errors="replace") as file:
            file.writelines(f"After an earlier command: {' '.join(note.splitlines())}\n" for note in notes)

    def end(self) -> None:
        with self._locked():
            self._kill()
            remove(self.folder)

    def tidy(self) -> None:
        """Free the /tmp, home and git folders of one that has ended."""
        if not any(self.folder.glob("scratch-*")):
            return
        with self._locked():
            if line := self._line():
                line.close()
                return
            self._remove_scratch()
            if (record := self._record()) and GitCopies(self.folder, record.layout.repositories).is_carried():
                remove(self.folder / "git")

    def _enter(self, wanted: Wanted, notes: list[str], order: Callable[[Line], None], has_copies: bool = True) -> Line:
        with suppress(FileNotFoundError):
            notes += (self.folder / "untold").read_text().splitlines()
            (self.folder / "untold").unlink()
        record = self._record()
        if record and any(map(os.path.lexists, _awaited(record))) and any(self.folder.glob("running-*")):
            notes += self._check_what_was_made(record)
            record = self._record()
        line = self._line()
        if record and line and self._is_outdated(record, wanted):
            notes += self._git(record, wanted).carry()
            notes.append(f"The sandbox was started afresh, since its folders or settings have changed. {_EMPTIED}")
            line.close()
            line = None
        elif record and not line:
            notes.append(f"The sandbox had been idle or was stopped, so this is a new one. {_EMPTIED}")
        if not (record and line):
            self._kill()
            record, line = self._start(wanted, has_copies), Line(self.folder)
        try:
            order(line)
            git, self.visible = self._git(record, wanted), record.visible
            notes += git.carry()
            git.refresh()
            if record.git_identity != (stamp := git_identity.stamp()):
                git.introduce(wanted.cwd)
                record.git_identity = stamp
                self._save(record)
            if _awaited(record):
                self._token.touch()
        except BaseException:
            line.close()
            raise
        return line

    def _check_what_was_made(self, record: _Record) -> list[str]:
        layout = record.layout
        notes = [new_repositories.set_aside(Path(path)) for path in layout.unmade if os.path.lexists(path)]
        # Only the user can have filled a folder that is frozen.
        if made := [path for path in layout.vacant if path not in layout.frozen and os.path.lexists(f"{path}/.git")]:
            self._kill()
            notes += filter(None, map(new_repositories.check, made))
            (self.folder / "record").unlink()
            notes.append(f"The sandbox starts afresh to take in the new repository. {_EMPTIED}")
        return notes

    def _discard(self) -> None:
        self._kill()
        if self.keeper:
            self.keeper.tie.close()
            self.keeper.process.wait()
            self.keeper = None
        remove(self.folder / "git")
        (self.folder / "record").unlink(missing_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(self.folder / "lock"):
            yield

    def _line(self) -> Line | None:
        with suppress(Lost):
            return Line(self.folder)
        return None

    def _record(self) -> _Record | None:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode((self.folder / "record").read_bytes(), type=_Record)
        return None

    def _save(self, record: _Record) -> None:
        (self.folder / "record").write_bytes(msgspec.json.encode(record))

    def _git(self, record: _Record, wanted: Wanted) -> GitCopies:
        return GitCopies(self.folder, record.layout.repositories, wanted.environment["HOME"])

    def _is_outdated(self, record: _Record, wanted: Wanted) -> bool:
        is_replaced = any(_inode(path) not in (inode, None) for path, inode in record.inodes.items())
        is_made = any(map(os.path.lexists, _awaited(record)))
        return is_replaced or is_made or record.key != self._key(wanted, record.visible)

    def _key(self, wanted: Wanted, visible: list[str]) -> str:
        # A mount stays with the folder or file that it was made on, and does not follow one that is replaced.
        paths = [wanted.cwd, *wanted.folders, *(p for p in wanted.hidden if any(within(p, v) for v in visible))]
        facts = [
            [(path, _inode(path)) for path in sorted(paths)],
            [(folder, repositories.identity(folder)) for folder in _writable(wanted)],
            [wanted.environment.get(name) for name in ("PATH", "HOME")] + library_folders(wanted.environment),
            settings.in_force(self._home),
        ]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def _start(self, wanted: Wanted, has_copies: bool) -> _Record:
        self._remove_scratch()
        for token in self.folder.glob("running-*"):
            token.unlink()
        # Bubblewrap makes its mount points in these, so they must not be ones that a command has had.
        scratch = self.folder / f"scratch-{secrets.token_hex(4)}"
        layout = repositories.survey(_writable(wanted), has_copies)
        for folder in (
            scratch / "tmp",
            scratch / "home",
            *(self.folder / "git" / r.store_name for r in layout.repositories),
        ):
            folder.mkdir(parents=True, exist_ok=True)
        view = sandbox.view_of(wanted.cwd, wanted.environment, wanted.hidden, wanted.folders)
        inodes = {path: _inode(path) for path in (*layout.frozen, *layout.pinned)}
        record = _Record(self._key(wanted, view.visible), view.visible, layout, inodes)
        limits = settings.in_force(self._home)
        mounts = layout.mounts(self.folder / "git")
        confined = sandbox.lasting_prefix(view, wanted.environment, scratch, mounts, limits.memory_mib)
        self.keeper = self._launch(confined, limits)
        self._save(record)
        return record

    def _launch(self, confined: list[str], limits: settings.Settings) -> Keeper:
        tie, its_tie = socket.socketpair()
        with its_tie, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as door, door_in(self.folder) as path:
            Path(path).unlink(missing_ok=True)
            door.bind(path)
            files = (door.fileno(), its_tie.fileno())
            keeper = python_inside("keeper", *files, limits.memory_mib, limits.processes, limits.idle_minutes * 60)
            with (self.folder / "log").open("wb") as log:
                process = subprocess.Popen(
                    [*confined, *keeper],
                    cwd="/",
                    env={},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=files,
                    start_new_session=True,
                )
        tie.settimeout(_START_SECONDS)
        with suppress(OSError):
            if tie.recv(1):
                return Keeper(process, tie)
        tie.close()
        process.kill()
        process.wait()
        raise KjError(f"the sandbox did not start: {last_lines(self.folder / 'log', 1)}", "see `kj doctor`")

    def _kill(self) -> None:
        """It returns once nothing runs there."""
        if (self.folder / "door").exists() and (line := self._line()):
            with line, suppress(ProcessLookupError):
                os.kill(line.keeper, signal.SIGKILL)
                _await_end(line.keeper)

    def _remove_scratch(self) -> None:
        for scratch in self.folder.glob("scratch-*"):
            remove(scratch)


def remove(folder: Path) -> None:
    """Package caches make their folders read-only."""
    for below, names, _ in os.walk(folder):
        for path in (Path(below, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _await_end(pid: int) -> None:
    """A first process ends only after all the others of its namespace have."""
    for _ in range(_START_SECONDS * 200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.005)


def _awaited(record: _Record) -> list[str]:
    """What git outside would obey, and was not there when the sandbox started."""
    return [*record.layout.unmade, *(f"{folder}/.git" for folder in record.layout.vacant)]


def _writable(wanted: Wanted) -> list[str]:
    mounted = sandbox.mounted_folders(wanted.cwd, wanted.environment, wanted.folders)
    return [folder for folder, is_writable in mounted.items() if is_writable]


def _inode(path: str) -> int | None:
    with suppress(OSError):
        return Path(path).stat().st_ino
    return None
