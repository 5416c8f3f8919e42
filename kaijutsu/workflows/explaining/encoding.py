"""Encodes a beat as bare H.264 and AAC, which are joined by putting one beat's bytes after another's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec import Struct

from kaijutsu.types.errors import KjError
from kaijutsu.types.explainers import Beat, Card, Clip, Size
from kaijutsu.workflows.explaining import cards, clips, pictures, programs
from kaijutsu.workflows.explaining.check import Shot
from kaijutsu.workflows.explaining.timing import FRAME, FRAME_RATE, LEAD, PACKET, RATE

_COLOUR = "out_color_matrix=bt709:out_range=tv"
_TAGS = "format=yuv420p,setsar=1,setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709"
_HOLD = "tpad=stop_mode=clone:stop=-1"
# Without B-frames the frames are in order, so the bare stream needs no times.
_H264 = ("-c:v", "libx264", "-preset", "veryfast", "-bf", "0")
_MOVING = ("-qp", "22", "-x264-params", "stitchable=1")
# A fine key frame, and then frames too coarse to touch it up. Otherwise a still would sharpen during a beat, and blur
# again at the next.
_STILL = ("-qp", "37", "-i_qfactor", "0.1", "-x264-params", "stitchable=1:no-deblock=1")
_PCM = ("-f", "s16le", "-ar", str(RATE), "-ac", "1")
# A clip's own sound, while the narrator speaks.
_DUCKED = 0.2


class Take(Struct, frozen=True):
    """A beat whose length is known."""

    beat: Beat
    shot: Shot
    speech: Path
    spoken_samples: int
    frames: int
    # How many frames of its scene, and of the video, come before it.
    into_scene: int
    into_video: int
    ends_scene: bool

    @property
    def picture_inputs(self) -> list[object]:
        return [self.shot.key, self.frames, self.into_scene if isinstance(self.shot.visual, Clip) else 0]

    @property
    def sound_inputs(self) -> list[object]:
        under = [self.picture_inputs, self.ends_scene] if self.shot.footage.has_sound else []
        return [self.speech.name, self.spoken_samples, self.frames, *under]


def picture(take: Take, size: Size) -> bytes:
    visual, shape = take.shot.visual, f"{size.width}x{size.height}"
    quality = _MOVING if isinstance(visual, Clip) else _STILL
    output = ("-frames:v", str(take.frames), "-r", FRAME_RATE, *_H264, *quality, "-f", "h264", "-")
    if isinstance(visual, Clip):
        encoded = programs.ffmpeg(*clips.as_input(visual), "-filter_complex", _clip_filters(take, size), *output)
    else:
        still = cards.draw(visual, size) if isinstance(visual, Card) else pictures.draw(visual, size)
        source = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", shape, "-framerate", FRAME_RATE, "-i", "-")
        encoded = programs.ffmpeg(*source, "-vf", f"scale={_COLOUR},{_TAGS},{_HOLD}", *output, input=still.tobytes())
    # Each frame is one slice, whose unit starts like this. One too few would put all later sound out of step.
    if encoded.count(b"\0\0\1\x65") + encoded.count(b"\0\0\1\x41") != take.frames:
        raise KjError("the clip has no picture that can be decoded there", "make it again, or choose another part")
    return encoded


def _clip_filters(take: Take, size: Size) -> str:
    """Only numbers of our own go into these."""
    width, height = size
    fitted = f"w='max(2,min({width},{height}*dar))':h='max(2,min({height},{width}/dar))'"
    return (
        f"[0:v:0]fps={FRAME_RATE}:start_time=0:eof_action=pass,{_HOLD},trim=start_frame={take.into_scene},"
        f"setpts=PTS-STARTPTS,scale={fitted}:{_COLOUR},format=yuva420p[clip];"
        f"color=black:{width}x{height}:{FRAME_RATE}[behind];"
        f"[behind][clip]overlay=(W-w)/2:(H-h)/2:shortest=1,{_TAGS}"
    )


def sound(take: Take) -> bytes:
    """A packet overlaps its neighbours. So a frame more is encoded at each end and dropped, and no join clicks."""
    count = (take.frames + 2) * FRAME
    speech = np.fromfile(take.speech, "<i2")
    begins, ends = FRAME + LEAD, FRAME + LEAD + len(speech)
    mixed = np.zeros(count, np.float32)
    if isinstance(clip := take.shot.visual, Clip) and take.shot.footage.has_sound:
        level = np.interp(np.arange(count), [ends, ends + RATE // 2], [_DUCKED, 1 if take.ends_scene else _DUCKED])
        mixed += clips.sound(clip, (take.into_scene - 1) * FRAME, count) * level
    mixed[begins:ends] += speech
    raw = mixed.clip(-32768, 32767).astype("<i2").tobytes()
    aac = ("-c:a", "aac", "-aac_coder", "fast", "-b:a", "96k", "-f", "adts", "-")
    packets = list(_packets(programs.ffmpeg(*_PCM, "-i", "-", *aac, input=raw)))
    # The encoder puts one packet of its own first.
    first = 1 + FRAME // PACKET
    return b"".join(packets[first : first + take.frames * FRAME // PACKET])


def _packets(adts: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(adts):
        length = int.from_bytes(adts[start + 3 : start + 6]) >> 5 & 0x1FFF
        yield adts[start : start + length]
        start += length
