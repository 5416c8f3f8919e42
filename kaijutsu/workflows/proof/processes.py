"""Processes that outlive the command that starts them, and that a later command finds again."""

import re
import secrets
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from kaijutsu.host.bash import end_stray
from kaijutsu.types.work import ProcessGroup

_PATIENCE_SECONDS = 60


def spawn(
    command: Sequence[str],
    environment: Mapping[str, str],
    log: Path,
    cwd: str = "/",
    on_exit: Callable[[int], object] = lambda _: None,
) -> ProcessGroup:
    """`on_exit` is called on another thread, if this process is still there."""
    mark = secrets.token_hex(8)
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**environment, "KJ_ACTION": mark},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    threading.Thread(target=lambda: on_exit(process.wait()), daemon=True).start()
    return ProcessGroup(socket.gethostname(), process.pid, mark)


def alive(group: ProcessGroup | None) -> psutil.Process | None:
    """Only if its number has not gone to another process."""
    with suppress(psutil.Error):
        if group and (process := psutil.Process(group.pid)).environ().get("KJ_ACTION") == group.mark:
            return process
    return None


def announced(group: ProcessGroup, log: Path, pattern: str) -> str | None:
    """What a process writes once it is ready, or None if it ends first."""

    def said() -> re.Match[str] | None:
        return re.search(pattern, log.read_text(errors="replace"), re.M)

    _until(lambda: said() or not psutil.pid_exists(group.pid))
    return found[1] if (found := said()) else None


def end_gently(group: ProcessGroup | None, how: signal.Signals) -> None:
    if group and (process := alive(group)):
        with suppress(psutil.Error):
            process.send_signal(how)
        _until(lambda: not alive(group))
        end_stray(group)


def _until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.03)
