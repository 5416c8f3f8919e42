"""What a clip holds, and the part of it that plays."""

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kaijutsu.types.errors import KjError
from kaijutsu.types.explainers import Clip
from kaijutsu.workflows.explaining import programs
from kaijutsu.workflows.explaining.timing import RATE

_LONGEST_SECONDS = 600


class Footage(Struct, frozen=True):
    """A still has none."""

    seconds: float = 0
    has_sound: bool = False


class _Packet(Struct):
    pts_time: float | None = None
    dts_time: float = 0
    duration_time: float = 0


class _Stream(Struct):
    codec_type: str = ""


class _Format(Struct):
    start_time: float = 0


class _Probed(Struct):
    packets: list[_Packet] = []
    streams: list[_Stream] = []
    format: _Format = msgspec.field(default_factory=_Format)


def measure(clip: Clip) -> Footage:
    """By its packets, since a browser's recording does not state its length."""
    wanted = "packet=pts_time,dts_time,duration_time:stream=codec_type:format=start_time"
    try:
        listed = programs.run(
            "ffprobe", "-v", "error", "-of", "json", "-show_entries", wanted, *programs.media_input(clip.file)
        )
    except programs.Missing:
        raise
    except KjError as error:
        raise KjError(f"{clip.file.name} is not a clip that can be played", "make it again, as MP4 or WebM") from error
    probed = msgspec.json.decode(listed, type=_Probed, strict=False)
    kinds = {stream.codec_type for stream in probed.streams}
    if "video" not in kinds or not probed.packets:
        raise KjError(f"{clip.file.name} has no picture", "name a video")
    ends = [(each.dts_time if each.pts_time is None else each.pts_time) + each.duration_time for each in probed.packets]
    whole = max(ends) - probed.format.start_time
    if clip.start and clip.start >= whole:
        raise KjError(f"{clip.file.name} ends at {whole:.1f} s", "start it earlier")
    if (seconds := min(whole, clip.end or whole) - clip.start) > _LONGEST_SECONDS:
        raise KjError(f"{clip.file.name} plays for over ten minutes", "choose a part with #t=START,END, in seconds")
    return Footage(seconds, "audio" in kinds)


def as_input(clip: Clip) -> list[str]:
    start = ["-ss", f"{clip.start:f}"] if clip.start else []
    length = ["-t", f"{clip.end - clip.start:f}"] if clip.end else []
    return [*start, *length, *programs.media_input(clip.file)]


def sound(clip: Clip, first: int, count: int) -> NDArray[np.float32]:
    """`count` samples from the sample `first`, with silence before the clip and after it."""
    steps = f"aresample={RATE}:async=1:first_pts=0,atrim=start_sample={max(first, 0)}:end_sample={first + count}"
    raw = programs.ffmpeg(*as_input(clip), "-map", "0:a:0", "-af", steps, "-ac", "1", "-f", "s16le", "-")
    heard, before = np.frombuffer(raw, "<i2"), max(-first, 0)
    return np.pad(heard.astype(np.float32), (before, count - before - len(heard)))
