"""Runs one command in real bash, in a session of its own, so that all it starts can be ended together."""

import asyncio
import os
import secrets
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Protocol

import psutil

from kaijutsu.host.environment import LIBRARIES, system_program, without_libraries
from kaijutsu.types.work import ProcessGroup

# The shell exists before it is told its command, so its process group can be on record first. The
# command ends with a NUL; if the worker dies before sending all of it, nothing runs.
# Its input is a socket, on which it says as it exits which folder it is in.
_AWAIT_COMMAND = (
    'IFS= read -r -d "" KJ_COMMAND || exit 125; exec 97>&0 </dev/null; '
    "trap '{ pwd -P >&97; } 2>/dev/null' EXIT; "
    'eval "unset KJ_COMMAND; $KJ_COMMAND"'
)
_DRAIN_SECONDS = 0.2
_MARK = "KJ_ACTION"


class Process(Protocol):
    """The leader of a session."""

    @property
    def pid(self) -> int: ...

    @property
    def returncode(self) -> int | None: ...

    async def wait(self) -> int: ...


# Takes the program's words, its folder, its environment, and its three standard files.
Spawn = Callable[[Sequence[str], str, Mapping[str, str], Sequence[int]], Awaitable[Process]]


class Bash:
    def __init__(self, process: Process, line: socket.socket, output: int, mark: str) -> None:
        self.last_folder: str | None = None
        self._line = line
        self.group = ProcessGroup(socket.gethostname(), process.pid, mark)
        self._process = process
        self._output = output
        self._write: Callable[[bytes], None] | None = None
        self._drained = asyncio.Event()
        asyncio.get_running_loop().add_reader(output, self._read)

    def _read(self) -> None:
        """Reads on after the call has ended, or a child left in the background would die at its next write."""
        if not (chunk := os.read(self._output, 1 << 16)):
            asyncio.get_running_loop().remove_reader(self._output)
            os.close(self._output)
            self._drained.set()
        elif self._write:
            self._write(chunk)

    async def run(self, command: str, write: Callable[[bytes], None], seconds: float) -> int | None:
        """The exit code, as bash would report it; or None if time ran out and the group was ended."""
        self._write = write
        with suppress(ConnectionError):
            await asyncio.get_running_loop().sock_sendall(self._line, command.encode() + b"\0")
        try:
            code = await asyncio.wait_for(self._process.wait(), seconds)
        except TimeoutError:
            _kill(self._process.pid)
            code = None
        # A child left in the background may hold the pipe open for ever.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._drained.wait(), _DRAIN_SECONDS)
        self._write = None
        with suppress(OSError):
            self.last_folder = os.fsdecode(self._line.recv(8192)).removesuffix("\n") or None
        return code if code is None or code >= 0 else 128 - code


StandingBy = AbstractAsyncContextManager[Bash]


async def _spawn_here(argv: Sequence[str], cwd: str, environment: Mapping[str, str], files: Sequence[int]) -> Process:
    stdin, stdout, stderr = files
    return await asyncio.create_subprocess_exec(
        *argv, cwd=cwd, env=environment, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )


@asynccontextmanager
async def standing_by(
    cwd: str, environment: Mapping[str, str], prefix: Sequence[str] = (), spawn: Spawn = _spawn_here
) -> AsyncIterator[Bash]:
    """A shell that has run nothing yet. Leaving while it is alive ends its whole group."""
    mark = secrets.token_hex(8)
    if prefix and LIBRARIES in environment:
        # What confines the shell is not confined itself, so it must not load what a model may have written.
        prefix = (*prefix, "/usr/bin/env", f"{LIBRARIES}={environment[LIBRARIES]}")
        environment = without_libraries(environment)
    reader, writer = os.pipe()
    line, its_end = socket.socketpair()
    line.setblocking(False)
    try:
        argv = (*prefix, system_program("bash") or "bash", "--noprofile", "--norc", "-c", _AWAIT_COMMAND)
        process = await spawn(argv, cwd, {**environment, _MARK: mark}, (its_end.fileno(), writer, writer))
    except BaseException:
        os.close(reader)
        line.close()
        raise
    finally:
        its_end.close()
        os.close(writer)
    try:
        yield Bash(process, line, reader, mark)
    finally:
        line.close()
        if process.returncode is None:
            _kill(process.pid)
            await process.wait()


def end_stray(group: ProcessGroup) -> None:
    """End what another worker started, if it is on this machine and its number has not been reused."""
    if group.host == socket.gethostname() and any(_mark_of(pid) == group.mark for pid in members(group.pid)):
        _kill(group.pid)


def _mark_of(pid: int) -> str | None:
    with suppress(psutil.Error):
        return psutil.Process(pid).environ().get(_MARK)
    return None


def members(session: int) -> set[int]:
    """With those below its leader that have begun sessions of their own."""
    found = set()
    with suppress(psutil.Error):
        found = {child.pid for child in psutil.Process(session).children(recursive=True)} if session else set()
    for pid in psutil.pids():
        with suppress(OSError):
            if pid and os.getsid(pid) == session:
                found.add(pid)
    return found


def _kill(session: int) -> None:
    """The whole session, since programs such as `timeout` move to a process group of their own.

    A process that outlived its child or its pipe, however briefly, would report that and go on to its next command.
    So all are stopped before any is killed. Children die first, because a parent's death wakes its stopped groups.
    """
    stopped: list[int] = []
    while running := members(session).difference(stopped):
        for pid in sorted(running, key=_depth):
            _signal(pid, signal.SIGSTOP)
            stopped.append(pid)
    for pid in reversed(stopped):
        _signal(pid, signal.SIGKILL)


def _depth(pid: int) -> int:
    with suppress(psutil.Error):
        return len(psutil.Process(pid).parents())
    return 0


def _signal(pid: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)
