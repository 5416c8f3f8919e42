"""What travels on a cue channel. Beats are quarter notes, and times are the database's seconds since 1970."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

# The channel of the cues that belong to no track.
HOUSE = "-"

TRANSPORT = "application/vnd.kaijutsu.transport+json"
NOTES = "application/vnd.kaijutsu.notes+json"
STOP = "application/vnd.kaijutsu.stop+json"
SPEECH = "application/vnd.kaijutsu.speech+json"

DRUM_CHANNEL = 9

# As a clock's port, this is the Ableton Link session on a node's network.
ABLETON_LINK = "ableton-link"

NO_VOICE = "notices cannot be spoken here: install espeak-ng, or set KJ_VOICE to a command that speaks"


class Cue(Struct, frozen=True):
    """It has either a beat or a time."""

    id: int
    channel: str
    track: str | None
    player: str | None
    mime: str
    payload: Any
    content_hash: str | None
    beat: float | None
    at: float | None
    emitted_at: float


class CueNote(Struct, frozen=True):
    """Onset and length count from the cue: in beats if it has a beat, and in seconds if it has a time."""

    pitch: int
    onset: float
    length: float
    velocity: int = 80
    # From 0, as on the wire.
    channel: int = 0
    program: int | None = None


class CueControl(Struct, frozen=True):
    """A controller, 0 to 119, moves to a value of 0 to 127. Number 128 is pitch bend, from -8192 to 8191."""

    controller: int
    onset: float
    value: int
    channel: int = 0


class Notes(Struct, frozen=True, omit_defaults=True):
    notes: list[CueNote]
    controls: list[CueControl] = []
    # The controls hold until then, or until the last note or control if that is later.
    length: float = 0


class Placing(Struct, frozen=True):
    """The payload of an audio/* cue, whose content hash names the sample. Seconds, and a factor."""

    offset: float = 0
    length: float | None = None
    gain: float = 1


class Speech(Struct, frozen=True):
    """`parts`, if there are any, are the same text with pauses in seconds among its pieces."""

    text: str
    parts: Annotated[list[str | Annotated[float, Meta(ge=0, le=5)]], Meta(max_length=16)] = []


class Segment(Struct, frozen=True):
    """From this time on the playhead moves from this beat. At no beats a minute, it is held."""

    at: float
    beat: float
    bpm: float


class Transport(Struct, frozen=True):
    """A track's state and tempo map. Each replaces the last at once."""

    state: Literal["stopped", "playing", "paused", "deleted"]
    meter: str
    bar_beats: float
    phrase_beats: float
    metronome: bool
    clock: Literal["internal", "send", "follow"]
    clock_node: str | None
    clock_port: str | None
    segments: list[Segment]

    def beat_at(self, time: float) -> float:
        segment = next((each for each in reversed(self.segments) if each.at <= time), self.segments[0])
        return segment.beat + max(time - segment.at, 0) * segment.bpm / 60

    def time_at(self, beat: float) -> float | None:
        """None if the beat is before these segments, a stop skipped it, or the track is held before it."""
        following = None
        for segment in reversed(self.segments):
            if segment.bpm and segment.beat <= beat:
                time = segment.at + (beat - segment.beat) * 60 / segment.bpm
                return None if following and not following.bpm and time >= following.at else time
            following = segment
        return None
