"""A worker's end of one connection to a sandbox's keeper. Whatever it started there is ended when it closes."""

import asyncio
import fcntl
import json
import os
import select
import socket
import struct
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import kaijutsu
from kaijutsu.sandbox.inside.keeper import LONGEST_MESSAGE
from kaijutsu.types.errors import KjError

_PATIENCE_SECONDS = 20
_KILLED: dict[str, Any] = {"code": -9, "notes": ["The sandbox was killed, and the command with it"]}
_CREDENTIALS = struct.Struct("iII")


class Lost(KjError):
    def __init__(self) -> None:
        super().__init__("the sandbox was killed, or does not answer", "the next command starts a new one")


def python_inside(module: str, *arguments: object) -> list[str]:
    """Runs a module of `inside`, with nothing imported from the project or its environment."""
    path = ascii(str(Path(kaijutsu.__file__).parent.parent))
    code = f"import sys; sys.path.append({path}); from {__package__}.inside.{module} import main; main(*sys.argv[1:])"
    return [sys.executable, "-ISB", "-c", code, *map(str, arguments)]


@contextmanager
def door_in(folder: Path) -> Iterator[str]:
    """The keeper's socket, by a path that is short enough whatever the folder's is."""
    opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{opened}/door"
    finally:
        os.close(opened)


class Line:
    """Its methods block, but for `wait`."""

    def __init__(self, folder: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._socket.settimeout(_PATIENCE_SECONDS)
        try:
            with door_in(folder) as door:
                self._socket.connect(door)
        except OSError as error:
            self.close()
            raise Lost from error
        peer = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        self.keeper: int = _CREDENTIALS.unpack(peer)[0]
        # Of the process that `spawn` started, or 0 if that had ended at once.
        self.pid = 0
        self.returncode: int | None = None
        self.notes: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def listen(self, port: int) -> socket.socket:
        """On the sandbox's loopback."""
        return self._made({"do": "listen", "family": socket.AF_INET, "port": port})

    def new_socket(self, family: socket.AddressFamily) -> socket.socket:
        """It connects within the sandbox."""
        return self._made({"do": "socket", "family": family})

    def order_sockets(self, folder: str, program: str) -> None:
        """Ask for a command's listeners: its proxy's, and one beside a `kj` in a folder. `take` gives each in turn."""
        self._send({"do": "listen", "family": socket.AF_INET, "port": 0})
        self._send({"do": "desk", "family": socket.AF_UNIX, "folder": folder, "program": program})

    def take(self) -> socket.socket:
        made = socket.socket(fileno=self._receive()[1][0])
        made.setblocking(False)
        return made

    def spawn(self, argv: Sequence[str], cwd: str, environment: Mapping[str, str], files: Sequence[int]) -> None:
        self._send({"do": "spawn", "argv": argv, "cwd": cwd, "environment": dict(environment)}, files)
        self._receive()
        self.pid = fcntl.fcntl(files[0], fcntl.F_GETOWN)

    def finish(self, seconds: float) -> int | None:
        """The exit code, or None if time ran out."""
        watched = select.poll()
        watched.register(self._socket, select.POLLIN)
        return int(self._receive()[0]["code"]) if watched.poll(seconds * 1000) else None

    async def wait(self) -> int:
        if self.returncode is None:
            self._socket.setblocking(False)
            try:
                raw = await asyncio.get_running_loop().sock_recv(self._socket, LONGEST_MESSAGE)
            except OSError:
                raw = b""
            ended = json.loads(raw) if raw else _KILLED
            self.returncode, self.notes = int(ended["code"]), ended["notes"]
        return self.returncode

    def _made(self, request: dict[str, Any]) -> socket.socket:
        self._send(request)
        return self.take()

    def _send(self, request: dict[str, Any], files: Sequence[int] = ()) -> None:
        try:
            socket.send_fds(self._socket, [json.dumps(request).encode()], files)
        except (ConnectionError, TimeoutError) as error:
            raise Lost from error

    def _receive(self) -> tuple[dict[str, Any], list[int]]:
        """With any files."""
        try:
            raw, extras, *_ = self._socket.recvmsg(LONGEST_MESSAGE, 256, socket.MSG_CMSG_CLOEXEC)
        except OSError as error:
            raise Lost from error
        if not raw:
            raise Lost
        if "errno" in (message := json.loads(raw)):
            raise OSError(message["errno"], message["error"])
        return message, [file for _, _, data in extras for (file,) in struct.iter_unpack("i", data)]
