"""Sizes the embedded Postgres to the machine, at each start.

The settings go in a file that postgresql.conf includes first, so the user's own lines and ALTER SYSTEM outrank them.
"""

import os
import re
import shutil
from pathlib import Path

_FILE = "sized.conf"
_INCLUDE = (
    f"include_if_exists = '{_FILE}'\t# Kaijutsu's sizes for this machine. Any line below outranks them.\n".encode()
)
# The one of these that initdb sets itself.
_INITDB = re.compile(rb"^(?=shared_buffers = 128MB\t+# min 128kB$)", re.MULTILINE)


def settings(memory_bytes: int, cores: int) -> dict[str, str]:
    """Less than a server of its own would take, since the machine also runs the builds and perhaps a model."""

    def share(part: int, least_mb: int, most_mb: int) -> str:
        return f"{max(least_mb, min(memory_bytes // 2**20 // part, most_mb))}MB"

    return {
        # Taken only as it is used.
        "shared_buffers": share(8, 32, 2048),
        "effective_cache_size": share(2, 64, 65_536),
        # More would let one parallel join outgrow the 64 MB that a container has in /dev/shm.
        "work_mem": share(512, 4, 8),
        "maintenance_work_mem": share(32, 16, 512),
        "max_parallel_workers": str(min(cores, 8)),
        "max_parallel_workers_per_gather": str(min(cores - 1, 2)),
    }


def write(data: Path, sized: dict[str, str]) -> None:
    main = data / "postgresql.conf"
    if not main.exists():
        return  # The start says so.
    lines = ["# Written at each start. Put your own settings in postgresql.conf, or use ALTER SYSTEM."]
    _replace(
        data / _FILE, "\n".join([*lines, *(f"{name} = {value}" for name, value in sized.items()), ""]).encode(), main
    )
    # Someone who comments the line out has opted out.
    if _FILE.encode() not in (text := main.read_bytes()):
        _replace(main.resolve(), _INCLUDE + _INITDB.sub(b"#", text, count=1), main)


def _replace(path: Path, content: bytes, like: Path) -> None:
    """Whole or not at all, and readable by the server, which is another user where we are root."""
    if path.exists() and path.read_bytes() == content:
        return
    aside, owner = path.with_name(f"{path.name}.new"), like.stat()
    with aside.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    shutil.copymode(like, aside)
    if aside.stat().st_uid != owner.st_uid:
        os.chown(aside, owner.st_uid, owner.st_gid)
    aside.replace(path)
