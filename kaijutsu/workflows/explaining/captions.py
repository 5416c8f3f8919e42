"""Captions and chapters, as WebVTT."""

import html
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kaijutsu.workflows.explaining.encoding import Take
from kaijutsu.workflows.explaining.timing import LEAD, RATE, seconds_of

# Two lines in most players.
_LONGEST_CUE = 84
# Where a narration may be cut, and how many characters off an even split each place is worth.
_BREAKS = {r"[.!?]\s|[\u3002\uff01\uff1f]": 65, r"[,;:]\s|[\u3001\uff0c]": 45, r"\s": 10, r".": 0}


class Cue(NamedTuple):
    # In milliseconds.
    start: int
    end: int
    text: str


def captions(takes: Sequence[Take]) -> Iterator[Cue]:
    """A voice does not say when it reached a word, so a beat's time is shared out by length."""
    for take in takes:
        parts = _parts(take.beat.narration)
        start = (seconds_of(take.into_video) + LEAD / RATE) * 1000
        pace = take.spoken_samples / RATE * 1000 / sum(map(len, parts))
        for part in parts:
            yield Cue(round(start), round(start := start + len(part) * pace), part)


def _parts(text: str) -> list[str]:
    if len(text) <= _LONGEST_CUE:
        return [text]
    even = len(text) / math.ceil(len(text) / _LONGEST_CUE)
    _, cut = max(
        (worth - abs(found.end() - even), found.end())
        for pattern, worth in _BREAKS.items()
        for found in re.finditer(pattern, text[: min(_LONGEST_CUE, len(text) - 1)])
    )
    return [text[:cut].strip(), *_parts(text[cut:].strip())]


def chapters(takes: Sequence[Take], title: str) -> list[Cue]:
    """The first starts with the video, as MP4 demands."""
    opening = [take for take in takes if take.beat.chapter or take is takes[0]]
    frames = [*(take.into_video for take in opening), takes[-1].into_video + takes[-1].frames]
    times = [round(seconds_of(frame) * 1000) for frame in frames]
    return [Cue(times[n], times[n + 1], take.beat.chapter or title) for n, take in enumerate(opening)]


def webvtt(cues: Sequence[Cue]) -> str:
    written = (f"{_stamp(cue.start)} --> {_stamp(cue.end)}\n{html.escape(cue.text, quote=False)}\n" for cue in cues)
    return "\n".join(["WEBVTT\n", *written])


def _stamp(milliseconds: int) -> str:
    seconds, part = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{part:03}"
