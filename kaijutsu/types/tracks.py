"""Tracks, their players and their scores, as the kernel describes them."""

from msgspec import Struct

from kaijutsu.types.cues import CueControl, CueNote


class Track(Struct, frozen=True):
    name: str
    state: str
    playhead: float
    phrase: int
    bpm: float
    meter: str
    bars: int
    bar_beats: float
    phrase_beats: float
    key: str
    chords: list[str]
    style: str | None
    players: list[str]
    score: str
    score_id: str
    metronome: bool
    clock: str
    clock_node: str | None
    clock_port: str | None
    conductor_id: str | None
    # The share of a beat that its first eighth takes: 0.5 is straight, and 2/3 is triplets.
    swing: float = 0.5
    # The title of its song.
    chart: str | None = None


class Player(Struct, frozen=True):
    track: str
    name: str
    context: str
    context_id: str
    model: str | None
    scripted: bool
    channel: int
    program: int
    muted: bool
    direction: str | None
    # How long before a phrase sounds it must be booked.
    lead_seconds: float
    booked_phrase: int | None
    outcome: str | None
    problem: str | None
    rotate_every: int
    rotate_in: int | None
    fallback: str = "repeat"


class Cell(Struct, frozen=True):
    """It begins at `beat` and lasts `beats`. In a song, neither follows from the number of its phrase."""

    id: int
    track: str
    phrase: int
    beat: float
    player: str
    author: str
    source: str
    scripted: bool
    key: str
    abc: str
    # As written, for notation.
    notes: list[CueNote]
    first_bar: int = 0
    bars: int = 0
    beats: float = 0
    swing: float = 0.5
    # As they sounded, with the swing.
    played: list[CueNote] = []
    controls: list[CueControl] = []
    played_controls: list[CueControl] = []


class Pickup(Struct, frozen=True):
    """The notes that led up to a cell, whose onsets are below 0."""

    cell: int
    notes: list[CueNote]
    played: list[CueNote]


class Phrase(Struct, frozen=True):
    """Where a phrase lies. None crosses the end of a section, so some are shorter than the track's."""

    phrase: int
    first_bar: int
    bars: int
    beat: float
    beats: float
    key: str
    section: str | None

    def part_key(self, track_key: str) -> str:
        """The key in which a person's part is written here."""
        return self.key if self.section else track_key


class Bar(Struct, frozen=True):
    """One bar of any track, counting from 0. A section begins wherever `section_bar` is 0."""

    bar: int
    phrase: int
    key: str
    # Such as "Dm7 G7", which share the bar evenly.
    chords: str | None
    section: str | None
    section_bar: int | None


class Section(Struct, frozen=True):
    """One time through a section of a song: `played`, `playing` or `planned`."""

    track: str
    position: int
    section: str
    # From 0. None after a held section, until the leader lets that go.
    first_bar: int | None
    bars: int
    first_phrase: int | None
    key: str
    # One for each bar, or none at all.
    chords: list[str]
    # None is everyone.
    players: list[str] | None
    direction: str | None
    swing: float
    # Which time in a row this is, from 1.
    round: int
    held: bool
    is_ending: bool
    state: str


class Take(Struct, frozen=True):
    """A locked phrase. It returns at a bar of its section or, outside a song, every so many phrases."""

    player: str
    section: str | None
    section_bar: int | None
    every: int | None
    phrase: int
    first_bar: int
    bars: int
    abc: str


class Mended(Struct, frozen=True):
    """A reply that was played with repairs."""

    player: str
    phrase: int
    repairs: list[str]


class Clip(Struct, frozen=True):
    beat: float
    content_hash: str
    mime: str
    offset: float
    length: float | None
    gain: float


class TempoMark(Struct, frozen=True):
    beat: float
    bpm: float
