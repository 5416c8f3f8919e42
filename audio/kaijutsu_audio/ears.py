"""Turns what comes in on the MIDI inputs into calls on the kernel: clocks to follow, and people's phrases."""

import time
from collections import defaultdict
from collections.abc import Iterator

from kaijutsu.types.nodes import AddPhrase, Follow, NodeCall
from kaijutsu_audio.clock import KernelClock
from kaijutsu_audio.follower import Follower
from kaijutsu_audio.programme import Programme
from kaijutsu_audio.rack import Rack
from kaijutsu_audio.take import Take
from kaijutsu_audio.tape import Heard


class Ears:
    def __init__(self, programme: Programme, rack: Rack, clock: KernelClock) -> None:
        self._programme, self._rack, self._clock = programme, rack, clock
        # Every input has one, so that a clock's position is known by the time a track is told to follow it.
        self._followers: defaultdict[str, Follower] = defaultdict(Follower)
        self._takes: dict[tuple[str, str | None], Take] = {}

    def listen(self, session: str, is_linked: bool) -> Iterator[NodeCall]:
        """A phrase can wait for the kernel to come back. News of a clock would be stale by then."""
        now = time.monotonic() + self._clock.offset
        heard = dict(self._rack.poll())
        follows = [call for port in heard for call in self._follow(session, port, heard[port])]
        yield from follows if is_linked else ()
        yield from self._phrases(session, heard, now)

    def _follow(self, session: str, port: str, heard: list[Heard]) -> Iterator[Follow]:
        for finding in filter(None, map(self._followers[port].hear, heard)):
            fell_at = finding.fell_at and finding.fell_at + self._clock.offset
            for track, text in self._programme.clocks("follow").items():
                if self._rack.named("in", text) == port:
                    yield Follow(session, track, finding.signal, finding.bpm, finding.beat, fell_at)

    def _phrases(self, session: str, heard: dict[str, list[Heard]], now: float) -> Iterator[AddPhrase]:
        routes = [route for route in self._programme.own_routes("in") if route.track in self._programme.transports]
        self._takes = {(r.track, r.player): self._takes.get((r.track, r.player)) or Take() for r in routes}
        for route in routes:
            take, transport = self._takes[route.track, route.player], self._programme.transports[route.track]
            take.form = self._programme.phrases.get(route.track, [])
            for each in heard.get(route.port, ()):
                take.hear(each.message, each.time + self._clock.offset, route, transport)
            if route.player and (phrase := take.finished(now, route, transport, self._programme.keys[route.track])):
                yield AddPhrase(session, route.track, route.player, *phrase)
