"""A sandbox's first process. It starts commands and makes sockets there, for whichever worker calls.

As process 1 it cannot be signalled from inside, and all else in the sandbox ends with it. `line.py` is the other end.
"""

import ctypes
import fcntl
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from kaijutsu.sandbox.inside.limits import Limits

LONGEST_MESSAGE = 1 << 18
_PR_SET_DUMPABLE = 4
_POLICING_SECONDS = 0.1


class _Caller:
    def __init__(self, line: socket.socket) -> None:
        self.line = line
        self.child: int | None = None
        self.desk: str | None = None

    def answer(self, message: dict[str, Any], made: socket.socket | None = None) -> None:
        with suppress(OSError):
            socket.send_fds(self.line, [json.dumps(message).encode()], [made.fileno()] if made else [])


class _Keeper:
    def __init__(self, door: socket.socket, tie: socket.socket, limits: Limits, idle_seconds: float) -> None:
        self._door, self._limits, self._idle_seconds = door, limits, idle_seconds
        # It closes when the worker that started this sandbox ends.
        self._tie: socket.socket | None = tie
        self._callers: dict[int, _Caller] = {}
        self._used = self._policed = time.monotonic()
        self._has_children = False
        self._notes: list[str] = []

    def serve(self) -> None:
        woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while self._callers or (self._tie and time.monotonic() < self._used + self._idle_seconds):
            heard = [woken, self._door.fileno(), *self._callers, *([self._tie.fileno()] if self._tie else [])]
            pause = _POLICING_SECONDS if self._has_children else min(60, self._idle_seconds)
            for ready in select.select(heard, [], [], pause)[0]:
                if ready == woken:
                    os.read(woken, 4096)
                elif ready == self._door.fileno():
                    line = self._door.accept()[0]
                    self._callers[line.fileno()] = _Caller(line)
                elif ready in self._callers:
                    self._hear(self._callers[ready])
                else:
                    self._tie = None
            if self._has_children and time.monotonic() > self._policed + _POLICING_SECONDS:
                self._notes = list(dict.fromkeys(self._notes + self._limits.enforce()))[-5:]
                self._policed = time.monotonic()
            self._reap()

    def _hear(self, caller: _Caller) -> None:
        try:
            raw, files, *_ = socket.recv_fds(caller.line, LONGEST_MESSAGE, 3)
        except OSError:
            raw, files = b"", []
        try:
            if raw:
                self._do(caller, json.loads(raw), files)
            else:
                self._hang_up(caller)
        except OSError as error:
            caller.answer({"errno": error.errno or 0, "error": error.strerror})
        finally:
            for file in files:
                os.close(file)

    def _do(self, caller: _Caller, request: dict[str, Any], files: list[int]) -> None:
        if request["do"] == "spawn":
            caller.child, self._has_children = _spawn(request, files), True
            caller.answer({})
            return
        with socket.socket(request["family"]) as made:
            if request["do"] == "listen":
                made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                # Commands that run at once each forward a port of the machine, for as long as they last.
                made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, request["port"] != 0)
                made.bind(("127.0.0.1", request["port"]))
                made.listen(1024)
            elif request["do"] == "desk":
                caller.desk = request["folder"]
                _furnish(request["folder"], request["program"])
                made.bind(f"{request['folder']}/socket")
                made.listen()
            caller.answer({}, made)

    def _hang_up(self, caller: _Caller) -> None:
        del self._callers[caller.line.fileno()]
        caller.line.close()
        if caller.child:
            with suppress(OSError):
                os.killpg(caller.child, signal.SIGKILL)
        if caller.desk:
            shutil.rmtree(caller.desk, ignore_errors=True)
            self._used = time.monotonic()

    def _reap(self) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                for caller in self._callers.values():
                    if caller.child == ended[0]:
                        caller.child = None
                        notes, self._notes = (self._notes, []) if caller.desk else ([], self._notes)
                        caller.answer({"code": os.waitstatus_to_exitcode(ended[1]), "notes": notes})
        except ChildProcessError:
            self._has_children = False


def _furnish(folder: str, program: str) -> None:
    """The command's own `kj`. Its folder is at the same path as outside, which is on its PATH."""
    # If a command has closed /tmp, no other could start to open it again.
    if not os.access(tmp := Path(folder).parent, os.W_OK | os.X_OK):
        tmp.chmod(0o700)
    if os.path.lexists(folder):
        shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    (kj := Path(folder, "kj")).write_text(program)
    kj.chmod(0o700)


def _spawn(request: dict[str, Any], files: list[int]) -> int:
    """Not with posix_spawn, which cannot begin a session in the portable builds of Python."""
    stdin, stdout, stderr = files
    try:
        process = subprocess.Popen(
            request["argv"],
            cwd=request["cwd"],
            env=request["environment"],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}: {error.filename}") from error
    # The keeper reaps its children itself, and `subprocess` leaves alone one that seems to have ended.
    child, process.returncode = process.pid, 0
    # The worker has this file open too, and reads its owner back as a number in its own namespace.
    fcntl.fcntl(files[0], fcntl.F_SETOWN, child)
    return child


def main(door_fd: str, tie_fd: str, memory_mib: str, processes: str, idle_seconds: str) -> None:
    door, tie = socket.socket(fileno=int(door_fd)), socket.socket(fileno=int(tie_fd))
    for end in (door, tie):
        end.set_inheritable(False)
    limits = Limits(int(memory_mib), int(processes))
    limits.apply()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # So that no command can trace it, or take its sockets.
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    door.listen(128)
    tie.sendall(b".")
    _Keeper(door, tie, limits, float(idle_seconds)).serve()
