"""Fits an image, or a page of a PDF, to the frame."""

import io
import re
import warnings
from pathlib import Path

from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from kaijutsu.types.errors import KjError
from kaijutsu.types.explainers import Picture, Size
from kaijutsu.workflows.explaining import programs
from kaijutsu.workflows.explaining.cards import BACKGROUND

# Pillow reads others by starting other programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "TIFF")
_KINDS = "use PNG, JPEG, WebP, AVIF, BMP, TIFF or PDF, or a clip: MP4, WebM, MOV, MKV, AVI or GIF"
_CONVERT = "make a PNG of it, as with `ffmpeg -width 1920 -i NAME.svg NAME.png` or rsvg-convert"
_WIDEST_PAGE = 6000


def require_readable(picture: Picture) -> None:
    if picture.page is None:
        _opened(picture.file, picture.file.name)
        return
    # The document's own title comes earlier, and may say anything.
    pages = int(re.findall(rb"(?m)^Pages: +(\d+)$", programs.run("pdfinfo", picture.file))[-1])
    if picture.page > pages:
        raise KjError(f"{picture.file.name} has no page {picture.page}", f"its last is {pages}")


def draw(picture: Picture, size: Size) -> Image.Image:
    whole = _opened(picture.file if picture.page is None else _page(picture, size), picture.file.name)
    left, top, width, height = (share / 100 for share in picture.crop)
    x, y = int(left * whole.width), int(top * whole.height)
    part = whole.crop((x, y, x + max(1, int(width * whole.width)), y + max(1, int(height * whole.height))))
    scale = min(size.width / part.width, size.height / part.height)
    shape = (max(1, round(part.width * scale)), max(1, round(part.height * scale)))
    fitted = part.resize(shape, Image.Resampling.LANCZOS)
    frame = Image.new("RGB", size, _backdrop(fitted))
    frame.paste(fitted, ((size.width - fitted.width) // 2, (size.height - fitted.height) // 2), fitted)
    return frame


def _page(picture: Picture, size: Size) -> io.BytesIO:
    pixels = min(_WIDEST_PAGE, round(1.5 * max(size) * 100 / max(picture.crop[2:])))
    page = ("-f", str(picture.page), "-l", str(picture.page))
    return io.BytesIO(programs.run("pdftoppm", *page, "-cropbox", "-scale-to", str(pixels), "-png", picture.file))


def _opened(source: Path | io.BytesIO, name: str) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=_FORMATS) as image:
            upright = ImageOps.exif_transpose(image)
            return (upright.point(lambda level: level / 256) if upright.mode == "I;16" else upright).convert("RGBA")
    except UnidentifiedImageError as error:
        hint = _CONVERT if name.lower().endswith(".svg") else _KINDS
        raise KjError(f"{name} is not a picture that can be shown", hint) from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise KjError(f"{name} cannot be read: {error}", "make it again, or smaller") from error


def _backdrop(image: Image.Image) -> str | tuple[int, ...]:
    """Dark ink on nothing gets white behind it, and light ink the dark. A plain margin is carried on to the edges."""
    alpha = image.getchannel("A")
    if alpha.histogram()[255] < image.width * image.height:
        is_light = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 200
        return BACKGROUND if is_light else "white"
    corners = {image.getpixel((x, y)) for x in (0, image.width - 1) for y in (0, image.height - 1)}
    return corner[:3] if isinstance(corner := corners.pop(), tuple) and not corners else BACKGROUND
