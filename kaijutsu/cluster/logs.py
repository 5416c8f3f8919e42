"""Keeps the logs in a home to a size, and free of a secret that has leaked."""

import mmap
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from kaijutsu.cluster.home import Home, locked

LARGEST = 32 * 1024 * 1024
JOB_DAYS = 7


def rotate(home: Home) -> None:
    """By copying and then emptying, since several processes hold each log open to append to."""
    for log in (home.kernel_log, home.postgres_log):
        if _is_full(log):
            with locked(log):
                if _is_full(log):
                    shutil.copy(log, log.with_suffix(".log.1"))
                    os.truncate(log, 0)


def prune_jobs(home: Home) -> None:
    """No job runs for nearly that long, so none that is running loses its output."""
    for log in home.job_log(0).parent.glob("*.log"):
        # Another worker may be doing the same.
        with suppress(FileNotFoundError):
            if log.stat().st_mtime < time.time() - JOB_DAYS * 86400:
                log.unlink()


def _is_full(log: Path) -> bool:
    return log.exists() and log.stat().st_size > LARGEST


def mask(home: Home, secret: bytes, only_look: bool = False) -> list[str]:
    """Write stars over a secret in place, which a process that is appending never notices. Returns where it was."""
    holding = []
    for log in sorted(home.logs.rglob("*.log*")):
        if log.is_file() and log.stat().st_size:
            with log.open("r+b") as file, mmap.mmap(file.fileno(), 0) as text:
                if (place := text.find(secret, 0)) >= 0:
                    holding.append(str(log))
                while place >= 0 and not only_look:
                    text[place : place + len(secret)] = b"*" * len(secret)
                    place = text.find(secret, place + 1)
    return holding
