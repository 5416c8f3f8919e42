"""Plays a part by rule from a musician's prompt, so that scripted players follow the form, the chords and the feel."""

import random
import re
from collections.abc import Callable
from fractions import Fraction

from kaijutsu.music.parts.drums import drum_part
from kaijutsu.music.parts.pitched import Strokes, bass_line, comping, tune
from kaijutsu.music.parts.sheet import read_sheet

# Released names, for code that writes patterns of its own.
Chord = tuple[int, tuple[int, ...]]
Pattern = Callable[[Chord, int, random.Random], list[int] | None]

_NAMES = ("=C", "^C", "=D", "^D", "=E", "=F", "^F", "=G", "^G", "=A", "^A", "=B")
_DYNAMICS = ("p", "mp", "mf", "f")
_BASSES = r"bass(?!oon)|tuba|cello"
_SUSTAINED = r"pad|strings|choir"
_CHORDAL = rf"piano|keys|rhodes|organ|guitar|clav|harp|accordion|banjo|{_SUSTAINED}"


def accompany(prompt: str) -> str:
    """The phrase that the prompt asks for: steps for a drummer, and otherwise ABC. The same prompt gives the same."""
    sheet = read_sheet(prompt)
    if sheet.is_drums:
        return drum_part(sheet)
    loudness = 2 + sheet.energy
    if re.search(_BASSES, sheet.instrument) and not sheet.is_solo:
        bars = bass_line(sheet)
    elif re.search(_CHORDAL, sheet.instrument) and not (sheet.is_solo or re.search("lead|melody", sheet.player)):
        bars, loudness = comping(sheet, is_sustained=bool(re.search(_SUSTAINED, sheet.instrument))), loudness - 1
    else:
        bars = tune(sheet)
    return f"!{_DYNAMICS[loudness]}!" + " ".join(f"{_bar(strokes, sheet.eighths)} |" for strokes in bars)


def _bar(strokes: Strokes, eighths: Fraction) -> str:
    starts = sorted({0, *strokes})
    ends: list[Fraction | int] = [*starts[1:], eighths]
    return " ".join(
        _written(strokes.get(start, [])) + (str(end - start) if end - start != 1 else "")
        for start, end in zip(starts, ends, strict=True)
    )


def _written(pitches: list[int]) -> str:
    names = [_NAMES[pitch % 12] + "," * (5 - pitch // 12) + "'" * (pitch // 12 - 5) for pitch in dict.fromkeys(pitches)]
    return f"[{''.join(names)}]" if len(names) > 1 else "".join(names) or "z"
