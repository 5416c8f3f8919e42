"""Recognises the pictures that a model can be shown. One that a provider refuses would fail every later request."""

import struct

# The providers' limit is 5 MB after base64.
LARGEST = 3_750_000
_WIDEST = 8000


def image_type(raw: bytes) -> str | None:
    """None unless it begins and ends as a picture does. JPEG and WebP dimensions are not checked."""
    if raw.startswith(b"\x89PNG\r\n\x1a\n") and b"IEND" in raw[24:]:
        return "image/png" if max(struct.unpack(">II", raw[16:24])) <= _WIDEST else None
    if raw[:6] in (b"GIF87a", b"GIF89a") and raw[10:].endswith(b";"):
        return "image/gif" if max(struct.unpack("<HH", raw[6:10])) <= _WIDEST else None
    if raw[:4] == b"RIFF" and raw[8:12] == b"WEBP" and len(raw) >= int.from_bytes(raw[4:8], "little") + 8:
        return "image/webp"
    return "image/jpeg" if raw.startswith(b"\xff\xd8\xff") and b"\xff\xd9" in raw else None
