"""Audio nodes, their ports and routes, and all that a node and the kernel say to each other."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from kaijutsu.types.calls import Failure
from kaijutsu.types.cues import Cue, CueControl, CueNote
from kaijutsu.types.tracks import Phrase

# The output that is a node's sound card.
SPEAKERS = "speakers"
# As a setting: no output, no sound card, no MIDI.
NONE = "none"
# The player that a track's clicks are routed as.
METRONOME = "metronome"

Direction = Literal["out", "in"]


class Node(Struct, frozen=True):
    name: str
    is_up: bool
    character: str
    host: str
    pid: int
    started_at: datetime
    synth: str | None
    is_realtime: bool | None
    round_trip_ms: float | None
    dropped: int
    warnings: list[str]
    has_ableton_link: bool = False


class Port(Struct, frozen=True):
    node: str
    direction: Direction
    name: str
    state: str
    wiring: list[str]
    error: str | None


class Route(Struct, frozen=True):
    track: str
    player: str | None
    direction: Direction
    node: str
    port: str
    # From 1, as instruments show it.
    channel: int | None = None
    latency_ms: float = 0
    state: str = "ready"


class Errand(Struct, frozen=True):
    id: int
    node: str
    kind: str
    port: str | None
    seconds: float | None
    state: Literal["waiting", "done", "failed", "unanswered"]
    content_hash: str | None
    error: str | None
    hint: str | None
    created_at: datetime


class Order(Struct, frozen=True):
    """An errand as its node is given it."""

    id: int
    kind: Literal["send", "panic", "keep"]
    port: str | None
    seconds: float | None
    at: float
    # In hex.
    messages: list[str]


class Reading(Struct, frozen=True):
    cues: list[Cue]
    routes: list[Route]
    # Of each track that has a route.
    keys: dict[str, str]
    errands: list[Order]
    # Those about the playhead, of each track that an input of this node has joined.
    phrases: dict[str, list[Phrase]] = {}


class PortReport(Struct, frozen=True):
    direction: Direction
    name: str
    wiring: list[str]
    error: str | None


class Health(Struct, frozen=True):
    synth: str | None
    is_realtime: bool
    round_trip_ms: float
    dropped: int
    warnings: list[str]
    ports: list[PortReport]
    has_ableton_link: bool = False


class _Call(Struct, frozen=True, tag=str.lower, tag_field="call"):
    """Its fields are the arguments of one SQL function, in order."""


class Ping(_Call, frozen=True):
    pass


class Join(_Call, frozen=True):
    name: str
    host: str
    pid: int


class Report(_Call, frozen=True):
    session: str
    health: Health


class Leave(_Call, frozen=True):
    session: str


class Read(_Call, frozen=True):
    session: str
    after: dict[str, int]
    channels: list[str] | None


class Fetch(_Call, frozen=True):
    session: str
    hash: str
    ordinal: int


class Finish(_Call, frozen=True):
    session: str
    errand: int
    midi_file: bytes | None = None
    error: str | None = None
    hint: str | None = None


class Follow(_Call, frozen=True):
    session: str
    track: str
    signal: Literal["start", "beat", "stop"]
    bpm: float | None = None
    beat: float | None = None
    fell_at: float | None = None


class AddPhrase(_Call, frozen=True):
    session: str
    track: str
    player: str
    phrase: int
    notes: list[CueNote]
    abc: str
    controls: Sequence[CueControl] = ()
    in_form: bool = False


NodeCall = Ping | Join | Report | Leave | Read | Fetch | Finish | Follow | AddPhrase


class Asked(Struct, frozen=True):
    """A call, on the API's socket."""

    id: int
    call: NodeCall


class Answered(Struct, frozen=True, omit_defaults=True):
    """With no id, it only says that there is more to read."""

    id: int | None = None
    result: Any = None
    failure: Failure | None = None


class NodeSettings(Struct, frozen=True):
    """The flags of `kj audio node`."""

    name: str
    output: str = SPEAKERS
    device: str | None = None
    midi: str | None = None
    soundfont: str | None = None
    tracks: list[str] = []
    trace: str | None = None


class Said(Struct, frozen=True, omit_defaults=True):
    """One line of a node's standard output, for the command that started it."""

    kind: Literal["ready", "notice", "error"]
    text: str
    hint: str | None = None
