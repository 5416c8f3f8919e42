"""What a player was asked for, and what is made of its reply. Times are in quarter notes."""

from collections.abc import Iterable
from fractions import Fraction

from msgspec import Struct

from kaijutsu.music import fields
from kaijutsu.music.score import Control, Note
from kaijutsu.types.errors import KjError

_LENGTHS = {Fraction(1, 4): "a sixteenth", Fraction(1, 2): "an eighth", Fraction(1): "a quarter"}


class Asked(Struct, frozen=True):
    player: str = ""
    is_drums: bool = False
    key: str = "C"
    meter: str = "4/4"
    # None takes as many as are written.
    bars: int | None = None
    # As the prompt numbered it, if that is known.
    first_bar: int | None = None
    others: tuple[str, ...] = ()
    # The player's last phrase, in ABC.
    previous: str | None = None
    # Its instrument's lowest and highest notes, in ABC.
    compass: tuple[str, str] | None = None

    @property
    def bar(self) -> Fraction:
        return fields.read_meter(self.meter).bar

    def number(self, index: int) -> int:
        """What the player calls a bar of the phrase."""
        return (self.first_bar or 1) + index

    def index(self, number: int) -> int:
        """A player may count from the start of the track or of the phrase."""
        if self.first_bar is not None and number >= self.first_bar:
            return number - self.first_bar
        return (number - 1) % self.bars if self.bars else number - 1


class Repair(Struct, frozen=True):
    # An index into the phrase, or None for the reply as a whole.
    bar: int | None
    message: str


class Played(Struct, frozen=True):
    """The notes of a pickup have onsets below 0."""

    notes: list[Note]
    bars: int
    repairs: list[Repair]
    controls: list[Control] = []


class Misfit(KjError):
    """The notes can be read, but not fitted to the bars."""

    def __init__(self, message: str, hint: str | None = None, beats: float = 0) -> None:
        super().__init__(message, hint)
        self.beats = beats


def in_words(length: Fraction) -> str:
    return _LENGTHS.get(length) or f"{float(length * 2):.3g} eighths"


def told(repairs: Iterable[Repair], asked: Asked) -> list[str]:
    """A line for each kind of repair, with its bars."""
    bars: dict[str, set[int]] = {}
    for repair in sorted(repairs, key=lambda repair: -1 if repair.bar is None else repair.bar):
        bars.setdefault(repair.message, set()).update([] if repair.bar is None else [asked.number(repair.bar)])
    return [f"{_listed(sorted(numbers))}: {message}" if numbers else message for message, numbers in bars.items()]


def _listed(numbers: list[int]) -> str:
    if not numbers[1:]:
        return f"bar {numbers[0]}"
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"bars {numbers[0]}-{numbers[-1]}"
    return f"bars {', '.join(map(str, numbers))}"
