"""How much memory and how many cores this process may use, which in a container is less than the machine has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil


def memory_bytes(root: Path = Path("/")) -> int:
    limits = [*_read(root, "", "memory.max"), *_read(root, "memory", "memory.limit_in_bytes")]
    return min(int(limit) for limit in (str(psutil.virtual_memory().total), *limits) if limit.isdigit())


def cores(root: Path = Path("/")) -> int:
    quotas = [line.partition(" ")[::2] for line in _read(root, "", "cpu.max")]
    quotas += zip(_read(root, "cpu", "cpu.cfs_quota_us"), _read(root, "cpu", "cpu.cfs_period_us"), strict=False)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *(math.ceil(int(quota) / int(period)) for quota, period in quotas if quota.isdigit())])


def _read(root: Path, controller: str, name: str) -> Iterator[str]:
    """A file of our control group, and of each above it. Version 2 has one tree, whose controller is unnamed."""
    groups = []
    with suppress(OSError):
        groups = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    for _, controllers, path in groups:
        if controller in controllers.split(","):
            # A container may be told the group's full path, and yet be shown that group as the root.
            for group in (PurePosixPath(path), *PurePosixPath(path).parents):
                with suppress(OSError):
                    yield (root / "sys/fs/cgroup" / controller / group.relative_to("/") / name).read_text().strip()
