"""Named cue points in a WAV file, which audio editors show as markers."""

import os
import struct
from collections.abc import Sequence
from pathlib import Path

from kaijutsu.types.text import storable


def add_markers(path: Path, markers: Sequence[tuple[float, str]]) -> None:
    """Append markers, each at its time, to a PCM file that has a plain header."""
    with path.open("r+b") as file:
        (rate,) = struct.unpack("<24xI", file.read(28))
        points, labels = [struct.pack("<I", len(markers))], [b"adtl"]
        for id, (at, text) in enumerate(markers, 1):
            frame = round(at * rate)
            points.append(struct.pack("<II4sIII", id, frame, b"data", 0, 0, frame))
            labels.append(_chunk(b"labl", struct.pack("<I", id) + storable(text).encode() + b"\0"))
        file.seek(0, os.SEEK_END)
        file.write(_chunk(b"cue ", b"".join(points)) + _chunk(b"LIST", b"".join(labels)))
        size = file.tell() - 8
        file.seek(4)
        file.write(struct.pack("<I", size))


def _chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)
