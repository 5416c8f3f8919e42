"""The values of ABC's information fields. A bad one raises KjError, and the reader adds where it stood."""

import html
import re
import unicodedata
from fractions import Fraction

from msgspec import Struct

from kaijutsu.music.errors import TooMuch
from kaijutsu.music.written import LETTERS, Clef, Key, Meter, Speed
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import one_line

ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
MOST_PARTS = 1000
SLOWEST, FASTEST = 4, 2000

_FIFTHS = "FCGDAEB"
_MODES = {
    "": 0,
    "maj": 0,
    "ion": 0,
    "lyd": 1,
    "mix": -1,
    "dor": -2,
    "m": -3,
    "min": -3,
    "aeo": -3,
    "phr": -4,
    "loc": -5,
}
_TONIC = re.compile(
    r"([A-G])([#b♯♭]?)\s*(?i:(maj|ion|lyd|mix|dor|min|aeo|phr|loc)[a-z]*|(m)(?![a-z=]))?(?![A-Za-z0-9#])"
)
_KEY_ACCIDENTALS = re.compile(r"(\^\^|\^|__|_|=)([A-Ga-g])[,']*")
_SETTING = re.compile(r'([A-Za-z][\w:]*)=\s*(?:"([^"]*)"|(\S*))|(\S+)')
_CLEF = re.compile(r"(treble|alto|tenor|bass|perc|none|[GFC])([1-5]?)(?:([+-]8)(?:v[ab])?)?")
_CLEFS = {"treble": ("G", 2), "alto": ("C", 3), "tenor": ("C", 4), "bass": ("F", 4), "perc": ("perc", 3)}
_CLEFS |= {"none": _CLEFS["treble"], "G": _CLEFS["treble"], "F": _CLEFS["bass"], "C": _CLEFS["alto"]}
_METER = re.compile(r"\(?([0-9]{1,3}(?:\+[0-9]{1,3}){0,15})\)?/([0-9]{1,3})")
_RATIO = re.compile(r"([0-9]{1,4})(?:/([0-9]{1,4}))?")
_SPEED = re.compile(r"(?:([CL][0-9]{0,2}|[0-9/ ]{1,40})= ?)?([0-9]{1,5}(?:\.[0-9]{1,9})?)(?: ?bpm)?", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|ss|AE|ae|OE|oe|AA|aa|/[Oo]|[`'^~\"cuvH][A-Za-z]|[\\%&])|&#?\w{1,10};")
_ACCENTS = dict(zip("`'^~\"cuvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b", strict=True))
_LIGATURES = dict(zip(["ss", "AE", "ae", "OE", "oe", "AA", "aa", "/O", "/o"], "ßÆæŒœÅåØø", strict=True))


class Staff(Struct):
    """What a K: or V: field sets. None leaves a thing as it was."""

    key: Key | None = None
    clef: Clef | None = None
    transpose: int | None = None
    octave: int | None = None
    name: str | None = None


def quoted(text: str) -> str:
    return f'"{one_line(text, 30)}"'


def whole_number(text: str, what: str, least: int, most: int) -> int:
    if re.fullmatch(r"[+-]?[0-9]{1,9}", text) and least <= int(text) <= most:
        return int(text)
    raise KjError(f"{quoted(text)} is not {what}", f"use a whole number from {least} to {most}")


def signature_of(fifths: int) -> tuple[int, ...]:
    return tuple((fifths + 6 - _FIFTHS.index(letter)) // 7 for letter in LETTERS)


C_MAJOR = Key("C", 0, signature_of(0))
FREE_METER = Meter("none", 0, 4)


def read_key(value: str, current: Key = C_MAJOR) -> Staff:
    """A K: field. With no tonic, its accidentals change the current key."""
    rest, key = value, None
    if tonic := _TONIC.match(value):
        letter, sign, mode = tonic[1], tonic[2].replace("♯", "#").replace("♭", "b"), tonic[3] or tonic[4] or ""
        fifths = _FIFTHS.index(letter) - 1 + {"#": 7, "b": -7, "": 0}[sign] + _MODES[mode.lower()]
        suffix = {0: "", -3: "m"}.get(_MODES[mode.lower()], mode.lower())
        key, rest = Key(letter + sign + suffix, fifths, signature_of(fifths)), value[tonic.end() :]
    elif special := re.match(r"(?:(HP|Hp)|(?i:none))\b|$", value):
        key = Key(special[1], 2, signature_of(2)) if special[1] else Key("none", 0, signature_of(0))
        rest = value[special.end() :]
    staff, unknown = _settings(rest)
    for word in unknown:
        base = key or current
        if word.lower() == "exp":
            key = Key(f"{base.name} exp", 0, signature_of(0))
        elif not _KEY_ACCIDENTALS.sub("", word):
            changes = {letter.upper(): ACCIDENTALS[sign] for sign, letter in _KEY_ACCIDENTALS.findall(word)}
            signature = tuple(changes.get(letter, was) for letter, was in zip(LETTERS, base.signature, strict=True))
            key = Key(f"{base.name} {word}"[:80], base.fifths, signature)
        elif word not in ("baritone", "mezzosoprano", "soprano"):
            # The standard would take any word for an unknown clef, and "K:D harmonic minor" would play in major.
            raise KjError(f"{quoted(value)} is not a key", "write one like G, F#m, Bb, Ddor or D phr ^f")
    staff.key = key
    return staff


def read_voice(value: str) -> tuple[str, Staff]:
    if not value:
        raise KjError("this V: names no voice", "write V:1, or V:bass clef=bass")
    name, *rest = value.split(None, 1)
    return name, _settings("".join(rest))[0]


def _settings(text: str) -> tuple[Staff, list[str]]:
    staff, unknown = Staff(), []
    for name, in_quotes, plain, word in _SETTING.findall(text):
        value = in_quotes or plain
        word = f"treble{word}" if word in ("-8va", "-8vb", "+8va") else "perc" if word == "percussion" else word
        if clef := _CLEF.fullmatch(value if name == "clef" else word if len(word) > 3 else ""):
            shape, line = _CLEFS[clef[1]]
            staff.clef = Clef(shape, int(clef[2] or line), int(clef[3] or 0) // 8)
        elif name in ("transpose", "t"):
            staff.transpose = whole_number(value, "a transposition", -60, 60)
        elif name == "octave":
            staff.octave = whole_number(value, "a shift of octaves", -5, 5)
        elif name in ("name", "nm"):
            staff.name = read_text(value)
        elif word:
            unknown.append(word)
    return staff, unknown


def read_meter(value: str) -> Meter:
    name = "".join(value.split())
    if name.lower() in ("", "none"):
        return FREE_METER
    if name in ("C", "C|"):
        return Meter(name, 4, 4) if name == "C" else Meter(name, 2, 2)
    if match := _METER.fullmatch(name):
        count, unit = sum(map(int, match[1].split("+"))), int(match[2])
        if 0 < count <= 128 and 0 < unit <= 128:
            return Meter(name, count, unit)
    raise KjError(f"{quoted(value)} is not a meter", "write one like 4/4, 6/8, (2+3)/8, C, C| or none")


def read_unit(value: str) -> Fraction:
    """In quarter notes."""
    match = _RATIO.fullmatch("".join(value.split()))
    if match and 0 < int(match[1]) <= 4 * int(match[2] or 1):
        return Fraction(4 * int(match[1]), int(match[2] or 1))
    raise KjError(f"{quoted(value)} is not a note length", "write one like 1/4, 1/8 or 1/16")


def read_speed(value: str, unit: Fraction) -> Speed:
    words = read_text(" ".join(re.findall(r'"([^"]*)"', value)))
    rest = " ".join(re.sub(r'"[^"]*"', " ", value).split()).replace(" =", "=")
    if not re.search("[0-9]", rest):
        return Speed(words or rest)
    if not (match := _SPEED.fullmatch(rest)):
        raise KjError(f"{quoted(value)} is not a tempo", 'write one like 1/4=120, or "Slowly" 3/8=50')
    if match[1] is None:
        # The standard has given up this form. Those who still write it mean quarter notes, as abc2midi does.
        beat = Fraction(1)
    elif match[1][0].isalpha():
        beat = unit * int(match[1][1:] or 1)
    else:
        beat = sum(map(read_unit, match[1].split()), Fraction(0))
    if not SLOWEST <= beat * float(match[2]) <= FASTEST:
        raise KjError(
            f"the tempo {quoted(value)} is out of range", f"use {SLOWEST} to {FASTEST} quarter notes a minute"
        )
    return Speed(words, beat, float(match[2]))


def read_order(value: str) -> str | None:
    """The parts that a header's P: plays, a letter each, or None where it is only a remark."""
    value = re.sub(r"[\s.]", "", value)
    if not re.fullmatch(r"(?:[A-Z)][0-9]*|\()*", value):
        return None
    groups = [""]
    for sign, count in re.findall(r"(.)([0-9]*)", value):
        if sign == "(":
            groups.append("")
            continue
        if sign == ")" and len(groups) == 1:
            return None
        played = groups.pop() if sign == ")" else sign
        if len(count) > 4 or len(groups[-1]) + len(played) * int(count or 1) > MOST_PARTS:
            raise TooMuch(f"this order plays more than {MOST_PARTS} parts", "repeat them fewer times")
        groups[-1] += played * int(count or 1)
    return groups[0] if len(groups) == 1 else None


def read_text(value: str) -> str:
    """With ABC's three ways to spell an accent undone: \\'e, &eacute; and \\u00e9."""
    return _ESCAPE.sub(_unescaped, value)


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    if code is None:
        return html.unescape(match[0])
    if len(code) == 5:
        return "\ufffd" if 0xD800 <= int(code[1:], 16) <= 0xDFFF else chr(int(code[1:], 16))
    if code in _LIGATURES or len(code) == 1:
        return _LIGATURES.get(code, code)
    return unicodedata.normalize("NFC", code[1] + _ACCENTS[code[0]])


def check_key(text: str) -> None:
    """Refuse what could not follow K:."""
    if read_key(text.strip()).key is None or not text.isprintable():
        raise KjError(f"{quoted(text)} is not a key", "write one like G, F#m, Bb or Ddor")


def bar_length(meter: str) -> float:
    """In quarter notes."""
    if not (length := read_meter(meter).bar):
        raise KjError(f"the meter {quoted(meter)} has no bars", "write one like 4/4 or 6/8")
    return float(length)
