"""Finds, for each character of a card, the best installed font that has it."""

import os
import unicodedata
from functools import cache
from typing import Literal, NamedTuple, get_args

import regex
from PIL import ImageFont, features

from kaijutsu.types.errors import KjError
from kaijutsu.workflows.explaining import programs

Style = Literal["sans-serif", "sans-serif:bold", "sans-serif:italic", "monospace"]

_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\s]")
_SHAPED = regex.compile(r"[\u0590-\u109f\u1780-\u17ff]")


class Face(NamedTuple):
    file: bytes
    number: int


@cache
def _ranked(style: Style) -> dict[Face, bytes]:
    """With the characters of each. Fonts of coloured pictures come in one size only, and are left out."""
    listed = programs.run("fc-match", "--sort", "--format=%{outline}%{color}\t%{index}\t%{charset}\t%{file}\n", style)
    rows = [line.split(b"\t", 3) for line in listed.splitlines()]
    if not (found := {Face(row[3], int(row[1])): row[2] for row in rows if row[0] == b"TrueFalse"}):
        raise programs.Missing("no font is installed", "run `sudo apt install fonts-dejavu-core`")
    return found


@cache
def _ranges(charset: bytes) -> list[range]:
    ends = [each.split(b"-") for each in charset.split()]
    return [range(int(pair[0], 16), int(pair[-1], 16) + 1) for pair in ends]


@cache
def identity() -> list[list[tuple[bytes, int, int]]]:
    return [[(*face, os.stat(face.file).st_size) for face in _ranked(style)] for style in get_args(Style)]  # noqa: PTH116


@cache
def face_for(letter: str, style: Style) -> Face:
    """`letter` is a character with its marks."""
    if _SHAPED.match(letter) and not features.check("raqm"):
        raise KjError(f'"{letter}" cannot be laid out without FriBiDi', "run `sudo apt install libfribidi0`")
    points = [ord(character) for character in _UNSEEN.sub("", letter)]
    for face, charset in _ranked(style).items():
        if all(any(point in span for span in _ranges(charset)) for point in points):
            return face
    name = unicodedata.name(letter[0], "no name").lower()
    raise KjError(
        f'no installed font has "{letter}" (U+{ord(letter[0]):04X}, {name})',
        "leave it out, or install one: fonts-noto-core has most scripts, fonts-noto-cjk the East Asian ones, "
        "and fonts-symbola emoji",
    )


@cache
def sized(face: Face, pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face.file, pixels, face.number)


@cache
def advance(letter: str, face: Face) -> float:
    """In ems."""
    return sized(face, 200).getlength(letter) / 200
