"""A tune as it is written: what an engraver draws and a player reads. Lengths are in quarter notes."""

from fractions import Fraction

from msgspec import Struct

from kaijutsu.music.errors import Place

LETTERS = "CDEFGAB"
SEMITONES = (0, 2, 4, 5, 7, 9, 11)
DYNAMICS = {"pppp": 30, "ppp": 30, "pp": 45, "p": 60, "mp": 75, "mf": 90, "f": 105, "ff": 120, "fff": 127, "ffff": 127}
PEDALS = {"ped": 127, "ped-up": 0}


class Key(Struct, frozen=True):
    name: str
    # Sharps, or flats if negative, before any that the field adds.
    fifths: int
    # Semitones for each of LETTERS.
    signature: tuple[int, ...]


class Meter(Struct, frozen=True):
    """A count of 0 is free meter."""

    name: str
    count: int
    unit: int

    @property
    def bar(self) -> Fraction:
        return Fraction(4 * self.count, self.unit)

    @property
    def beat(self) -> Fraction:
        """What a drummer counts: a quarter note, or three eighths in 6/8."""
        return Fraction(12, self.unit) if self.is_compound and self.unit > 4 else Fraction(1)

    @property
    def is_compound(self) -> bool:
        return self.count > 3 and self.count % 3 == 0


class Clef(Struct, frozen=True):
    # G, F, C or perc.
    shape: str = "G"
    line: int = 2
    octaves: int = 0


class Drum(Struct, frozen=True):
    """Where a drum is drawn, counted as on a treble staff."""

    step: int
    octave: int
    # x, circle-x, triangle or diamond. Empty for a round head.
    shape: str = ""


class Head(Struct):
    """One pitch of a note, a chord or a grace."""

    # An index into LETTERS, and the octave in which middle C is 4.
    step: int
    octave: int
    accidental: int | None
    # As it sounds: after the key, the bar's accidentals and any transposition.
    pitch: int
    # For a grace, in grace notes.
    length: Fraction
    is_tied: bool = False
    drum: Drum | None = None
    # Of a grace note that sounds together with the one before it.
    is_stacked: bool = False


class Tuplet(Struct, eq=False):
    notes: int
    in_time_of: int


class Event(Struct):
    """A note, a chord, or with no heads a rest. Its length includes broken rhythm, and not its tuplets."""

    place: Place
    heads: list[Head]
    length: Fraction
    # Outermost first.
    tuplets: tuple[Tuplet, ...] = ()
    graces: tuple[Head, ...] = ()
    # Decorations by their long names.
    marks: tuple[str, ...] = ()
    # Chord symbols, and annotations with their leading ^ _ < > or @.
    texts: tuple[str, ...] = ()
    # A syllable for each verse, ending in "-" if its word goes on.
    lyrics: tuple[str, ...] = ()
    slurs_opened: int = 0
    slurs_closed: int = 0
    starts_beam: bool = True
    has_slashed_graces: bool = False
    is_hidden: bool = False
    # Of a Z or X rest.
    bars: int = 0
    # The one that it is written in, which a repeat may come back to.
    key: Key | None = None

    def timed(self, length: Fraction) -> Fraction:
        for tuplet in self.tuplets:
            length = length * tuplet.in_time_of / tuplet.notes
        return length


class Bar(Struct, frozen=True):
    place: Place
    # single, double, final, dotted or hidden.
    style: str
    # How many more times to play the section that it closes, and the one that it opens.
    closes: int = 0
    opens: int = 0
    marks: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()


class Ending(Struct, frozen=True):
    label: str
    passes: frozenset[int]


class Overlay(Struct, frozen=True):
    """`&`: back to the start of the bar, for another line on the same staff."""


class Part(Struct, frozen=True):
    name: str


class Speed(Struct, frozen=True):
    """A Q: field. It may have only words."""

    words: str
    beat: Fraction | None = None
    per_minute: float = 0


class Instrument(Struct, frozen=True):
    program: int
    # The voice's own unless given.
    channel: int | None = None


class Channel(Struct, frozen=True):
    number: int


class Controller(Struct, frozen=True):
    """As a score's Control has them."""

    number: int
    value: int


class Mute(Struct, frozen=True):
    is_on: bool


Item = Event | Bar | Ending | Overlay | Part | Key | Meter | Clef | Speed | Instrument | Channel | Controller | Mute


class Voice(Struct):
    """Its key, meter and clef are those at its start; changes are among its items."""

    id: str
    key: Key
    meter: Meter
    clef: Clef | None = None
    name: str = ""
    items: list[Item] = []

    @property
    def is_drums(self) -> bool:
        """Whether it has notes, and all of them are drums."""
        heads = (head for item in self.items if isinstance(item, Event) for head in item.heads)
        return (first := next(heads, None)) is not None and bool(first.drum) and all(head.drum for head in heads)


class Tune(Struct):
    place: Place
    number: int | None = None
    title: str = ""
    composer: str = ""
    speed: Speed | None = None
    # The parts to play, a letter each. Empty plays the tune as it stands.
    order: str = ""
    voices: list[Voice] = []
    warnings: list[tuple[Place, str]] = []


class Unreadable(Struct, frozen=True):
    """A tune of a book that could not be read. The others still are."""

    number: int | None
    title: str
    error: Exception
