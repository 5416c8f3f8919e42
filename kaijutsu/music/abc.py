"""Reads ABC 2.1: a book of tunes from a file, or one phrase from a player. docs/abc.md says what is understood."""

import re
from collections.abc import Iterable, Iterator

from kaijutsu.music import fields
from kaijutsu.music.errors import AbcError, Place
from kaijutsu.music.perform import MOST_SYMBOLS, perform
from kaijutsu.music.score import Score
from kaijutsu.music.tune import FIELD, Line, TuneReader
from kaijutsu.music.written import Tune, Unreadable
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import UNICODE_OR_WINDOWS, decode

_START = re.compile(r"\s*X:")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_OPENING_FENCE = re.compile(r"\s*(?:`{3,}+|~{3,}+) *+(?:[\w-]*+\s*$|abc\b)?")
# What word processors and web pages make of plain characters. Each stays one column wide.
_TYPOGRAPHY = str.maketrans("\ufeff\u200b\x1a\u201c\u201d\u2018\u2019\u2013\u2212", "   \"\"''--")


def decode_abc(raw: bytes) -> str:
    """Older tune books are in Windows-1252."""
    return decode(raw, "replace", UNICODE_OR_WINDOWS)


def read_phrase(
    text: str, *, key: str = "C", meter: str = "4/4", unit: str = "1/8", most_symbols: int = MOST_SYMBOLS
) -> Score:
    """Play one tune or bare phrase, whose own fields override these. All of it must be ABC, but for a code fence."""
    reader = _phrase_reader(key, meter, unit)
    lines = list(_unfenced(_lines(text)))
    for number, _ in [line for line in lines if _START.match(line[1])][1:]:
        raise AbcError(Place(number, 1), "a second tune starts here", "send one tune")
    return perform(reader.read(lines), most_symbols)


def read_book(text: str, *, key: str = "C", meter: str = "4/4", unit: str | None = None) -> list[Tune | Unreadable]:
    """Each tune runs from an X: to an empty line, and other text is passed over. A slip in one is a warning.

    With no X:, all of the text is one phrase, and only then do the given key, meter and unit count.
    """
    lines = _lines(text)
    starts = [index for index, (_, line) in enumerate(lines) if _START.match(line)]
    if not starts:
        return [_read(_phrase_reader(key, meter, unit), _unfenced(lines))]
    header = list(_file_header(lines[: starts[0]]))
    book = []
    for start, limit in zip(starts, [*starts[1:], len(lines)], strict=True):
        ends = (index for index in range(start, limit) if not lines[index][1].strip() or _FENCE.match(lines[index][1]))
        end = next(ends, limit)
        reader = TuneReader(Place(lines[start][0], 1), fields.C_MAJOR, fields.FREE_METER, None, is_lenient=True)
        book.append(tune := _read(reader, [lines[start], *header, *lines[start + 1 : end]]))
        stray = next((number for number, line in lines[end:limit] if "|" in line.partition("%")[0]), None)
        if stray and isinstance(tune, Tune):
            tune.warnings.append((Place(stray, 1), f"this is not played: the tune ended at line {lines[end][0]}"))
    return book


def choose(book: list[Tune | Unreadable], number: int | None = None) -> Tune:
    """The tune with this X: number, or the first."""
    for tune in book:
        if number is None or tune.number == number:
            if isinstance(tune, Unreadable):
                raise tune.error
            return tune
    raise KjError(f"there is no tune X:{number}", "`kj abc check FILE` lists the tunes")


def _phrase_reader(key: str, meter: str, unit: str | None) -> TuneReader:
    in_key = fields.read_key(key.strip()).key or fields.C_MAJOR
    return TuneReader(Place(1, 1), in_key, fields.read_meter(meter), None if unit is None else fields.read_unit(unit))


def _read(reader: TuneReader, lines: Iterable[Line]) -> Tune | Unreadable:
    try:
        return reader.read(lines)
    except AbcError as error:
        return Unreadable(reader.tune.number, reader.tune.title, error)


def _lines(text: str) -> list[Line]:
    return list(enumerate(re.split(r"\r\n|[\r\n]", text if text.isascii() else text.translate(_TYPOGRAPHY)), 1))


def _file_header(lines: list[Line]) -> Iterator[Line]:
    """The settings that open a file, which hold for each of its tunes."""
    written = [line for line in lines if line[1].strip()][:100]
    for number, line in written:
        field = FIELD.match(line)
        if not field and not line.startswith("%"):
            return
        if field[1] in "ILMU" if field else line.startswith(("%%MIDI", "%%percmap", "%%propagate")):
            yield number, line[:200]


def _unfenced(lines: list[Line]) -> Iterator[Line]:
    """Blank out a code fence around all of the text, keeping every column where it was."""
    lines = [line for line in lines if line[1].strip()]
    if lines and (opening := _OPENING_FENCE.match(lines[0][1])):
        lines[0] = lines[0][0], " " * opening.end() + lines[0][1][opening.end() :]
        lines[-1] = lines[-1][0], lines[-1][1].rstrip().rstrip("`~")
    for index, (number, line) in enumerate(lines):
        if _FENCE.match(line):
            outside = lines[index + 1][0] if opening and lines[index + 1 :] else number if opening else lines[0][0]
            raise AbcError(Place(outside, 1), "this is outside the code fence", "send only ABC, in one fence or none")
    yield from lines
