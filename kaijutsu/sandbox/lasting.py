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
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct

from kaijutsu.cluster.home import Home, last_lines, locked
from kaijutsu.host import sandbox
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

    def enter(self, wanted: Wanted, notes: list[str]) -> Line:
        """A line to a sandbox that shows what is wanted, in which git is up to date."""
        with self._locked():
            record, line = self._record(), self._line()
            if record and line and self._is_outdated(record, wanted):
                notes += self._git(record, wanted).carry()
                notes.append(f"The sandbox was started afresh, since its folders or settings have changed. {_EMPTIED}")
                line.close()
                line = None
            elif record and not line:
                notes.append(f"The sandbox had been idle or was stopped, so this is a new one. {_EMPTIED}")
            if not (record and line):
                self._kill()
                record, line = self._start(wanted), Line(self.folder)
            git, self.visible = self._git(record, wanted), record.visible
            if record.git_identity != (stamp := git_identity.stamp()):
                git.introduce(wanted.cwd)
                record.git_identity = stamp
                self._save(record)
            notes += git.carry()
            git.refresh()
            return line

    def leave(self, wanted: Wanted) -> list[str]:
        """Call it after each command. Returns what its model should hear."""
        with self._locked():
            if (record := self._record()) is None:
                return []
            notes = []
            # What a killed sandbox had not handed over is carried by the next.
            with suppress(Lost):
                notes = self._git(record, wanted).carry()
            notes += [new_repositories.set_aside(Path(path)) for path in record.layout.unmade if os.path.lexists(path)]
            if made := [folder for folder in record.layout.vacant if os.path.lexists(f"{folder}/.git")]:
                self._kill()
                (self.folder / "record").unlink()
                notes += filter(None, map(new_repositories.check, made))
                notes.append(f"The sandbox starts afresh to take in the new repository. {_EMPTIED}")
            return notes

    def end(self) -> None:
        with self._locked():
            self._kill()
            remove(self.folder)

    def tidy(self) -> None:
        """Free the /tmp and home of one that has ended."""
        if not any(self.folder.glob("scratch-*")):
            return
        with self._locked():
            if line := self._line():
                line.close()
            else:
                self._remove_scratch()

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
        return GitCopies(self.folder, record.layout.repositories, wanted.environment)

    def _is_outdated(self, record: _Record, wanted: Wanted) -> bool:
        awaited = [*record.layout.unmade, *(f"{folder}/.git" for folder in record.layout.vacant)]
        is_replaced = any(_inode(path) not in (inode, None) for path, inode in record.inodes.items())
        return is_replaced or any(map(os.path.lexists, awaited)) or record.key != self._key(wanted, record.visible)

    def _key(self, wanted: Wanted, visible: list[str]) -> str:
        # A mount stays with the folder or file that it was made on, and does not follow one that is replaced.
        paths = [wanted.cwd, *wanted.folders, *(p for p in wanted.hidden if any(within(p, v) for v in visible))]
        facts = [
            [(path, _inode(path)) for path in sorted(paths)],
            [(folder, repositories.identity(folder)) for folder in _writable(wanted)],
            [wanted.environment.get(name) for name in ("PATH", "HOME")],
            settings.in_force(self._home),
        ]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def _start(self, wanted: Wanted) -> _Record:
        self._remove_scratch()
        # Bubblewrap makes its mount points in these, so they must not be ones that a command has had.
        scratch = self.folder / f"scratch-{secrets.token_hex(4)}"
        layout = repositories.survey(_writable(wanted))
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


def _writable(wanted: Wanted) -> list[str]:
    mounted = sandbox.mounted_folders(wanted.cwd, wanted.environment, wanted.folders)
    return [folder for folder, is_writable in mounted.items() if is_writable]


def _inode(path: str) -> int | None:
    with suppress(OSError):
        return Path(path).stat().st_ino
    return None
