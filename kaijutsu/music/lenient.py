"""How a tune in a file is read where it strays from the standard: what can be played is, with a warning."""

import re
from collections.abc import Container, Iterator

from kaijutsu.music import fields
from kaijutsu.music.errors import AbcError, Place, TooMuch
from kaijutsu.types.errors import KjError

MOST_SLIPS = 1000
# Each mark that is never closed costs a search to the end of its line.
LONGEST_LINE = 10_000

# Letters in an order that could be spoken. "Bad face" and "Maybe" are well-formed ABC.
SPOKEN = re.compile(r"[b-df-hj-np-tv-xz]?(?>(?:[aeiouy]++[b-df-hj-np-tv-xz]{0,2}+)+)", re.IGNORECASE)
_NOT_NOTES = re.compile(r'"[^"]*"|"[^\s|]*|![^!\s|]+!|\+[^+\s|]+\+|\[[A-Za-z]:[^\]\[]*\]|%.*')
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FOREIGN = re.compile(r"(?![A-GXZa-gx-z])[^\W\d_]")
_WORD = re.compile(r"[^\W\d_]+")
_STRETCH = re.compile(r"[^|]+")
_GERMAN_KEYS = {"H": "B", "As": "Ab", "Es": "Eb", "Des": "Db", "Ges": "Gb", "Fis": "F#", "Cis": "C#"}
_ONE_NUMBER_METERS = {"2": "2/2", "3": "3/4", "4": "4/4", "6": "6/8", "9": "9/8", "12": "12/8", "c": "C", "c|": "C|"}
_RATIO = r"[1-9][0-9]{0,2} ?/ ?[1-9][0-9]{0,2}"


class Slips:
    """Each is a warning in a tune of a file. In a bare phrase, which may be no music at all, the first is an error."""

    def __init__(self, warnings: list[tuple[Place, str]], *, are_forgiven: bool) -> None:
        self.line_length = 0
        self._is_lenient = are_forgiven
        self._warnings = warnings
        self._count = 0
        self._said: set[str] = set()

    @property
    def are_forgiven(self) -> bool:
        return self._is_lenient and self.line_length <= LONGEST_LINE

    def forgive(self, place: Place, error: KjError, outcome: str = "it is passed over", *, once: bool = False) -> None:
        if isinstance(error, AbcError):
            raise error
        if not self.are_forgiven or isinstance(error, TooMuch):
            raise AbcError(place, error.message, error.hint) from None
        if once and error.message in self._said:
            return
        self._said.add(error.message)
        self._count += 1
        if self._count > MOST_SLIPS:
            first = self._warnings[0][0]
            raise AbcError(first, f"from here on, over {MOST_SLIPS:,} marks are not ABC", "check that this is a tune")
        self._warnings.append((place, f"{error.message}, so {outcome}"))


def remarks(line: str, symbols: Container[str]) -> Iterator[tuple[int, int]]:
    """Where a line of music has words or a terminal's colours, whose letters and digits must not be played."""
    yield from (code.span() for code in _COLOUR.finditer(line))
    line = _COLOUR.sub(lambda match: " " * len(match[0]), line)
    bare = _NOT_NOTES.sub(lambda match: " " * len(match[0]), line)
    if all(letter in symbols for letter in _FOREIGN.findall(bare)):
        return
    for stretch in _STRETCH.finditer(bare):
        words = list(_WORD.finditer(bare, *stretch.span()))
        plain = [word for word in words if _is_a_word(word[0], line[word.end() : word.end() + 1], symbols)]
        spoken = {*plain, *(word for word in words if SPOKEN.fullmatch(word[0]))}
        if plain and stretch.end() == len(bare) and 2 * len(spoken) >= len(words):
            yield words[0].start(), len(bare.rstrip())
        else:
            yield from (word.span() for word in plain)


def _is_a_word(letters: str, after: str, symbols: Container[str]) -> bool:
    """A decoration stands before a note, so `kA` is music, and `Fine`, `bis` and `on` are not."""
    foreign = [letter for letter in _FOREIGN.findall(letters) if letter not in symbols]
    if not foreign or not letters[1:].islower():
        return False
    dangles = letters[-1] in foreign and after not in tuple('("[{.^_=!~')
    return len(set(foreign)) > 1 or (dangles and SPOKEN.fullmatch(letters) is not None)


def nearest_value(letter: str, value: str) -> str | None:
    """What a field that cannot be read most likely means."""
    value = value[:200]
    ratio = re.search(_RATIO, value)
    match letter:
        case "K":
            return _nearest_key(value)
        case "M":
            return ratio[0] if ratio else _ONE_NUMBER_METERS.get(value, "none")
        case "L":
            return ratio[0] if ratio else f"1/{value}" if value in ("2", "4", "8", "16", "32") else None
        case "Q" if speed := re.search(r"(?<![0-9])[0-9]{2,3}(?![0-9/])", value[ratio.end() if ratio else 0 :]):
            return f"{ratio[0].replace(' ', '')}={speed[0]}" if ratio else speed[0]
    return None


def _nearest_key(value: str) -> str:
    """The tonic, and each later word that can be read with it."""
    first, *others = value.replace(",", " ").split() or [""]
    first = _GERMAN_KEYS.get(first.capitalize(), first[:1].upper() + first[1:])
    tonics = (first[:size] for size in range(len(first), 0, -1))
    kept = [next((tonic for tonic in tonics if _is_key(tonic)), "none")]
    for word in others:
        if _is_key(" ".join([*kept, word])):
            kept.append(word)
    return " ".join(kept)


def _is_key(value: str) -> bool:
    try:
        fields.read_key(value)
    except KjError:
        return False
    return True
