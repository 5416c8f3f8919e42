"""Breaks styled text into lines, and draws them."""

import itertools
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex
from PIL import ImageDraw

from kaijutsu.workflows.explaining import fonts

# Chinese and Japanese have no spaces, and a line may end almost anywhere but before a closing mark.
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001\u3002\uff0c]")
_CLOSING = regex.compile(r"[\p{Pe}\p{Pf}\p{Po}\p{Lm}]")


class Letter(NamedTuple):
    text: str
    face: fonts.Face
    colour: str


Line = list[Letter]


def letters(text: str, style: fonts.Style, colour: str) -> Line:
    composed = unicodedata.normalize("NFC", text)
    return [Letter(each, fonts.face_for(each, style), colour) for each in regex.findall(r"\X", composed)]


def ems(line: Sequence[Letter]) -> float:
    return sum(fonts.advance(letter.text, letter.face) for letter in line)


def wrapped(text: Line, most_ems: float) -> list[Line]:
    """A word that is longer than a line is broken where it reaches the edge."""
    lines, start, chance, width = [], 0, 0, 0.0
    for place, letter in enumerate(text):
        before = text[place - 1].text if place else ""
        if before == " " or (_WIDE.match(before) and not _CLOSING.match(letter.text)):
            chance = place
        width += fonts.advance(letter.text, letter.face)
        if width > most_ems and letter.text != " " and place > start:
            end = chance if chance > start else place
            lines.append(text[start : end - (text[end - 1].text == " ")])
            start, width = end, ems(text[end : place + 1])
    return [*lines, text[start:]]


def reads_leftwards(text: Sequence[Letter]) -> bool:
    directions = (unicodedata.bidirectional(letter.text[0]) for letter in text)
    return next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"


def draw(
    pen: ImageDraw.ImageDraw, line: Line, pixels: int, at: tuple[float, float], align: float, leftwards: bool
) -> None:
    """`at` is on the baseline. `align` is 0 if the line starts there, 0.5 if it is centred and 1 if it ends there."""
    runs = [
        ("".join(letter.text for letter in run), fonts.sized(face, pixels), colour)
        for (face, colour), run in itertools.groupby(line, lambda letter: (letter.face, letter.colour))
    ]
    direction = "rtl" if leftwards else None
    widths = [font.getlength(text, direction=direction) for text, font, _ in runs]
    x = at[0] - align * sum(widths)
    for (text, font, colour), width in list(zip(runs, widths, strict=True))[:: -1 if leftwards else 1]:
        pen.text((x, at[1]), text, colour, font, anchor="ls", direction=direction)
        x += width
