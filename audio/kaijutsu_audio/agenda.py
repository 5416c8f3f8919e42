"""What to send where, and when. It has no clock, thread or device: whoever drives it says what time it is."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kaijutsu.music.controls import BANKS, PEDALS
from kaijutsu_audio import midi
from kaijutsu_audio.knobs import Knobs
from kaijutsu_audio.mixer import Action, StartClip, StopClips
from kaijutsu_audio.samples import Frames
from kaijutsu_audio.timeline import Timeline

# A note later than this is dropped. Played, it would land on top of the ones behind it.
LATE = 0.02


class Tone(NamedTuple):
    beat: float
    length: float
    channel: int
    pitch: int
    velocity: int
    # None leaves the channel's instrument as it is.
    program: int | None = None


class Move(NamedTuple):
    """Of a controller. However late it is, it is sent, since the notes after it depend on it."""

    beat: float
    channel: int
    controller: int
    value: int


class Ending(NamedTuple):
    """The part's pedals come up. Its other controllers wait for the next note, so its last ones fade unchanged."""

    beat: float


class Signal(NamedTuple):
    beat: float
    message: bytes


class Sample(NamedTuple):
    beat: float
    frames: Frames
    seconds: float


Event = Tone | Move | Ending | Signal | Sample


class _Release(NamedTuple):
    beat: float
    channel: int
    pitch: int


def rank(event: Event | _Release) -> int:
    """The order within one instant. A part ends after the next has moved the pedal, which may so stay down."""
    return _RANKS.get(type(event), len(_RANKS))


_RANKS: dict[type, int] = {_Release: 0, Move: 1, Ending: 2}


@dataclass(frozen=True)
class Part:
    """One run of events to one port: a cue, a metronome, a MIDI clock."""

    port: str
    timeline: Timeline
    # In order. Given a beat, it may leave out what comes before.
    events: Callable[[float], Iterator[Event]] = field(compare=False)
    # How long the port takes to sound, so how much sooner it is sent to.
    latency: float = 0
    # Sent if the part is withdrawn after it has begun.
    farewell: bytes | None = None


class Send(NamedTuple):
    time: float
    port: str
    action: Action


@dataclass(eq=False)
class _Running:
    part: Part
    events: Iterator[Event]
    serial: int
    has_begun: bool = False
    has_ended: bool = False

    def time_of(self, event: Event | _Release) -> float:
        """A clip that a pause cut short goes on when the track does."""
        timeline = self.part.timeline
        return timeline.time_at(max(event.beat, timeline.first_beat)) - self.part.latency

    def beat_at(self, time: float) -> float:
        return max(self.part.timeline.beat_at(time + self.part.latency), self.part.timeline.first_beat)


class _Entry(NamedTuple):
    time: float
    rank: int
    serial: int
    running: _Running
    event: Event | _Release


class Agenda:
    """Events wait by beat, so a change of tempo moves them and none is played twice."""

    def __init__(self) -> None:
        self._running: dict[Hashable, _Running] = {}
        self._heap: list[_Entry] = []
        self._serials = itertools.count()
        # Tracks may share a key of one port and channel. It comes up when the last of them lets go.
        self._held: Counter[tuple[str, int, int]] = Counter()
        self._programs: dict[tuple[str, int], int] = {}
        self._knobs: defaultdict[str, Knobs[_Running]] = defaultdict(Knobs)
        self.dropped = 0

    @property
    def next_time(self) -> float | None:
        return self._heap[0].time if self._heap else None

    def plan(self, parts: Mapping[Hashable, Part], now: float) -> list[Send]:
        """Make these the parts. Returns what silences those that are gone, and no others."""
        gone = [self._running.pop(key) for key in self._running.keys() - parts.keys()]
        sends = [send for running in gone for send in self._silence(running, now)]
        fresh = []
        for key, part in parts.items():
            if key in self._running:
                self._running[key].part = part
            else:
                self._running[key] = _Running(part, iter(()), next(self._serials))
                fresh.append(self._running[key])
        self._heap = [e._replace(time=e.running.time_of(e.event)) for e in self._heap if e.running not in gone]
        heapq.heapify(self._heap)
        for running in fresh:
            self._begin(running, now - LATE)
        ports = {part.port for part in parts.values()}
        # An instrument that was unplugged has forgotten its programs.
        self._programs = {where: program for where, program in self._programs.items() if where[0] in ports}
        return sends

    def take(self, now: float, until: float) -> list[Send]:
        """All that is due up to `until`, less what it is too late for at `now`."""
        sends: list[Send] = []
        while self._heap and self._heap[0].time <= until:
            time, _, _, running, event = heapq.heappop(self._heap)
            if isinstance(event, _Release):
                actions = self._release(running, event)
            elif now - time > LATE and isinstance(event, Signal):
                # Whatever counts these would be behind from now on, so it is told afresh where the beat is.
                self.dropped += 1
                self._begin(running, now)
                continue
            else:
                actions = self._start(running, event, max(now - time, 0))
                self._advance(running)
            sends += [Send(time, running.part.port, action) for action in actions]
        return sends

    def _begin(self, running: _Running, time: float) -> None:
        running.events = running.part.events(running.beat_at(time))
        self._advance(running)

    def _advance(self, running: _Running) -> None:
        if (event := next(running.events, None)) is not None:
            self._push(running, event)

    def _push(self, running: _Running, event: Event | _Release) -> None:
        # Where two parts move a controller at once, the later part has the last word.
        serial = running.serial if isinstance(event, Move) else next(self._serials)
        heapq.heappush(self._heap, _Entry(running.time_of(event), rank(event), serial, running, event))

    def _start(self, running: _Running, event: Event, lateness: float) -> list[Action]:
        running.has_begun = True
        if isinstance(event, Signal):
            return [event.message]
        if isinstance(event, Sample):
            # A late clip joins in where it would have been by now.
            cut = running.time_of(event) + running.part.latency - running.part.timeline.time_at(event.beat)
            return [StartClip(running, event.frames, max(cut, 0) + (lateness if lateness > LATE else 0))]
        port = running.part.port
        if isinstance(event, Move):
            return self._moving(port, [self._knobs[port].move(running, event.channel, event.controller, event.value)])
        if isinstance(event, Ending):
            running.has_ended = True
            return [*self._knobs[port].put_back(lambda owner, controller: owner is running and controller in PEDALS)]
        if lateness > LATE:
            self.dropped += 1
            return []
        actions = self._moving(port, self._knobs[port].put_back(lambda owner, _: owner.has_ended, event.channel))
        if event.program is not None and self._programs.get((port, event.channel)) != event.program:
            self._programs[port, event.channel] = event.program
            actions.append(midi.program_change(event.channel, event.program))
        if self._held[port, event.channel, event.pitch]:
            actions.append(midi.note_off(event.channel, event.pitch))
        self._held[port, event.channel, event.pitch] += 1
        self._push(running, _Release(event.beat + event.length, event.channel, event.pitch))
        return [*actions, midi.note_on(event.channel, event.pitch, event.velocity)]

    def _moving(self, port: str, messages: list[bytes]) -> list[Action]:
        """A change of bank takes effect only with a program, so the next note must send one."""
        for status, controller, _ in messages:
            if status & 0xF0 == midi.CONTROL and controller in BANKS:
                self._programs.pop((port, status & 0x0F), None)
        return [*messages]

    def _release(self, running: _Running, release: _Release) -> list[Action]:
        key = (running.part.port, release.channel, release.pitch)
        self._held[key] -= 1
        return [] if self._held[key] else [midi.note_off(release.channel, release.pitch)]

    def _silence(self, running: _Running, now: float) -> list[Send]:
        if not running.has_begun:
            return []
        releases = [e.event for e in self._heap if e.running is running and isinstance(e.event, _Release)]
        actions = [action for release in releases for action in self._release(running, release)]
        port = running.part.port
        actions += self._moving(port, self._knobs[port].put_back(lambda owner, _: owner is running))
        actions.append(running.part.farewell or StopClips(running))
        return [Send(now, port, action) for action in actions]
