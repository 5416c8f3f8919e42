"""Tells a keyboard player's two hands apart, where its reply does not label them."""

import re
from statistics import fmean

from kaijutsu.music import instruments
from kaijutsu.music.reply.asked import Asked
from kaijutsu.music.reply.lines import is_music
from kaijutsu.music.reply.spelling import masked

# General MIDI's pianos, mallets, organs and accordions, and its harp.
_TWO_HANDED = {*range(22), 23, 46}
# In letters of the scale, between the middle of one line and of the next above it.
_LEAST_GAP = 6


def with_hands(lines: list[str], asked: Asked) -> list[str] | None:
    """Labelled, if its low lines and its high ones each make up the whole phrase. Otherwise None."""
    instrument = instruments.suggested_by(asked.player)
    if instruments.PROGRAMS.get(instrument or "") not in _TWO_HANDED or any("V:" in line for line in lines):
        return None
    heights = {at: height for at, line in enumerate(lines) if (height := _height(line)) is not None}
    # Words between two lines say what the second is.
    if len(heights) < 2 or any(lines[at] and at not in heights for at in range(min(heights), max(heights))):
        return None
    middle = (min(heights.values()) + max(heights.values())) / 2
    left = {at: height for at, height in heights.items() if height < middle}
    right = {at: height for at, height in heights.items() if at not in left}
    if not left or max(left.values()) > min(min(right.values()) - _LEAST_GAP, -1):
        return None
    if any(sum(len(_bars(lines[at])) for at in hand) != asked.bars for hand in (left, right)):
        return None
    return [f"LH: {line}" if at in left else f"RH: {line}" if at in right else line for at, line in enumerate(lines)]


def _bars(line: str) -> list[str]:
    return [bar for bar in re.split(r"\|\]?", line) if bar.strip()]


def _height(line: str) -> float | None:
    """The mean of its notes, in letters above middle C. None unless it is bars and nothing else."""
    notes = re.findall(r"([A-Ga-g])([,']*)", masked(line))
    if "|" not in line or not notes or not all(map(is_music, _bars(line))):
        return None
    return fmean("CDEFGABcdefgab".index(letter) + 7 * (marks.count("'") - marks.count(",")) for letter, marks in notes)
