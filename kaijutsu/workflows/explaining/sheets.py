"""A frame from the middle of each beat, six to a picture, for whoever cannot watch the video."""

import io
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from kaijutsu.types.explainers import Clip
from kaijutsu.workflows.explaining import programs
from kaijutsu.workflows.explaining.encoding import Take
from kaijutsu.workflows.explaining.timing import clock, seconds_of

_COLUMNS, _ROWS, _SIDE, _LABEL, _GAP = 2, 3, 768, 30, 8


def frame(take: Take, picture: Path) -> bytes:
    number = take.frames // 2 if isinstance(take.shot.visual, Clip) else 0
    steps = f"trim=start_frame={number},scale={_SIDE}:{_SIDE}:force_original_aspect_ratio=decrease,format=rgb24"
    output = ("-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-")
    return programs.ffmpeg("-f", "h264", "-i", f"file:{picture}", "-vf", steps, *output)


def write(takes: Sequence[Take], frames: Sequence[Path], folder: Path) -> list[Path]:
    written, each = [], _COLUMNS * _ROWS
    for first in range(0, len(takes), each):
        # A confined command can write the cache, and Pillow reads some formats by starting other programs.
        images = [Image.open(io.BytesIO(path.read_bytes()), formats=["PNG"]) for path in frames[first : first + each]]
        width, height = images[0].width + _GAP, images[0].height + _LABEL
        sheet = Image.new("RGB", (_COLUMNS * width + _GAP, -(-len(images) // _COLUMNS) * height + _GAP), "#555")
        for place, (take, image) in enumerate(zip(takes[first:], images, strict=False)):
            x, y = _GAP + place % _COLUMNS * width, place // _COLUMNS * height
            label = f"beat {first + place + 1}, line {take.beat.line}, at {clock(seconds_of(take.into_video))}"
            ImageDraw.Draw(sheet).text((x, y + 5), label, "white", ImageFont.load_default(18))
            sheet.paste(image, (x, y + _LABEL))
        written.append(folder / f"{first + 1}-{first + len(images)}.png")
        sheet.save(written[-1])
    return written
