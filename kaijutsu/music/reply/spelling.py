"""Respells one bar as standard ABC. Where a spelling has two readings, the one that fills the bar is meant."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache, partial
from itertools import combinations, islice

from msgspec import Struct

from kaijutsu.music.abc import read_phrase
from kaijutsu.types.errors import KjError

# Quoted text, inline fields, decorations and tuplets, whose letters and colons are not what they seem.
OPAQUE = re.compile(r'"[^"|]{0,80}"|\[[A-Za-z]:[^\]|]{0,80}\]|![^!\s|]{1,20}!|\([0-9]:[0-9]?(?::[0-9]{0,2})?')
_QUALITY = r"(?:maj|min|dim|aug|sus|add|alt|[mM°øΔ+-])"
_DEGREE = r"[#b♭]?(?:1[13]|[5679])"
_EXTRA = rf"{_QUALITY}|{_DEGREE}|\((?:{_DEGREE},?){{1,3}}\)|(?<=sus|add)[24]"
CHORD = rf"[A-G][#b♭]?(?>(?:{_EXTRA}){{0,6}})(?:/(?:[A-G][#b♭]?|9))?"
# Unlike G7 or C, it could not be a note.
SURE_CHORD = rf"(?=[A-G][#b♭]?[0-9]{{0,2}}(?:maj|dim|aug|sus|alt|[mM°øΔ]|-7|(?<=[79])\(?[#b][0-9])){CHORD}"

_SIGNS = {"#": "^", "##": "^^", "^": "^", "♭": "_", "b": "_", "_": "_", "♮": "=", "n": "=", "=": "="}
_HEAD = r"[_^=]{0,2}[A-Ga-g][,']*"
_STACK = re.compile(r"\[[^\[\]]*\]")
_LONGEST = 1000


class Habits(Struct, frozen=True):
    """What the rest of a reply shows about its writer."""

    # It writes F# or Bb somewhere.
    names_notes: bool = False
    # It writes _B somewhere, or its key is one of sharps.
    avoids_b_for_flat: bool = False
    # It begins its bars with chord symbols that have no quotes.
    names_chords: bool = False
    # How many doubtful spellings are weighed in one bar.
    most_doubts: int = 4


class Respelt(Struct, frozen=True):
    text: str
    changes: list[str]
    # An accidental stood after its note.
    names_notes: bool


def masked(text: str) -> str:
    """With what is opaque blanked, and every column where it was."""
    return OPAQUE.sub(lambda found: "\0" * len(found[0]), text)


@lru_cache(maxsize=4096)
def length_of(bar: str, unit: str, meter: str) -> Fraction | None:
    """In quarter notes, or None if the standard reader refuses it."""
    try:
        return Fraction(read_phrase(f"| {bar} |", meter=meter, unit=unit).length).limit_denominator(10_000)
    except KjError:
        return None


def respell(text: str, unit: str, meter: str, wanted: tuple[Fraction, ...], habits: Habits) -> Respelt:
    """`wanted` has the lengths that would be right, likeliest first."""
    plain = _applied(text, [], habits)
    length = length_of(plain.text, unit, meter)
    if length == wanted[0] or len(text) > _LONGEST:
        return plain
    # Without the habit, "gab" or a lone "C" in a bar that is an eighth long is a slip of counting.
    likely = [*_DOUBTFUL, *[_ANY_FLAT] * habits.names_notes, *[_LONE_LETTER] * habits.names_chords]
    changing = (rule for rule in likely if _applied(text, [rule], habits).text != plain.text)
    doubts = list(islice(changing, habits.most_doubts))
    readings = [
        _applied(text, list(rules), habits) for n in range(len(doubts)) for rules in combinations(doubts, n + 1)
    ]
    for goal in wanted:
        for reading in [plain, *readings]:
            if length_of(reading.text, unit, meter) == goal:
                return reading
    if _CAPITAL_FLAT in doubts and (habits.names_notes or not habits.avoids_b_for_flat):
        return _applied(text, [_CAPITAL_FLAT], habits)
    return plain if length is not None else next((r for r in readings if length_of(r.text, unit, meter)), plain)


class _Rule(Struct, frozen=True):
    pattern: re.Pattern[str]
    mend: Callable[[re.Match[str]], str]
    names_notes: bool = False


def _rule(pattern: str, mend: str | Callable[[re.Match[str]], str], *, names_notes: bool = False) -> _Rule:
    return _Rule(re.compile(pattern), mend if callable(mend) else lambda found: found.expand(mend), names_notes)


def _sign_first(found: re.Match[str]) -> str:
    return _SIGNS[found["sign"]] + found["letter"] + found["octave"]


def _sign_after(letters: str, sign: str) -> _Rule:
    return _rule(rf"[_^=]?(?P<letter>[{letters}])(?P<octave>[,']*+){sign}", _sign_first, names_notes=True)


def _moved_stack(found: re.Match[str]) -> str:
    return re.sub(_HEAD, lambda head: head[0] + found[3], found[1]) + found[2]


def _dotted(found: re.Match[str]) -> str:
    return found[1] + str(Fraction(int(found[2] or 1) * 3, 2))


def _held(found: re.Match[str]) -> str:
    return found[1] + str(int(found[2] or 1) + found[3].count("-"))


def _stack_flats(found: re.Match[str], habits: Habits) -> Iterator[re.Match[str]]:
    """A chord is as long either way. But chords are written upwards, and few notes lie above b."""
    for flat in _CAPITAL_FLAT.pattern.finditer(found[0]):
        is_last = not re.search("[A-Ga-g]", found[0][flat.end() :])
        goes_higher = re.match(r"\s*(?:'|[_^=]?[a-g]')", found[0][flat.end() :])
        if habits.names_notes or not (goes_higher or (is_last and habits.avoids_b_for_flat)):
            yield flat


_CAPITAL_FLAT = _sign_after("ABDEG", "(?P<sign>b)")
_ANY_FLAT = _sign_after("abdeg", "(?P<sign>b)")
_LONE_LETTER = _rule(rf"^\s*{CHORD}\s+(?=[^\s0-9/])", "")
_SURE = [
    _rule(rf"(?<!\S)[\[({{]?{SURE_CHORD}(?:[\])}}]|(?!\S))(?![0-9/])", ""),
    _rule(rf"(?<!\S)'{CHORD}'", ""),
    _rule(r"(?<!\S)(p{1,3}|m[pf])(?!\S)", r"!\1!"),
    _sign_after("A-Ga-g", r"(?P<sign>##|[#♭♮]|n(?=[,']*[0-9/])|[\^_=](?![\^_=]?[A-Ga-g]))"),
    # Nobody writes the B below middle C as b,, would have it.
    _sign_after("ABDEG", "(?P<sign>b)(?=[0-9/]*,)"),
    _rule(r"[_^=]?(?P<letter>[ABDEG])(?P<octave>,++)(?P<sign>b)", _sign_first, names_notes=True),
    _rule(r"(?<![^\s\[(])(?P<sign>[#♭♮])(?P<letter>[A-Ga-g])(?P<octave>)", _sign_first),
    _rule(r"(?<![^\s\[(])([,']++)([_^=]{0,2}[A-Ga-g])", r"\2\1"),
    _rule(r"(?<![A-Za-z])[rR](?![A-Za-z])", "z"),
    _rule(r"([A-Ga-gz\]][,']*+)([0-9]?\.(?:5|25|75))", lambda found: found[1] + str(Fraction(found[2]))),
    _rule(rf"({_HEAD})([0-9/]++)([,']++)", r"\1\3\2"),
    _rule(rf"({_HEAD})([0-9/]++)#", lambda found: f"^{found[1].lstrip('^')}{found[2]}", names_notes=True),
    _rule(r"(\[[^\[\]]*\])([0-9/]*+)([,']++)", _moved_stack),
    _rule(r"z([0-9/]*+)[,']++", r"z\1"),
    _rule(r"(?<![\w,'/\]])3\(|\(3\)(?= ?[\[_^=A-Ga-gz])", "(3"),
    _rule(rf"(?<![+\w,']){_HEAD}(?>(?:\+{_HEAD})+)(?!\+)", lambda found: f"[{found[0].replace('+', '')}]"),
    _rule(r"(?<=[A-Ga-gz,'\]])-([0-9]++)", r"\1-"),
]
_DOUBTFUL = [
    _CAPITAL_FLAT,
    _rule(rf"^\s*(?:[\[({{]{CHORD}[\])}}]\s*|(?![A-G]\s){CHORD}\s+)(?=[^\s0-9/])", ""),
    _rule(r"(?<!\S)(?P<letter>[abde])(?P<octave>)(?P<sign>b)(?=[0-9])", _sign_first, names_notes=True),
    _rule(r"([A-Ga-gz\]][,']*+)([0-9]?)\.(?!\S)", _dotted),
    _rule(rf"(?<!\S)(?:[\[({{]{CHORD}[\])}}]|[A-G][b#]?(?:7|9|13)|\([a-g]{{3,}}\))(?!\S)", ""),
    _rule(rf"\(((?:{_HEAD} ?){{3}})\)3?(?![0-9/])", r"(3\1"),
    _rule(rf"[({{<]((?:{_HEAD} ?){{2,8}})[)}}>]", r"[\1]"),
    _rule(r"([A-Ga-gz\]][,']*+)([0-9]?)((?>(?: +-(?!\S))+))", _held),
    _rule(r"(?<!\S)\.(?!\S)", "z"),
    _rule(r"[ZX](?=[0-9/]|\s|$)", "z"),
]


def _applied(text: str, doubtful: list[_Rule], habits: Habits) -> Respelt:
    kept = OPAQUE.findall(text)
    text = OPAQUE.sub("\0", text)
    changes: list[str] = []
    names_notes = False

    def mend(rule: _Rule, found: re.Match[str]) -> str:
        nonlocal names_notes
        names_notes |= rule.names_notes
        old, new = found[0].strip(), rule.mend(found)
        changes.append(f"{old} was read as {new}" if new else f"{old} was taken for a chord symbol or a remark")
        return new

    def flattened(stack: re.Match[str]) -> str:
        inner = stack[0]
        for flat in reversed(list(_stack_flats(stack, habits))):
            inner = inner[: flat.start()] + mend(_CAPITAL_FLAT, flat) + inner[flat.end() :]
        return inner

    # Chord symbols go first, while they are still spelt as chords.
    for rule in sorted([*_SURE, *doubtful], key=lambda rule: CHORD not in rule.pattern.pattern):
        text = rule.pattern.sub(partial(mend, rule), text)
    text = _STACK.sub(flattened, text)
    restored = iter(kept)
    return Respelt(re.sub("\0", lambda _: next(restored), text).strip(), changes, names_notes)
