"""Chords as people write them, respelled in the one plain way that the kernel stores."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from kaijutsu.types.errors import KjError
from kaijutsu.types.text import one_line

NO_CHORD = "N.C."
MOST_BARS = 256

_LETTERS = "CDEFGAB"
_MAJOR = (0, 2, 4, 5, 7, 9, 11)
_MODES = {"": 0, "maj": 0, "ion": 0, "dor": 1, "phr": 2, "lyd": 3, "mix": 4, "m": 5, "min": 5, "aeo": 5, "loc": 6}
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii")
_SIGNS = str.maketrans("♭♯\u2212\u2013—△∆^Øº˚│‖𝄎", "b#---ΔΔΔø°°||%")

_KEY = re.compile(
    r"([A-Ga-g])(#|b|[ -]?sharp|[ -]?flat)? ?(-|M|(?i:m|(?:maj|min|ion|dor|phr|lyd|mix|aeo|loc)[a-z]{0,7}))?"
)
_NUMERAL = r"[#b]?(?:VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"
_ROMAN = re.compile(rf"({_NUMERAL})(.*?)(?:/({_NUMERAL}|[#b]?[1-7]))?")
_LETTERED = re.compile(r"([A-Ga-g][#b]?)(.*?)(?:/([A-Ga-g][#b]?))?")
# The same as in kernel.require_chords.
_QUALITY = re.compile(r"(?:maj|min|dim|aug|sus|add|alt|no|6/9|[mM0-9#b+(),-]){0,16}")
_RESPELLINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?i)maj(or)?|ma(?=\d)|Δ(?=\d)", "maj"),
    (r"Δ", "maj7"),
    (r"(?i)min(or)?|mi(?=\d|$)", "m"),
    (r"^m?ø7?", "m7b5"),
    (r"^m?ø(9|11)", r"m\1b5"),
    (r"^m?[°o](?!m)", "dim"),
    (r"^69$|(?<=m)69$", "6/9"),
    (r"(?i)omit", "no"),
    (r"(?i)sus|add|dim|aug|alt", lambda word: word[0].lower()),
    (r"alt\.", "alt"),
    # Here a stroke only parts the extensions, as in C7/9, Cm/maj7 and C7(b9/#11).
    (r"(?<=[^6])/((?:[#b+]5|[#b+]?(?:9|11|13)|maj7|add\d+))$", r"(\1)"),
    (r"(?<=[^6])/(?=[^(]*\)$)", ","),
    (r"^dom", ""),
)
TIMES = r"\(?(?:[x\u00d7] ?[1-9]\d?|[1-9]\d? ?[x\u00d7])\b\)?"
_ENDING = r"\[?[12]\.|\[[12]|(?<=\|)[12](?=\s)"
_BAR_LINE = re.compile(rf"(:\|[|\]]*\s*{TIMES}|:?\|[|\]]*:?(?:\s*(?:{_ENDING}))?)")
_REPEATED_LINE = re.compile(rf"(.*[^\s:|\]][\s|\]]+)({TIMES})\s*")
# Between two chords, and not between the extensions of one.
_COMMA = re.compile(r",(?![^()]{0,30}\)|[#b+-]?(?:5|9|11|13))")
_HINT = "write chords like Am, F#m7b5, C6/9, C/G, ii7 or N.C., with % to repeat a bar"


class Key(NamedTuple):
    tonic: str
    # The degree of the major scale that it starts on.
    mode: int
    name: str

    @property
    def scale(self) -> list[int]:
        """Semitones above the tonic."""
        return [(_MAJOR[(self.mode + degree) % 7] - _MAJOR[self.mode]) % 12 for degree in range(7)]


class Chord(NamedTuple):
    """Pitch classes. `tones` are the root, the third, the fifth, and then any seventh or sixth and ninth."""

    tones: tuple[int, ...]
    bass: int


def read_key(text: str) -> Key:
    if not (found := _KEY.fullmatch(" ".join(text.translate(_SIGNS).split()))):
        raise KjError(f'"{one_line(text, 40)}" is not a key', "write one like G, F#m, Bb or Ddor")
    sign = "#" if (found[2] or "").endswith(("#", "sharp")) else "b" if found[2] else ""
    tonic = found[1].upper() + sign
    mode = _MODES[{"-": "m", "M": ""}.get(found[3], (found[3] or "").lower()[:3])]
    return Key(tonic, mode, tonic + ("", "dor", "phr", "lyd", "mix", "m", "loc")[mode])


def pitch_class(note: str) -> int:
    return (_MAJOR[_LETTERS.index(note[0])] + note.count("#") - note[1:].count("b")) % 12


def _above(note: str, letters: int, semitones: int) -> str:
    """Spelled on the right letter, unless that would take a double sign or give a name such as Cb."""
    letter, wanted = _LETTERS[(_LETTERS.index(note[0]) + letters) % 7], (pitch_class(note) + semitones) % 12
    is_flat = (wanted - pitch_class(letter)) % 12 > 6
    names = [*_LETTERS, *(name + ("b" if is_flat else "#") for name in _LETTERS)]
    return next(name for name in names if pitch_class(name) == wanted)


def transposed(name: str, old: Key, new: Key) -> str:
    """A plainly spelled chord or key, moved as far as the new key is from the old."""
    letters = _LETTERS.index(new.tonic[0]) - _LETTERS.index(old.tonic[0])
    semitones = pitch_class(new.tonic) - pitch_class(old.tonic)
    return re.sub(r"(?<![^\s/])[A-G][#b]?", lambda note: _above(note[0], letters, semitones), name)


def _degree(numeral: str, key: Key, is_diminished: bool = False) -> str:
    """A plain numeral is a degree of the key's own scale. One with a sign is altered from the major scale."""
    degree = _NUMERALS.index(numeral.lstrip("#b").lower())
    shift = {"#": 1, "b": -1}.get(numeral[0])
    if shift is None and not (degree == 6 and is_diminished):
        return _above(key.tonic, degree, key.scale[degree])
    return _above(key.tonic, degree, _MAJOR[degree] + (shift or 0))


def _quality(written: str) -> str | None:
    for pattern, plain in _RESPELLINGS:
        written = re.sub(pattern, plain, written, count=1)
    return written if _QUALITY.fullmatch(written) else None


def _chord(word: str, key: Key) -> str | None:
    # Brackets around a chord, or a run of them, say that it is optional.
    word = word.removeprefix("(")
    if word.count(")") > word.count("("):
        word = word.removesuffix(")")
    if word.upper().replace(".", "") in ("NC", "N/C"):
        return NO_CHORD
    if len(word) > 40:
        return None
    if (found := _ROMAN.fullmatch(word)) and (quality := _quality(found[2])) is not None:
        bass = ""
        if found[3] and found[3][-1].isdigit():
            bass = "/" + _degree(found[3][:-1] + _NUMERALS[int(found[3][-1]) - 1], key)
        elif found[3] and found[1] in ("I", "i", "IV", "iv"):
            bass = "/" + _degree(found[3], key)
        elif found[3]:
            key = read_key(_degree(found[3], key) + ("m" if found[3][-1].islower() else ""))
        if found[1][-1].islower() and not re.match(r"m(?!aj)|dim|-", quality):
            quality = f"m{quality}"
        return _degree(found[1], key, quality.startswith(("dim", "m7b5"))) + quality + bass
    if (found := _LETTERED.fullmatch(word)) and (quality := _quality(found[2])) is not None:
        return found[1].capitalize() + quality + (f"/{found[3].capitalize()}" if found[3] else "")
    return None


def _chords(word: str, key: Key) -> list[str]:
    """One chord, or several that are joined like ii-V-I."""
    if chord := _chord(word, key):
        return [chord]
    joined = [_chord(piece, key) for piece in word.split("-") if piece]
    if not joined or None in joined:
        raise KjError(f'"{one_line(word, 40)}" is not a chord', _HINT)
    return [chord for chord in joined if chord]


class Bars:
    """Reads lines of chords into bars such as "Dm7 G7". A repeat may span lines."""

    def __init__(self, key: Key, *, empty_bars_hold: bool = True) -> None:
        self._key, self._empty_bars_hold = key, empty_bars_hold
        self.bars: list[str] = []
        self._repeat_from = 0
        # Where the first ending of the latest repeat begins.
        self._ending_from: int | None = None

    def read(self, line: str) -> None:
        """With bar lines, the chords between two share a bar. With none, each has its own."""
        line = _COMMA.sub(" ", unicodedata.normalize("NFKC", line.translate(_SIGNS)))
        if repeated := _REPEATED_LINE.fullmatch(line):
            start = len(self.bars)
            self._read_once(repeated[1])
            self._extend(self.bars[start:] * (number_in(repeated[2]) - 1))
        else:
            self._read_once(line)

    def _read_once(self, line: str) -> None:
        if "|" not in line:
            for word in line.split():
                if word in ("%", "%%", "/", "."):
                    self._add_bar([word])
                elif word not in ("-", "->", "→"):
                    self._extend(_chords(word, self._key))
            return
        pieces = _BAR_LINE.split(line.strip())
        for number, piece in enumerate(pieces):
            if number % 2:
                self._pass_bar_line(piece)
            elif piece.strip():
                self._add_bar(piece.split())
            elif self._empty_bars_hold and pieces[max(number - 1, 0) : number + 2 : 2] == ["|", "|"]:
                self._add_bar(["/"])

    def _pass_bar_line(self, mark: str) -> None:
        times = number_in(mark) if re.search(TIMES, mark) else 0
        ending = 0 if times else number_in(mark)
        if mark.startswith(":"):
            once = self.bars[self._repeat_from :]
            # The last time through leaves out the first ending.
            self._extend(once * ((times or 2) - 2) + self.bars[self._repeat_from : self._ending_from] * (times != 1))
        if ending > 1 and self._repeat_from != len(self.bars) and not mark.startswith(":"):
            raise KjError("a second ending follows no repeat sign", "write them like |: C |1. F :|2. G |")
        if ":" in mark:
            self._repeat_from, self._ending_from = len(self.bars), None
        if ending == 1:
            self._ending_from = len(self.bars)

    def _add_bar(self, words: list[str]) -> None:
        if words in (["%"], ["%%"]):
            if len(self.bars) < len(words[0]):
                raise KjError(f"{words[0]} has nothing before it to repeat", "start with a chord")
            self._extend(self.bars[-len(words[0]) :])
            return
        chords: list[str] = []
        for word in words:
            if set(word) <= set("/.-") or word == "%":
                if not (chords or self.bars):
                    raise KjError("a bar has no chord, and there is none before it to hold", "start with a chord")
                chords += [(chords or self.bars[-1].split())[-1]] * len(word)
            else:
                chords += _chords(word, self._key)
        chords = _fewest(chords)
        if len(chords) > 8:
            raise KjError(f"a bar has {len(chords)} chords", "put up to eight between two bar lines")
        self._extend([" ".join(chords)])

    def _extend(self, bars: list[str]) -> None:
        self.bars += bars
        if len(self.bars) > MOST_BARS:
            raise KjError(f"there are more than {MOST_BARS} bars of chords", "split them into sections")


def number_in(mark: str) -> int:
    return int(re.sub(r"\D", "", mark) or 0)


def _fewest(chords: list[str]) -> list[str]:
    """C C G G is C G."""
    for size in range(len(chords), 1, -1):
        if chords == [chord for chord in chords[::size] for _ in range(size)]:
            return chords[::size]
    return chords


def read_chords(text: str, key: str) -> list[str]:
    """One element for each bar. Numerals are taken in the key. Unlike in a chart, an empty bar is no bar."""
    reader = Bars(read_key(key), empty_bars_hold=False)
    for line in text.splitlines():
        reader.read(line)
    return reader.bars


def sounding(name: str) -> Chord | None:
    """The notes of a plainly spelled chord. None if it is no chord."""
    if not (found := _LETTERED.fullmatch(name)):
        return None
    root, quality = pitch_class(found[1].capitalize()), found[2]
    is_minor = re.match(r"m(?!aj)|dim|-", quality)
    is_suspended = "sus" in quality or quality == "4"
    third = 2 if "sus2" in quality else 5 if is_suspended else 7 if quality == "5" else 3 if is_minor else 4
    fifth = 6 if re.search("dim|b5|.-5", quality) else 8 if re.search(r"aug|\+(?!9|11)|#5|alt", quality) else 7
    intervals = [0, third, fifth]
    if "6" in quality:
        intervals.append(8 if "b6" in quality else 9)
    elif re.search(r"7|alt|(?<!add)(9|11|13)", quality):
        intervals.append(11 if re.search("maj|M", quality) else 9 if "dim" in quality else 10)
    if re.search(r"9|^2$|add2", quality):
        intervals.append(1 if re.search("b9|.-9", quality) else 3 if re.search(r"#9|.\+9", quality) else 2)
    bass = pitch_class(found[3].capitalize()) if found[3] else root
    return Chord(tuple((root + interval) % 12 for interval in intervals), bass)
