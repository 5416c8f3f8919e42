"""Cuts what a person plays along with a track into phrases for its score."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from kaijutsu.music.controls import FIRST_MODE, between, in_force, on_grid
from kaijutsu.music.score import BEND, Note, Score
from kaijutsu.music.transcribe import quantise, write_abc
from kaijutsu.types import tracks
from kaijutsu.types.cues import CueControl, CueNote, Transport
from kaijutsu.types.nodes import Route
from kaijutsu_audio import midi
from kaijutsu_audio.tape import Heard, notes_in
from kaijutsu_audio.timeline import Timeline

_GRID = 0.25


class Phrase(NamedTuple):
    number: int
    notes: list[CueNote]
    abc: str
    controls: Sequence[CueControl] = ()
    in_form: bool = False


class Take:
    """It keeps beats, not times, so the tempo may change under it."""

    def __init__(self) -> None:
        # Where the kernel last said that the nearest phrases lie.
        self.form: Sequence[tracks.Phrase] = ()
        self._heard: list[Heard] = []
        self._moves: list[CueControl] = []

    def hear(self, message: bytes, time: float, route: Route, transport: Transport) -> None:
        timeline, channel, time = Timeline.of(transport), message[0] & 0x0F, time - route.latency_ms / 1000
        if route.channel not in (None, channel + 1):
            return
        if timeline and message[0] & 0xF0 in (midi.NOTE_ON, midi.NOTE_OFF):
            if (beat := timeline.beat_at(time)) >= timeline.first_beat - _GRID / 2:
                self._heard.append(Heard(beat, message))
        elif (move := midi.control_in(message)) and not FIRST_MODE <= move[0] < BEND:
            # A pedal that goes down while the track is held is still down when it plays.
            beat = transport.beat_at(time)
            if not self._heard:
                self._fold(self._phrase_at(beat, transport).beat)
            self._moves.append(CueControl(move[0], beat, move[1], channel))

    def finished(self, now: float, route: Route, transport: Transport, key: str) -> Phrase | None:
        """The oldest phrase that the playhead has left, once."""
        if not self._heard:
            return None
        place = self._phrase_at(self._heard[0].time + _GRID / 2, transport)
        start, end = place.beat, place.beat + place.beats
        if transport.beat_at(now - route.latency_ms / 1000) < end:
            return None
        # A note struck just ahead of the bar line is meant for the next phrase.
        played = [note for note in notes_in(self._heard, end) if note.start < end - _GRID / 2]
        self._heard = [heard for heard in self._heard if heard.time >= end - _GRID / 2]
        controls = between(on_grid(self._moves, _GRID), start, end)
        self._fold(end)
        if not played:
            return None
        notes = quantise(
            (Note(n.pitch, n.start - start, min(n.end, end) - n.start, n.velocity, n.channel) for n in played), _GRID
        )
        abc = write_abc(Score(notes, place.beats, key=place.part_key(key), meter=transport.meter), header=False).strip()
        cued = [CueNote(n.pitch, n.onset, n.length, n.velocity, n.channel) for n in notes]
        return Phrase(place.phrase, cued, abc, controls, in_form=place in self.form)

    def _phrase_at(self, beat: float, transport: Transport) -> tracks.Phrase:
        """Where the kernel has not said, as when it has long been away, whole phrases count from the first bar."""
        for phrase in self.form:
            if phrase.beat <= beat < phrase.beat + phrase.beats:
                return phrase
        beats, bars = transport.phrase_beats, round(transport.phrase_beats / transport.bar_beats)
        number = math.floor(beat / beats)
        return tracks.Phrase(number, number * bars, bars, number * beats, beats, key="", section=None)

    def _fold(self, beat: float) -> None:
        """Of the moves up to this beat, keep only those that are still in force."""
        over = bisect_right(self._moves, beat, key=lambda move: move.onset)
        self._moves[:over] = in_force(self._moves[:over])
