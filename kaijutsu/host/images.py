"""Recognises the pictures that a model can be shown. One that a provider refuses would fail every later request."""

import struct
from contextlib import suppress

# The providers' limit is 5 MB after base64.
LARGEST = 3_750_000
_WIDEST = 8000
# The markers that begin a JPEG's frame. Those left out are tables.
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def image_type(raw: bytes) -> str | None:
    """None unless it begins and ends as a picture does, and is no wider or taller than a provider takes."""
    with suppress(struct.error, IndexError):
        if (found := _measured(raw)) and max(found[1]) <= _WIDEST:
            return found[0]
    return None


def _measured(raw: bytes) -> tuple[str, tuple[int, ...]] | None:
    if raw.startswith(b"\x89PNG\r\n\x1a\n") and b"IEND" in raw[24:]:
        return "image/png", struct.unpack_from(">II", raw, 16)
    if raw[:6] in (b"GIF87a", b"GIF89a") and raw[10:].endswith(b";"):
        return "image/gif", struct.unpack_from("<HH", raw, 6)
    if raw[:4] == b"RIFF" and raw[8:12] == b"WEBP" and len(raw) >= int.from_bytes(raw[4:8], "little") + 8:
        return "image/webp", _webp_size(raw)
    if raw.startswith(b"\xff\xd8\xff") and b"\xff\xd9" in raw:
        return "image/jpeg", _jpeg_size(raw)
    return None


def _webp_size(raw: bytes) -> tuple[int, ...]:
    if raw[12:16] == b"VP8X":
        return int.from_bytes(raw[24:27], "little") + 1, int.from_bytes(raw[27:30], "little") + 1
    if raw[12:16] == b"VP8L":
        [bits] = struct.unpack_from("<I", raw, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", raw, 26))


def _jpeg_size(raw: bytes) -> tuple[int, ...]:
    """Segment by segment, since a thumbnail inside one has a frame of its own."""
    at = 2
    while (marker := raw[at + 1]) not in _FRAMES:
        at += 1 if raw[at] != 0xFF or marker == 0xFF else 2 + struct.unpack_from(">H", raw, at + 2)[0]
    return struct.unpack_from(">HH", raw, at + 5)
