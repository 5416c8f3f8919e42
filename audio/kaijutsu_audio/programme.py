"""What this node should be playing, and where, given all that it has read from the kernel."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import partial

import msgspec

from kaijutsu.music.controls import BANKS, in_force
from kaijutsu.music.score import DRUM_CHANNEL
from kaijutsu.types.cues import ABLETON_LINK, STOP, TRANSPORT, Cue, Transport
from kaijutsu.types.nodes import METRONOME, NONE, SPEAKERS, Reading, Route
from kaijutsu.types.tracks import Phrase
from kaijutsu_audio import midi, pulse
from kaijutsu_audio.agenda import Event, Move, Part, Sample, Tone
from kaijutsu_audio.timeline import Timeline

# A cue further ahead than this is left unfetched, so a score full of clips does not fill the memory.
_AHEAD_BEATS = 128
# From being ready to being heard, through the speakers' buffer.
_READY_SECONDS = 0.15


@dataclass(eq=False)
class Pending:
    cue: Cue
    heard_at: float
    is_started: bool = False
    events: list[Event] | None = None
    # Where its last note ends, in beats from the cue, and how long its clip lasts.
    beats: float = 0
    seconds: float = 0
    delay: float = 0

    def ready(self, events: list[Event], now: float) -> None:
        self.events = events
        self.beats = max((e.beat + (e.length if isinstance(e, Tone) else 0) for e in events), default=0)
        self.seconds = max((e.seconds for e in events if isinstance(e, Sample)), default=0)
        if self.cue.at is not None and self.heard_at <= self.cue.at:
            # It is for "now" and came in time. Rather than lose its start to the fetching, it starts later.
            self.delay = max(now + _READY_SECONDS - self.cue.at, 0)


class Programme:
    def __init__(self, node: str, output: str) -> None:
        """`output` is where this node plays whatever has no route."""
        self._node = node
        self._output = output
        self.after: dict[str, int] = {}
        self.transports: dict[str, Transport] = {}
        self.routes: list[Route] = []
        self.keys: dict[str, str] = {}
        self.phrases: dict[str, list[Phrase]] = {}
        self._pending: list[Pending] = []
        # How often each track has been held. A pause and a play in one reading still end what was sounding.
        self._holds: Counter[str] = Counter()

    def read(self, reading: Reading, now: float) -> list[Pending]:
        """Returns the cues that it is now time to prepare."""
        if not self.after:
            self.transports, self._pending = {}, []
        self.routes, self.keys, self.phrases = reading.routes, reading.keys, reading.phrases
        for cue in reading.cues:
            self.after[cue.channel] = cue.id
            if cue.mime == TRANSPORT:
                self._change_transport(cue.channel, msgspec.convert(cue.payload, Transport))
            elif cue.mime == STOP:
                self._pending = [
                    p for p in self._pending if p.cue.channel != cue.channel or cue.player not in (None, p.cue.player)
                ]
            else:
                self._pending.append(Pending(cue, now))
        self._pending = [pending for pending in self._pending if not self._is_over(pending, now)]
        near = [pending for pending in self._pending if not pending.is_started and self._is_near(pending.cue, now)]
        for pending in near:
            pending.is_started = True
        return near

    def start_afresh(self) -> None:
        """The next reading is of all that can still sound, and replaces what is known."""
        self.after = {}

    def parts(self, ports: Collection[str], clock_ports: dict[str, str]) -> dict[Hashable, Part]:
        """For the ports that are open. `clock_ports` names the one that each track sends MIDI clock to."""
        parts: dict[Hashable, Part] = {}
        for pending in self._pending:
            cue, timeline = pending.cue, self._timeline(pending)
            if pending.events and timeline:
                for route in self._destinations(cue.channel, cue.player, is_clip=pending.seconds > 0):
                    events = partial(_from_cue, pending.events, cue.beat or 0)
                    parts[pending, self._holds[cue.channel], route.port, route.channel] = _part(route, timeline, events)
        for track, transport in self.transports.items():
            if not (timeline := Timeline.of(transport)):
                continue
            for route in self._destinations(track, METRONOME) if transport.metronome else ():
                key = (METRONOME, track, self._holds[track], route.port, route.channel)
                parts[key] = _part(route, timeline, partial(pulse.clicks, transport.bar_beats))
            if port := clock_ports.get(track):
                latency = next((r.latency_ms for r in self.own_routes("out") if (r.track, r.port) == (track, port)), 0)
                clock = Part(port, timeline, pulse.clock, latency / 1000, farewell=midi.STOP)
                parts["clock", track, self._holds[track], port] = clock
        return {key: part for key, part in parts.items() if part.port in ports}

    def own_routes(self, direction: str) -> list[Route]:
        return [route for route in self.routes if (route.node, route.direction) == (self._node, direction)]

    def clocks(self, clock: str) -> dict[str, str]:
        """The tracks that send or follow MIDI clock here, each with its port as the person wrote it."""
        return {
            track: transport.clock_port
            for track, transport in self.transports.items()
            if transport.clock == clock and transport.clock_node in (None, self._node)
            if transport.clock_port and transport.clock_port != ABLETON_LINK
        }

    def on_ableton_link(self) -> dict[str, Transport]:
        """The tracks that lead or follow it here."""
        return {
            track: transport
            for track, transport in self.transports.items()
            if transport.clock_port == ABLETON_LINK and transport.clock_node in (None, self._node)
        }

    def wiring(self, direction: str) -> defaultdict[str, list[str]]:
        """What each port carries, clocks apart."""
        wiring = defaultdict(list)
        if direction == "out" and self._output != NONE:
            wiring[self._output].append("all that has no route")
        for route in self.own_routes(direction):
            channel = f" on channel {route.channel}" if route.channel else ""
            wiring[route.port].append(route.track + (f"/{route.player}" if route.player else "") + channel)
        return wiring

    def _change_transport(self, track: str, transport: Transport) -> None:
        is_deleted, was_playing = transport.state == "deleted", Timeline.of(self.transports.get(track))
        self.transports[track] = transport
        if is_deleted or (was_playing and transport.state != "playing"):
            self._holds[track] += 1
            # A cue with a beat waits for it. One for "now" has no later moment to wait for.
            self._pending = [
                p for p in self._pending if p.cue.channel != track or (p.cue.at is None and not is_deleted)
            ]
        if is_deleted:
            del self.transports[track]

    def _timeline(self, pending: Pending) -> Timeline | None:
        if pending.cue.at is not None:
            return Timeline.seconds_from(pending.cue.at + pending.delay)
        return Timeline.of(self.transports.get(pending.cue.channel))

    def _is_near(self, cue: Cue, now: float) -> bool:
        transport = self.transports.get(cue.channel)
        return cue.beat is None or (transport is not None and cue.beat < transport.beat_at(now) + _AHEAD_BEATS)

    def _is_over(self, pending: Pending, now: float) -> bool:
        timeline = self._timeline(pending)
        if pending.events is None or timeline is None:
            return False
        return timeline.time_at((pending.cue.beat or 0) + pending.beats) + pending.seconds + 1 < now

    def _destinations(self, track: str, player: str | None, is_clip: bool = False) -> list[Route]:
        """The player's routes, else the track's, else every node's own output. Only speakers can play a clip."""
        usable = [r for r in self.routes if (r.track, r.direction) == (track, "out")]
        usable = [r for r in usable if r.port == SPEAKERS] if is_clip else usable
        routes = [r for r in usable if r.player == player] or [r for r in usable if r.player is None]
        if routes or self._output == NONE:
            return [route for route in routes if route.node == self._node]
        return [Route(track, player, "out", self._node, SPEAKERS if is_clip else self._output)]


def _from_cue(events: list[Event], start: float, first: float) -> Iterator[Event]:
    # A clip that is under way is joined, so it is never skipped.
    skipped = 0 if isinstance(events[0], Sample) else bisect_left(events, first, key=lambda event: start + event.beat)
    if first < start + events[-1].beat:
        # Whoever comes in part of the way through needs the pedal and the rest as they stand by then.
        missed = in_force([event for event in events[:skipped] if isinstance(event, Move)])
        yield from (move._replace(beat=first) for move in missed)
    yield from (events[index]._replace(beat=start + events[index].beat) for index in range(skipped, len(events)))


def _part(route: Route, timeline: Timeline, events: Callable[[float], Iterator[Event]]) -> Part:
    def routed(first: float) -> Iterator[Event]:
        for event in events(first):
            if isinstance(event, Tone):
                yield _voiced(event, route)
            elif not (isinstance(event, Move) and route.channel):
                yield event
            # A bank is part of a program, which a route that names a channel leaves alone.
            elif event.controller not in BANKS:
                yield event._replace(channel=route.channel - 1)

    return Part(route.port, timeline, routed, route.latency_ms / 1000)


def _voiced(tone: Tone, route: Route) -> Tone:
    channel = route.channel - 1 if route.channel else tone.channel
    if route.port == SPEAKERS:
        # Tracks share the synth's channels, so a note with no program must not inherit another's.
        return tone._replace(channel=channel, program=None if channel == DRUM_CHANNEL else tone.program or 0)
    # Whoever names an instrument's channel has chosen its sound there.
    return tone._replace(channel=channel, program=None if route.channel else tone.program)
