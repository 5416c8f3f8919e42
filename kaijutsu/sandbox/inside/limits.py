"""Holds all of a sandbox's processes, together, to an amount of memory and to a number."""

import os
import re
import resource
import signal
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PAGE = os.sysconf("SC_PAGE_SIZE")
_SETTING = "a person can raise {} in sandbox.toml"


class _Process(NamedTuple):
    pid: int
    name: str
    session: int
    threads: int
    resident: int


class Limits:
    def __init__(self, memory_mib: int, processes: int) -> None:
        self._memory_mib, self._processes = memory_mib, processes

    def apply(self) -> None:
        """What the kernel can do by itself, for this process and all that it starts."""
        # A backstop for a fork bomb, which outruns `enforce`. It does not bind root.
        _lower(resource.RLIMIT_NPROC, self._processes + self._processes // 4)
        if (score := Path("/proc/self/oom_score_adj")).exists():
            # If the whole machine runs out of memory, these die before Postgres does.
            with suppress(OSError):
                score.write_text("1000")
        else:
            _lower(resource.RLIMIT_DATA, self._memory_mib << 20)

    def enforce(self) -> list[str]:
        """Kills what is over a limit, and says so."""
        processes = _processes()
        if sum(process.threads for process in processes) > self._processes:
            return [self._end_most_numerous(processes)]
        if sum(process.resident for process in processes) > self._memory_mib << 20:
            shares = {process: _share_of_memory(process) for process in processes}
            if sum(shares.values()) > self._memory_mib << 20:
                largest = max(shares, key=shares.__getitem__)
                _send(largest.pid, signal.SIGKILL)
                over = f"The sandbox went over {self._memory_mib:,} MiB of memory, so {largest.name} was killed"
                return [f"{over}; {_SETTING.format('memory_mib')}"]
        return []

    def _end_most_numerous(self, processes: list[_Process]) -> str:
        sizes: Counter[int] = Counter()
        for process in processes:
            sizes[process.session] += process.threads
        [(session, size)] = sizes.most_common(1)
        # Nothing may fork meanwhile. If no one command is to blame, all go.
        _send(-1, signal.SIGSTOP)
        for process in _processes():
            if process.session == session or size < self._processes // 2:
                _send(process.pid, signal.SIGKILL)
        _send(-1, signal.SIGCONT)
        over = f"The sandbox went over {self._processes:,} processes and threads, so they were killed"
        return f"{over}; {_SETTING.format('processes')}"


def _lower(limit: int, most: int) -> None:
    with suppress(ValueError):  # It is lower already.
        resource.setrlimit(limit, (most, most))


def _send(pid: int, number: int) -> None:
    with suppress(OSError):
        os.kill(pid, number)


def _processes() -> list[_Process]:
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            name, _, rest = (folder / "stat").read_text(errors="replace").partition("(")[2].rpartition(") ")
            fields = rest.split()
            if folder.name != "1":
                found.append(_Process(int(folder.name), name, int(fields[3]), int(fields[17]), int(fields[21]) * _PAGE))
    return found


def _share_of_memory(process: _Process) -> int:
    """Pages that several share are divided among them, and those of files, which can be dropped, are left out."""
    try:
        told = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    except OSError:
        return process.resident
    return 1024 * sum(map(int, re.findall(r"Pss_(?:Anon|Shmem): +(\d+)", told)))
