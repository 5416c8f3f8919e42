"""A song as it is written down. kj.set_chart takes the same fields."""

from msgspec import Struct


class ChartSection(Struct, frozen=True):
    name: str
    bars: int
    # One for each bar, or fewer, which go round.
    chords: list[str]
    # Each of these is the song's, or everyone, unless given.
    key: str | None = None
    swing: float | None = None
    players: list[str] | None = None
    direction: str | None = None
    # For one player each, by name.
    directions: dict[str, str] = {}


class Step(Struct, frozen=True):
    section: str
    times: int = 1
    # It goes round until the leader calls the next.
    hold: bool = False


class Chart(Struct, frozen=True):
    title: str | None
    key: str
    tempo: float | None
    swing: float
    style: str
    sections: list[ChartSection]
    order: list[Step]
    # These two are for whoever makes the track and seats the band.
    meter: str | None = None
    players: list[str] = []
