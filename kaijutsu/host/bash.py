"""Runs one command in real bash, in a process group of its own."""

import asyncio
import os
import signal
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress

import psutil

from kaijutsu.types.work import ProcessGroup

# The shell exists before it is told its command, so its process group can be on record first. The
# command ends with a NUL; if the worker dies before sending all of it, nothing runs.
_AWAIT_COMMAND = 'IFS= read -r -d "" KJ_COMMAND || exit 125; exec </dev/null; eval "unset KJ_COMMAND; $KJ_COMMAND"'
_DRAIN_SECONDS = 0.2


class Bash:
    def __init__(self, process: asyncio.subprocess.Process, output: int) -> None:
        self._process = process
        self._output = output
        self.group = ProcessGroup(socket.gethostname(), process.pid, psutil.Process(process.pid).create_time())

    async def run(self, command: str, write: Callable[[bytes], None], seconds: float) -> int | None:
        """The exit code, as bash would report it; or None if time ran out and the group was ended."""
        loop = asyncio.get_running_loop()
        drained = asyncio.Event()

        def read() -> None:
            if chunk := os.read(self._output, 1 << 16):
                write(chunk)
            else:
                loop.remove_reader(self._output)
                drained.set()

        loop.add_reader(self._output, read)
        assert self._process.stdin
        self._process.stdin.write(command.encode() + b"\0")
        self._process.stdin.close()
        try:
            code = await asyncio.wait_for(self._process.wait(), seconds)
        except TimeoutError:
            _kill(self._process.pid)
            code = None
        # A child left in the background may hold the pipe open for ever.
        with suppress(TimeoutError):
            await asyncio.wait_for(drained.wait(), _DRAIN_SECONDS)
        return code if code is None or code >= 0 else 128 - code


@asynccontextmanager
async def standing_by(cwd: str, environment: Mapping[str, str]) -> AsyncIterator[Bash]:
    """A shell that has run nothing yet. Leaving while it is alive ends its whole group."""
    reader, writer = os.pipe()
    try:
        try:
            process = await asyncio.create_subprocess_exec(
                *("bash", "--noprofile", "--norc", "-c", _AWAIT_COMMAND),
                cwd=cwd,
                env=environment,
                stdin=asyncio.subprocess.PIPE,
                stdout=writer,
                stderr=writer,
                start_new_session=True,
            )
        finally:
            os.close(writer)
        try:
            yield Bash(process, reader)
        finally:
            if process.returncode is None:
                _kill(process.pid)
                await process.wait()
    finally:
        asyncio.get_running_loop().remove_reader(reader)
        os.close(reader)


def end_stray(group: ProcessGroup) -> None:
    """End a group that another worker started, if it is on this machine and still the same one."""
    with suppress(psutil.Error):
        # Start times are derived from the boot time, which moves a little as the clock is adjusted.
        if group.host == socket.gethostname() and abs(psutil.Process(group.pid).create_time() - group.started) < 2:
            _kill(group.pid)


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
