"""The frame of a whole export: a first line, the kernel's records, and a last line with their checksum.

Only a batch of lines is in memory at a time. What the records mean is the kernel's business.
"""

import codecs
import hashlib
import io
import re
from collections.abc import AsyncIterable, Callable, Iterator
from functools import partial
from typing import IO, Any

import msgspec

from kaijutsu.types.errors import KjError

TOOL = "kaijutsu-whole"
# Version 1 is the export of current blocks. A kj that knows only that says that this one is newer.
VERSION = 2
HEAD_BYTES = 256

_START = re.compile(r'\s*\{\s*"type"\s*:\s*"kaijutsu"[^}]*"form"\s*:\s*"whole"')
_LOST = re.compile(r'\{"type" ?: ?"lost_object"')
# A block's 16 MiB, if each character of it is escaped.
_LONGEST_LINE = 100 * 2**20
_BATCH_LINES = 2000
_BATCH_CHARACTERS = 2**22


async def write(records: AsyncIterable[str], write: Callable[[bytes], object]) -> list[str]:
    """Gives the hashes of the objects that the kernel could not give. Nothing is written before its first record."""
    digest, lost = hashlib.sha256(), []
    start = msgspec.json.encode({"type": "kaijutsu", "version": VERSION, "form": "whole"}) + b"\n"
    async for record in records:
        lines, start = start + record.encode() + b"\n", b""
        digest.update(lines)
        write(lines)
        if _LOST.match(record):
            lost.append(msgspec.json.decode(record)["id"])
    write(msgspec.json.encode({"type": "end", "sha256": digest.hexdigest()}) + b"\n")
    return lost


def recognises(head: bytes) -> bool:
    return bool(_START.match(head.decode(_encoding(head), "ignore")))


def read(head: bytes, rest: IO[bytes]) -> Iterator[list[str]]:
    """Its records, in batches. Only one that ends without raising is the export as it was written."""
    batch: list[str] = []
    size = 0
    for record in _records(io.TextIOWrapper(io.BufferedReader(_Rejoined(head, rest)), _encoding(head))):
        batch.append(record)
        size += len(record)
        if len(batch) == _BATCH_LINES or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


def _damaged(fault: str) -> KjError:
    return KjError(
        f"the export is damaged: {fault}", "nothing of it was imported; export it again, and copy the file unchanged"
    )


def _records(text: IO[str]) -> Iterator[str]:
    digest, lines = hashlib.sha256(), _parsed(text)
    line, start = next(lines)
    if start.get("version") != VERSION:
        raise KjError("a newer kj exported it, so upgrade this one")
    digest.update(f"{line}\n".encode())
    for line, record in lines:
        if record.get("type") == "end":
            if record.get("sha256") != digest.hexdigest():
                raise _damaged("it has been changed since it was written")
            if next(lines, None):
                raise _damaged("something follows its end")
            return
        digest.update(f"{line}\n".encode())
        yield line
    raise _damaged("it stops before its end")


def _parsed(text: IO[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
            if line.isspace():
                continue
            try:
                record = msgspec.json.decode(line, type=dict[str, Any])
            except (msgspec.DecodeError, RecursionError):
                raise _damaged(f"line {number:,} is no record") from None
            yield line.strip(), record
    except UnicodeError:
        raise _damaged("it holds bytes that are not text") from None


def _encoding(head: bytes) -> str:
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


class _Rejoined(io.RawIOBase):
    """A stream with what was read from its start put back, which a pipe cannot do itself."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)
