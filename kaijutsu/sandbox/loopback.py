"""Looks at a sandbox's network from outside, through the files of one of its processes."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_LISTENING = "0A"


class Failures(NamedTuple):
    """Counts since the sandbox began."""

    no_route: int = 0
    refused: int = 0


class Listener(NamedTuple):
    port: int
    # One by which it can be reached.
    address: str


def failures(pid: int) -> Failures:
    with suppress(OSError):
        with open(f"/proc/{pid}/net/snmp", "rb", buffering=0) as file:  # noqa: PTH123
            lines = file.read(8192).splitlines()
        counts: dict[bytes, bytes] = {}
        for names, numbers in zip(lines[::2], lines[1::2], strict=True):
            counts.update(zip(names.split(), numbers.split(), strict=True))
        # The second is for a name server on loopback, which is not there in a sandbox.
        return Failures(int(counts[b"OutNoRoutes"]) + int(counts[b"NoPorts"]), int(counts[b"AttemptFails"]))
    return Failures()


def listeners(pid: int) -> dict[int, Listener]:
    """By the inode of its socket."""
    found = {}
    for table, address in (("tcp", "127.0.0.1"), ("tcp6", "::1")):
        with suppress(OSError):
            for fields in map(str.split, Path(f"/proc/{pid}/net/{table}").read_text().splitlines()[1:]):
                if fields[3] == _LISTENING:
                    found[int(fields[9])] = Listener(int(fields[1].rpartition(":")[2], 16), address)
    return found


def sockets_of(pid: int) -> set[int]:
    """Their inodes."""
    found: set[int] = set()
    with suppress(OSError):
        for file in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                found.update(map(int, re.findall(r"\Asocket:\[(\d+)\]\Z", str(file.readlink()))))
    return found
