"""Plays a written tune into a score. Time is counted in whole ticks, so that it never drifts."""

import math
from collections import Counter
from fractions import Fraction
from itertools import cycle

from kaijutsu.music import repeats
from kaijutsu.music.errors import AbcError
from kaijutsu.music.repeats import Passage
from kaijutsu.music.score import DEFAULT_VELOCITY, DRUM_CHANNEL, SUSTAIN, Control, Label, Note, Program, Score, Tempo
from kaijutsu.music.written import (
    DYNAMICS,
    LETTERS,
    PEDALS,
    Bar,
    Channel,
    Controller,
    Event,
    Head,
    Instrument,
    Key,
    Mute,
    Overlay,
    Part,
    Speed,
    Tune,
)

MOST_SYMBOLS = 250_000
LONGEST_TUNE = 100_000
GRACE_LENGTH = 0.125
# From one dynamic to the next: what an accent adds, and how far a hairpin goes with no dynamic at its end.
_STEP = 15


class _Sound:
    """A note that a tie may still lengthen, or a hairpin make louder."""

    __slots__ = ("channel", "end", "head", "start", "velocity")

    def __init__(self, head: Head, start: float, end: float, velocity: int, channel: int) -> None:
        self.head, self.start, self.end, self.velocity = head, start, end, velocity
        self.channel = DRUM_CHANNEL if head.drum else channel


class _Player:
    def __init__(self, voice: str, channel: int, resolution: int, tempos: dict[int, float]) -> None:
        self.voice, self.channel, self.resolution, self.tempos = voice, channel, resolution, tempos
        self.sounds: list[_Sound] = []
        self.programs: list[Program] = []
        self.controls: list[Control] = []
        self.key: Key | None = None
        # By tick.
        self.keys: dict[int, str] = {}
        self.parts: dict[int, str] = {}
        self.chords: dict[int, str] = {}
        self.now = self.bar_start = self.reached = self.layer = 0
        self.velocity = DEFAULT_VELOCITY
        self.is_muted = False
        self.program: Program | None = None
        self.tied: dict[int, list[_Sound]] = {}
        # Its first sound, its start and its direction.
        self.hairpin: tuple[int, int, int] | None = None

    def play(self, passages: list[Passage], start: int) -> int:
        """Returns when it ended."""
        self.now = self.bar_start = self.reached = start
        for passage in passages:
            for item in passage:
                if isinstance(item, Event):
                    self._event(item)
                elif isinstance(item, Bar):
                    self.now = self.bar_start = max(self.now, self.reached)
                    self.layer = 0
                    self._shade(item.marks)
                elif isinstance(item, Overlay):
                    self.reached, self.now = max(self.now, self.reached), self.bar_start
                    self.layer += 1
                elif isinstance(item, Speed) and item.beat:
                    self.tempos[self.now] = float(item.beat) * item.per_minute
                elif isinstance(item, Instrument):
                    self._instrument(item)
                elif isinstance(item, Channel):
                    self._move(item.number)
                elif isinstance(item, Controller):
                    self._control(item.number, item.value)
                elif isinstance(item, Part):
                    self.parts[self.now] = item.name
                elif isinstance(item, Mute):
                    self.is_muted = item.is_on
        return max(self.now, self.reached)

    def _instrument(self, item: Instrument) -> None:
        channel = self.channel if item.channel is None else item.channel
        self.programs.append(Program(self.now / self.resolution, channel, item.program, self.voice))
        if item.channel is None:
            self.program = self.programs[-1]

    def _control(self, controller: int, value: int) -> None:
        self.controls.append(Control(self.now / self.resolution, self.channel, controller, value, self.voice))

    def _move(self, channel: int) -> None:
        """The voice's instrument goes with it, whichever of the two directives came first."""
        self.channel = channel
        if self.program:
            if self.program.onset == self.now / self.resolution and self.programs[-1] is self.program:
                self.programs.pop()
            self._instrument(Instrument(self.program.program))

    def _ticks(self, event: Event, length: Fraction) -> int:
        ticks = length.numerator * self.resolution // length.denominator
        for tuplet in event.tuplets:
            ticks = ticks * tuplet.in_time_of // tuplet.notes
        return ticks

    def _event(self, event: Event) -> None:
        ticks, marks = self._ticks(event, event.length), event.marks
        if marks:
            self._shade(marks)
        if event.key is not self.key and event.key and not self.layer:
            if self.key not in (None, event.key):
                self.keys[self.now] = event.key.name
            self.key = event.key
        for text in event.texts:
            if text[0] in LETTERS:
                self.chords.setdefault(self.now, text)
        tied = self.tied.pop(self.layer, None)
        if event.heads and not self.is_muted:
            velocity = min(127, self.velocity + _STEP) if "accent" in marks or "sfz" in marks else self.velocity
            delay = self._graces(event) if event.graces else 0
            for head in event.heads:
                length = ticks if head.length is event.length else self._ticks(event, head.length)
                end = self.now + (length if head.is_tied or "staccato" not in marks else (length + delay) / 2)
                if tied and (sound := _continued(tied, head)):
                    sound.end = end
                else:
                    sound = _Sound(head, self.now + delay, end, velocity, self.channel)
                    self.sounds.append(sound)
                if head.is_tied:
                    self.tied.setdefault(self.layer, []).append(sound)
        self.now += ticks

    def _graces(self, event: Event) -> float:
        """They fall on the beat and take at most half of their note. Returns how much they took."""
        room = min(self._ticks(event, head.length) for head in event.heads) / 2
        each = min(
            GRACE_LENGTH * self.resolution,
            room / sum(float(head.length) for head in event.graces if not head.is_stacked),
        )
        start = taken = 0.0
        for head in event.graces:
            if not head.is_stacked:
                start, taken = taken, taken + each * float(head.length)
            self.sounds.append(_Sound(head, self.now + start, self.now + taken, self.velocity, self.channel))
        return taken

    def _shade(self, marks: tuple[str, ...]) -> None:
        for mark in marks:
            if mark in PEDALS:
                self._control(SUSTAIN, PEDALS[mark])
        dynamic = next((DYNAMICS[mark] for mark in reversed(marks) if mark in DYNAMICS), None)
        if self.hairpin and (dynamic or "crescendo)" in marks or "diminuendo)" in marks):
            (first, start, direction), self.hairpin = self.hairpin, None
            dynamic = dynamic or min(127, max(_STEP, self.velocity + direction * _STEP))
            for sound in self.sounds[first:]:
                share = min(1, max(0, (sound.start - start) / max(1, self.now - start)))
                sound.velocity = min(127, max(1, sound.velocity + round((dynamic - self.velocity) * share)))
        self.velocity = dynamic or self.velocity
        if "crescendo(" in marks or "diminuendo(" in marks:
            self.hairpin = len(self.sounds), self.now, 1 if "crescendo(" in marks else -1


def _continued(tied: list[_Sound], head: Head) -> _Sound | None:
    """Takes out the sound that this head goes on with. A tie carries its accidental over a bar line."""
    same = [sound for sound in tied if sound.head.pitch == head.pitch]
    if not same and head.accidental is None and not head.drum:
        same = [sound for sound in tied if (sound.head.step, sound.head.octave) == (head.step, head.octave)]
    if same:
        tied.remove(same[0])
    return same[0] if same else None


def perform(tune: Tune, most_symbols: int = MOST_SYMBOLS) -> Score:
    resolution, now = _resolution(tune), 0
    tempos = {0: float(tune.speed.beat) * tune.speed.per_minute} if tune.speed and tune.speed.beat else {}
    claimed = {item.number for voice in tune.voices for item in voice.items if isinstance(item, Channel)}
    free = cycle([channel for channel in range(16) if channel != DRUM_CHANNEL and channel not in claimed] or [0])
    channels = [DRUM_CHANNEL if voice.is_drums else next(free) for voice in tune.voices]
    players = [_Player(v.id, channel, resolution, tempos) for v, channel in zip(tune.voices, channels, strict=True)]
    for part in _plan(tune, most_symbols):
        now = max(player.play(passages, now) for player, passages in zip(players, part, strict=True))
    if max([now, *(sound.end for player in players for sound in player.sounds)]) > LONGEST_TUNE * resolution:
        raise AbcError(tune.place, f"this tune lasts more than {LONGEST_TUNE:,} quarter notes", "shorten it")
    notes = [
        Note(s.head.pitch, s.start / resolution, (s.end - s.start) / resolution, s.velocity, s.channel, player.voice)
        for player in players
        for s in player.sounds
    ]
    lead = next((index for index, channel in enumerate(channels) if channel != DRUM_CHANNEL), 0)

    def labels(texts: dict[int, str]) -> list[Label]:
        return [Label(tick / resolution, text) for tick, text in sorted(texts.items())]

    return Score(
        sorted(notes, key=lambda note: note.onset),
        now / resolution,
        sorted((program for player in players for program in player.programs), key=lambda program: program.onset),
        [Tempo(tick / resolution, bpm) for tick, bpm in sorted(tempos.items())],
        tune.title,
        tune.voices[lead].key.name,
        tune.voices[0].meter.name,
        sorted((control for player in players for control in player.controls), key=lambda control: control.onset),
        labels(players[lead].keys),
        labels(players[0].parts),
        labels({tick: name for player in reversed(players) for tick, name in player.chords.items()}),
    )


def _resolution(tune: Tune) -> int:
    """The fewest ticks to a quarter note that make every length whole."""
    resolution = 1
    for event in (item for voice in tune.voices for item in voice.items if isinstance(item, Event)):
        divisor = event.length.denominator
        if event.tuplets or len(event.heads) > 1:
            divisor = math.lcm(divisor, *(head.length.denominator for head in event.heads))
            divisor *= math.prod(tuplet.notes for tuplet in event.tuplets)
        if resolution % divisor and (resolution := math.lcm(resolution, divisor)) > 2**32:
            raise AbcError(event.place, "the lengths up to here divide the beat too finely", "use simpler fractions")
    return resolution


def _plan(tune: Tune, most_symbols: int) -> list[list[list[Passage]]]:
    """For each part, each voice's passages. An endless tune is refused here, before any of it is played."""
    written = [repeats.parts(voice.items) if tune.order else {"": voice.items} for voice in tune.voices]
    voices = [{name: repeats.sections(items) for name, items in parts.items()} for parts in written]
    visits: Counter[str] = Counter()
    sizes: dict[int, int] = {}
    plan: list[list[list[Passage]]] = []
    total = 0
    for name in ["", *tune.order]:
        visits[name] += bool(name)
        plan.append([[] for _ in voices])
        for voice, passages in zip(voices, plan[-1], strict=True):
            for section in voice.get(name, []):
                for passage in section.passages(visits[name]):
                    if id(passage) not in sizes:
                        sizes[id(passage)] = _size(passage) + len(section.endings)
                    if (total := total + sizes[id(passage)]) > most_symbols:
                        problem = f"with its repeats, this tune has more than {most_symbols:,} notes and signs"
                        raise AbcError(tune.place, problem, "repeat less, or split it up")
                    passages.append(passage)
    return plan


def _size(passage: Passage) -> int:
    size = len(passage) + 1
    for item in passage:
        if isinstance(item, Event):
            size += len(item.heads[1:]) + len(item.graces) + len(item.marks) + len(item.texts)
        elif isinstance(item, Bar):
            size += len(item.marks)
    return size
