"""Music as it is played. Every time is in quarter notes from the start."""

from msgspec import Struct

DEFAULT_BPM = 120.0
DEFAULT_VELOCITY = 90
DRUM_CHANNEL = 9
SUSTAIN = 64
# MIDI numbers its controllers up to 127, and pitch bend is counted as one more.
BEND = 128


class Note(Struct, frozen=True, gc=False):
    """Channels count from 0, as on the wire and in mido."""

    pitch: int
    onset: float
    length: float
    velocity: int = DEFAULT_VELOCITY
    channel: int = 0
    voice: str = "1"


class Program(Struct, frozen=True):
    """A change of General MIDI instrument, 0 to 127."""

    onset: float
    channel: int
    program: int
    voice: str = "1"


class Control(Struct, frozen=True, gc=False):
    """A controller moves, to a value of 0 to 127. BEND's is -8192 to 8191, with 0 in the centre, as in mido."""

    onset: float
    channel: int
    controller: int
    value: int
    voice: str = "1"


class Tempo(Struct, frozen=True):
    onset: float
    # Quarter notes a minute, whatever the meter.
    bpm: float


class Label(Struct, frozen=True):
    onset: float
    text: str


class Score(Struct, frozen=True):
    """Each list is in order of onset. With no tempo at 0, a score starts at DEFAULT_BPM."""

    notes: list[Note]
    # Of the longest voice, with the rests at its end. It is summed exactly and rounded once, so `==` is safe.
    length: float
    programs: list[Program] = []
    tempos: list[Tempo] = []
    title: str = ""
    # As ABC writes them, and as they are at the start.
    key: str = "C"
    meter: str = "4/4"
    controls: list[Control] = []
    # Each key after the first.
    keys: list[Label] = []
    # Where each section begins.
    markers: list[Label] = []
    chords: list[Label] = []
    # Words for a reader of the notation, such as "Swing". They change no note.
    directions: list[Label] = []
