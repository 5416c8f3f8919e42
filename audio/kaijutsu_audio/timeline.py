"""Beats to the kernel's time and back, for every beat, so that an agenda can order them."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

from kaijutsu.types.cues import Segment, Transport


@dataclass(frozen=True)
class Timeline:
    """The stretch of a tempo map since it was last held, carried on in both directions."""

    segments: tuple[Segment, ...]

    @classmethod
    def of(cls, transport: Transport | None) -> Self | None:
        """None unless the track is playing."""
        if transport is None or transport.state != "playing":
            return None
        return cls(tuple(takewhile(lambda segment: segment.bpm, reversed(transport.segments)))[::-1])

    @classmethod
    def seconds_from(cls, time: float) -> Self:
        return cls((Segment(time, 0, 60),))

    @property
    def first_beat(self) -> float:
        """What comes before it was played before a pause, or skipped by a stop."""
        return self.segments[0].beat

    def time_at(self, beat: float) -> float:
        segment = self.segments[max(bisect_right(self.segments, beat, key=lambda each: each.beat) - 1, 0)]
        return segment.at + (beat - segment.beat) * 60 / segment.bpm

    def beat_at(self, time: float) -> float:
        segment = self._segment_at(time)
        return segment.beat + (time - segment.at) * segment.bpm / 60

    def bpm_at(self, time: float) -> float:
        return self._segment_at(time).bpm

    def _segment_at(self, time: float) -> Segment:
        return self.segments[max(bisect_right(self.segments, time, key=lambda each: each.at) - 1, 0)]
