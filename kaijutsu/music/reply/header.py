"""The fields of a reply that change how its notes are read. Tempo, instrument and channel are the track's to say."""

import re

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.music import fields
from kaijutsu.music.reply.asked import Asked
from kaijutsu.types.errors import KjError

_NEXT_FIELD = r"(?=[,;]?\s+[XTMLQKVRC]:|\s*%|\s*$)"
_MODE = r"(?i:(?:harmonic |melodic |natural )?(?:maj|min|ion|dor|phr|lyd|mix|aeo|loc)[a-z]*|m(?![a-z:]))"
_SETTING = r"""(?:[a-z]+=(?:"[^"]*"|\S+)|(?:treble|bass|alto|tenor|perc)(?:[+-]8)?\b(?!:))"""
_VALUES = {
    "X": r"[0-9]+",
    "M": r"[0-9(][0-9+)]*/[0-9]+|C\|?|none",
    "L": r"[0-9]+/[0-9]+",
    "Q": r'(?:"[^"]*" ?)?(?:[0-9/]+ ?= ?)?[0-9]+(?i: ?bpm)?',
    "K": rf"(?:(?:[A-Ga-g][#b♭]?(?: ?{_MODE}| blues)?[679]?|none|{_SETTING})(?![\w,'])(?>(?: +{_SETTING})*))",
    "V": rf"[^\s\]]+(?>(?: +{_SETTING})*)",
}
_FIELD = re.compile(r"\s*+(?:\| *(?=[MLQK]:))?\**(?:([A-Zw]):|\[([XMLQKV]):)\**\s*+")
_KEPT = re.compile(r"%%\s*(?:percmap|propagate-accidentals|MIDI\s+(?:drummap|transpose))\b")


class Header(Struct, frozen=True):
    key: str
    meter: str
    unit: str = "1/8"
    # The clef, octave or transposition that a V: gives.
    staff: str = ""
    directives: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()


def split_fields(line: str) -> tuple[list[tuple[str, str]], str]:
    """The fields that a line begins with, however many, and the rest of it. A directive has the letter %."""
    if line.startswith("%%"):
        return [("%", line)], ""
    found, at = [], 0
    while field := _FIELD.match(line, at):
        letter, rest = field[1] or field[2], line[field.end() :]
        if field[2] and "]" in rest:
            value = rest.partition("]")[0]
            at = field.end() + len(value) + 1
        elif letter in _VALUES and (known := re.match(_VALUES[letter], rest)) and _ends_field(rest[known.end() :]):
            value, at = known[0], field.end() + known.end()
            at += line[at : at + 1] in (",", ";")
        elif (words := re.match(rf"[^|]*?{_NEXT_FIELD}", rest)) and not _is_label(letter, words[0]):
            value, at = words[0], field.end() + words.end()
        elif letter in "wWT":
            value, at = rest, len(line)
        else:
            break
        found.append((letter, value.strip()))
    return found, line[at:].strip()


def _is_label(letter: str, rest: str) -> bool:
    """Of a section or a chord. But C: may be the composer."""
    return bool(re.match(r"\W*[A-Ga-gz]++[,'0-9\]]", rest)) if letter == "C" else letter in "ABDEFG" and bool(rest)


def _ends_field(rest: str) -> bool:
    return "|" in rest or re.match(rf"{_NEXT_FIELD}|[,;]?\s+[(\[]", rest) is not None


def with_field(header: Header, letter: str, value: str, asked: Asked) -> Header:
    try:
        match letter:
            case "K":
                return _with_key(header, value, asked)
            case "M":
                return replace(header, meter=value) if fields.read_meter(value).count else header
            case "L":
                return replace(header, unit=str(fields.read_unit(value) / 4))
            case "%" if _KEPT.match(value):
                return replace(header, directives=(*header.directives, value))
    except KjError as error:
        return replace(header, repairs=(*header.repairs, f"{error.message}, and was passed over"))
    return header


def _with_key(header: Header, value: str, asked: Asked) -> Header:
    if asked.is_drums:
        # A key signature would turn a snare into a clap.
        return replace(header, key="C clef=perc" if re.search("perc|drum", value, re.IGNORECASE) else "C")
    repairs = []
    try:
        key = fields.read_key(value).key
    except KjError:
        if not (tonic := re.match(rf"([A-Ga-g])([#b♭]?)(?: ?({_MODE}))?(?![a-z]| blues)", value)):
            raise
        mode = (tonic[3] or "").split(" ")[-1].lower()
        spelt = " ".join([tonic[1].upper() + tonic[2] + mode, *re.findall(_SETTING, value[tonic.end() :])])
        repairs.append(f"K:{value} was read as K:{spelt}")
        value, key = spelt, fields.read_key(spelt).key
    wanted = fields.read_key(asked.key).key or fields.C_MAJOR
    if key is None:
        value = f"{header.key} {value}"
    elif key.signature != wanted.signature:
        repairs.append(f"it was read with its own K:{key.name}, though the band is in {asked.key}")
    return replace(header, key=value, repairs=(*header.repairs, *repairs))
