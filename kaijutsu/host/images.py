"""Recognises pictures, and makes copies of them that every provider takes."""

import io
import warnings
import zlib
from typing import TYPE_CHECKING

from kaijutsu.types.work import ModelCopy

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

# Of an original.
LARGEST = 32 * 1024 * 1024
_MOST_PIXELS = 150_000_000
# Anthropic's limit for a request with over twenty images.
_WIDEST_COPY = 2000
# Twenty of them fit in the smallest request that the large providers take.
_LARGEST_COPY = 700_000
# Pillow reads others by starting other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
_PNG = b"\x89PNG\r\n\x1a\n"
HEIC = "a HEIC photo, which cannot be read"
CONVERT_HEIC = "convert it to JPEG, as with `sips -s format jpeg IN --out OUT` on macOS or `heif-convert IN OUT`"


class Unreadable(Exception):
    """It begins as a picture does, and cannot be shown."""


def image_type(raw: bytes) -> str | None:
    """None unless it begins as a picture does."""
    try:
        with _opened(raw) as picture:
            # Phones write JPEG files with a second picture inside, which Pillow calls MPO.
            return "image/jpeg" if picture.format == "MPO" else picture.get_format_mimetype()
    except Unreadable:
        return None


def is_heic(raw: bytes) -> bool:
    """What an iPhone saves. Pillow does not know it."""
    return raw[4:12] in (b"ftypheic", b"ftypheix", b"ftyphevc") or (raw[4:12] == b"ftypmif1" and b"heic" in raw[16:40])


def model_copy(raw: bytes) -> ModelCopy:
    """Upright, without the camera's notes, and small. Raises Unreadable."""
    from PIL import ImageOps

    with _opened(raw) as picture:
        width, height = picture.size
        if width * height > _MOST_PIXELS:
            raise Unreadable(f"it has {width}x{height} pixels")
        is_photo = picture.format in ("JPEG", "MPO")
        try:
            will_do = _will_do(picture, len(raw)) and _mended(raw) == raw
            picture.thumbnail((_WIDEST_COPY, _WIDEST_COPY))
            picture.load()
            upright = _opaque(ImageOps.exif_transpose(picture))
        except (OSError, ValueError, SyntaxError) as error:
            raise Unreadable(str(error)) from error
        if will_do:
            return ModelCopy("", picture.get_format_mimetype(), width * height)

    kind, data = "image/png", b"" if is_photo else _encoded(upright, "PNG")
    while not 0 < len(data) <= _LARGEST_COPY:
        if kind == "image/jpeg":
            upright.thumbnail((max(upright.size) * 3 // 4,) * 2)
        kind, data = "image/jpeg", _encoded(upright, "JPEG")
    if (width > height) != (upright.width > upright.height):
        width, height = height, width
    note = f"[{width}x{height}, shown at {upright.width}x{upright.height}]" if upright.width != width else ""
    return ModelCopy(note, kind, upright.width * upright.height, data)


def _opened(raw: bytes) -> "ImageFile":
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(_mended(raw)), formats=_FORMATS)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Unreadable(str(error)) from error


def _mended(raw: bytes) -> bytes:
    """Without any optional part of a PNG whose checksum is wrong. Browsers pass over those, and Pillow refuses them."""
    if not raw.startswith(_PNG):
        return raw
    kept, start = [_PNG], len(_PNG)
    while (kind := raw[start + 4 : start + 8]).isalpha() and kind != b"IDAT":
        part = raw[start : start + 12 + int.from_bytes(raw[start : start + 4])]
        if kind[:1].isupper() or zlib.crc32(part[4:-4]) == int.from_bytes(part[-4:]):
            kept.append(part)
        start += len(part)
    return b"".join([*kept, raw[start:]])


def _will_do(picture: "Image", size: int) -> bool:
    return (
        picture.format in ("PNG", "JPEG")
        and picture.mode in ("1", "L", "P", "RGB", "RGBA")
        and max(picture.size) <= _WIDEST_COPY
        and size <= _LARGEST_COPY
        and not getattr(picture, "is_animated", False)
        and not picture.getexif()
    )


def _opaque(picture: "Image") -> "Image":
    """On white, since a diagram's black lines would vanish on the black that JPEG puts behind them."""
    from PIL import Image

    if picture.mode.startswith("I;16"):
        picture = picture.point(lambda level: level / 256)
    flat = Image.new("RGB", picture.size, "white")
    layer = picture.convert("RGBA")
    flat.paste(layer, mask=layer)
    return flat


def _encoded(picture: "Image", format: str) -> bytes:
    written = io.BytesIO()
    picture.save(written, format, quality=85)
    return written.getvalue()
