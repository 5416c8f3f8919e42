"""Ableton Link as a track's clock. Each track that follows or leads is one peer of the session on the local network."""

import math
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from kaijutsu.music.score import DEFAULT_BPM
from kaijutsu.types.cues import Transport
from kaijutsu_audio.follower import Finding
from kaijutsu_audio.timeline import Timeline

# Closer than these, a track and the session are in step. kj.steer_track allows as much.
_IN_PHASE_SECONDS = 0.001
_IN_TEMPO_BPM = 0.05
# Time for the kernel's answer to one finding to come back, before the same is found again.
_ANSWER_SECONDS = 0.25
# A reading of the session that took longer was interrupted, so its time is not known.
_READING_SECONDS = 0.0002


class _Reading(NamedTuple):
    # The kernel's.
    time: float
    beat: float
    bpm: float

    def seconds_ahead_of(self, beat: float, bar: float) -> float:
        """Peers share their place in the bar, and not how many bars have gone by."""
        return math.remainder(self.beat - beat, bar) * 60 / self.bpm


class _Peer:
    def __init__(self, transport: Transport, now: Callable[[], float]) -> None:
        import aalink

        self._now = now
        self._session = aalink.Link(next((s.bpm for s in reversed(transport.segments) if s.bpm), DEFAULT_BPM))
        self._session.quantum = transport.bar_beats
        self._session.start_stop_sync_enabled = True
        self._session.enabled = True
        self._is_playing = False
        self._given_bpm = self._found_bpm = 0.0
        self._found_at = -math.inf

    def step(self, transport: Transport) -> Finding | None:
        before, beat, after = self._now(), self._session.beat, self._now()
        if after - before > _READING_SECONDS:
            return None
        reading = _Reading((before + after) / 2, beat, self._session.tempo)
        if transport.clock == "follow":
            return self._follow(reading, transport)
        self._lead(reading, transport)
        return None

    def leave(self) -> None:
        self._session.enabled = False

    def _lead(self, reading: _Reading, transport: Transport) -> None:
        """While the track is held, the other peers may do as they like."""
        timeline, is_playing = Timeline.of(transport), False
        if timeline:
            if abs(reading.bpm - timeline.bpm_at(reading.time)) > _IN_TEMPO_BPM:
                self._session.tempo = timeline.bpm_at(reading.time)
            self._align(reading, timeline, transport.bar_beats, self._session.force_beat)
            # Peers start at the bar line after they are told to, which must not be one of the count-in.
            next_bar = math.ceil(timeline.beat_at(reading.time) / transport.bar_beats) * transport.bar_beats
            is_playing = self._is_playing or next_bar >= timeline.first_beat
        if is_playing != self._is_playing:
            self._session.playing = self._is_playing = is_playing

    def _follow(self, reading: _Reading, transport: Transport) -> Finding | None:
        timeline = Timeline.of(transport)
        if not self._session.num_peers:
            # Whoever comes later takes this peer's tempo and phase, so those are kept the track's.
            if timeline:
                if timeline.bpm_at(reading.time) != self._given_bpm:
                    self._session.tempo = self._given_bpm = timeline.bpm_at(reading.time)
                self._align(reading, timeline, transport.bar_beats, self._session.request_beat)
            return None
        signal: Literal["start", "beat", "stop"]
        if self._session.playing != self._is_playing:
            self._is_playing = not self._is_playing
            signal = "start" if self._is_playing else "stop"
        elif reading.time > self._found_at + _ANSWER_SECONDS and not self._is_in_step(reading, transport):
            signal = "beat"
        else:
            return None
        if signal != "stop":
            self._found_at, self._found_bpm = reading.time, reading.bpm
        return Finding(signal, reading.bpm, reading.beat, reading.time)

    def _is_in_step(self, reading: _Reading, transport: Transport) -> bool:
        """Or will be, once the track has made up what it was last found to lack."""
        if transport.state != "playing":
            return reading.bpm == self._found_bpm
        last = transport.segments[-1]
        ahead = reading.seconds_ahead_of(last.beat + (reading.time - last.at) * last.bpm / 60, transport.bar_beats)
        return abs(ahead) < _IN_PHASE_SECONDS and abs(reading.bpm - last.bpm) < _IN_TEMPO_BPM

    def _align(self, reading: _Reading, timeline: Timeline, bar: float, set_beat: Callable[[float], None]) -> None:
        if abs(reading.seconds_ahead_of(timeline.beat_at(reading.time), bar)) > _IN_PHASE_SECONDS / 2:
            set_beat(timeline.beat_at(self._now()))


class AbletonPeers:
    """aalink is imported, and the network used, only while a track names the clock."""

    def __init__(self, now: Callable[[], float]) -> None:
        """`now` gives the kernel's time."""
        self._now = now
        self._peers: dict[tuple[str, str], _Peer] = {}

    def __bool__(self) -> bool:
        return bool(self._peers)

    def keep_time(self, transports: Mapping[str, Transport]) -> list[tuple[str, Finding]]:
        """Have just these tracks in the session. Returns what each that follows must be told."""
        wanted = {(track, transport.clock): transport for track, transport in transports.items()}
        for key in self._peers.keys() - wanted.keys():
            self._peers.pop(key).leave()
        findings = []
        for (track, clock), transport in wanted.items():
            if (track, clock) not in self._peers:
                self._peers[track, clock] = _Peer(transport, self._now)
            if finding := self._peers[track, clock].step(transport):
                findings.append((track, finding))
        return findings

    def close(self) -> None:
        self.keep_time({})
