"""Writes notes down as ABC that reads back to the same pitches, onsets and lengths."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from statistics import median, median_low

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.music import fields, percussion
from kaijutsu.music.chords import NO_CHORD, sounding
from kaijutsu.music.perform import LONGEST_TUNE
from kaijutsu.music.score import BEND, DEFAULT_VELOCITY, DRUM_CHANNEL, SUSTAIN, Control, Label, Note, Score
from kaijutsu.music.written import DYNAMICS, LETTERS, PEDALS, SEMITONES, Key, Meter
from kaijutsu.types.errors import KjError

# To a quarter note: 128 * 9 * 5 * 7.
_TICKS = 40320
_BARS_TO_A_LINE = 4
_LOWEST_TREBLE = 57
_ACCENT = 12
_SIGNS = {alter: sign for sign, alter in fields.ACCIDENTALS.items()}
_DYNAMICS = {DYNAMICS[name]: name for name in ("ppp", "pp", "p", "mp", "mf", "f", "ff", "fff")}
_PEDALS = {value: f"!{name}!" for name, value in PEDALS.items()}
# abc2midi passes over what is in brackets, and takes names of up to seven characters.
_KIND_OF_CHORD = re.compile(r"[A-G][#b]?+([\w#+-]{1,7})(?:[(/]|$)")
_COMMON_CHORDS = {"m", "7", "m7", "maj7", "6", "m6", "9", "m9", "dim", "dim7", "aug", "sus4", "m7b5"}


class _Span(Struct, frozen=True):
    start: int
    end: int
    note: Note


class _Slice(Struct, frozen=True):
    """A stretch of a bar in which nothing starts or stops."""

    start: int
    end: int
    sounding: list[_Span]

    @property
    def loudest(self) -> int:
        """The velocity of what is struck here, or 0."""
        return max((span.note.velocity for span in self.sounding if span.start == self.start), default=0)


def quantise(notes: Iterable[Note], grid: float = 0.25) -> list[Note]:
    """Move each start and end to the nearest multiple of `grid` quarter notes. No note becomes shorter than that."""
    if not 1 / 128 <= grid <= 16:
        raise KjError(f"{grid} is not a grid", "use a length in quarter notes, such as 0.25 for sixteenths")
    step, moved = Fraction(grid).limit_denominator(1000), []
    for note in notes:
        start = max(0, math.floor(note.onset / grid + 0.5))
        steps = max(1, math.floor((note.onset + note.length) / grid + 0.5) - start)
        moved.append(replace(note, onset=float(start * step), length=float(steps * step)))
    return sorted(moved, key=lambda note: note.onset)


def write_abc(score: Score, *, unit: str = "1/8", header: bool = True) -> str:
    """Velocities become the nearest dynamic.

    With no header there are only bars, under a V: line each if there are several voices: nothing but notes.
    `read_phrase` reads those back, given the same key, meter and unit.
    """
    key = fields.read_key(score.key).key or fields.C_MAJOR
    meter, length = fields.read_meter(score.meter), fields.read_unit(unit)
    voices: dict[str, list[_Span]] = {note.voice: [] for note in score.notes}
    for note in sorted(score.notes, key=lambda note: (note.onset, note.pitch)):
        if not 0 <= note.pitch <= 127:
            raise KjError(f"{note.pitch} is not a MIDI pitch", "use 0 to 127")
        start = _tick(note.onset)
        voices[note.voice].append(_Span(start, max(start + 1, _tick(note.onset + note.length)), note))
    end = max([_tick(score.length), *(span.end for spans in voices.values() for span in spans)])
    end = end or round((meter.bar or 4) * _TICKS)

    lines, ids = [], set[str]()
    if header:
        lines += ["X:1", f"T:{_plain(score.title) or 'Untitled'}", f"M:{meter.name}", f"L:{length / 4}"]
        lines += [_tempo(tempo.bpm) for tempo in score.tempos if _tick(tempo.onset) == 0][-1:]
        lines += [*_chord_names(score.chords), f"K:{key.name}"]
    drummers = [voice for voice, spans in voices.items() if header and all(map(_is_drum, spans))]
    kit = _kit({span.note.pitch for voice in drummers for span in voices[voice]})
    for voice, spans in sorted((voices or {"1": []}).items(), key=lambda entry: entry[0] in drummers):
        changes = _changes(score, voice, spans, is_first=not ids, is_alone=len(voices) < 2) if header else {}
        signs = _signs(score, voice, is_first=not ids) if header else {}
        id = re.sub(r"[^\w./-]", "_", voice) or "_"
        while id in ids:
            id += "_"
        ids.add(id)
        if voice in drummers:
            lines += [f"V:{id} clef=perc", "K:C clef=perc"]
        elif len(voices) > 1 or (header and id != "1"):
            is_low = header and median(span.note.pitch for span in spans) < _LOWEST_TREBLE
            lines.append(f"V:{id}{' clef=bass' * is_low}")
        lines += [f"%%{change.removeprefix('I:')}" for change in changes.pop(0, [])]
        for tick, later in changes.items():
            signs[tick] = "".join(f"[{change}]" for change in later) + signs.get(tick, "")
        if voice in drummers:
            lines += _maps(kit)
            scribe = _Scribe(fields.C_MAJOR, meter, length, signs, {}, kit)
        else:
            keys = {_tick(change.onset): change.text for change in score.keys if header}
            scribe = _Scribe(key, meter, length, signs, keys, {})
        bars = list(scribe.bars(spans, end))
        bars[-1] += "".join(sign for tick, sign in sorted(signs.items()) if tick >= end)
        lines += [" | ".join(bars[at : at + _BARS_TO_A_LINE]) + " |" for at in range(0, len(bars), _BARS_TO_A_LINE)]
    return "\n".join(lines) + "\n"


def _is_drum(span: _Span) -> bool:
    return span.note.channel == DRUM_CHANNEL and span.note.pitch in percussion.NAMES


def _kit(drums: set[int]) -> dict[int, str]:
    return {drum: _name(*spelling) for drum, spelling in sorted(percussion.spell(drums).items())}


def _maps(kit: dict[int, str]) -> Iterator[str]:
    """abc2midi reads only the one directive, and abcjs only the other."""
    for drum, note in kit.items():
        yield f"%%MIDI drummap {note} {drum}"
        yield f"%%percmap {note} {percussion.NAMES[drum]} {percussion.place_of(drum).shape}".rstrip()


def _name(step: int, octave: int, accidental: int | None) -> str:
    letter = LETTERS[step].lower() + "'" * (octave - 5) if octave > 4 else LETTERS[step] + "," * (4 - octave)
    return letter if accidental is None else _SIGNS[accidental] + letter


def _tick(beats: float) -> int:
    if not 0 <= beats <= LONGEST_TUNE:
        raise KjError(f"beat {beats:g} cannot be written as ABC", f"keep to beats 0 to {LONGEST_TUNE:,}")
    return round(beats * _TICKS)


def _plain(text: str) -> str:
    """As a field's value, which nothing in it can end."""
    return re.sub(r"[\\%]|&(?=\S)", r"\\\g<0>", " ".join(text.split()))


def _tempo(bpm: float) -> str:
    return f"Q:1/4={round(bpm, 3):.7g}"


def _changes(score: Score, voice: str, spans: list[_Span], *, is_first: bool, is_alone: bool) -> dict[int, list[str]]:
    """The fields to put in a voice, by tick."""
    changes: defaultdict[int, list[str]] = defaultdict(list)
    channel = 0 if is_alone else None
    for start, wanted in {span.start: span.note.channel for span in spans}.items():
        if wanted != channel:
            changes[0 if start == spans[0].start else start].append(f"I:MIDI channel {wanted + 1}")
            channel = wanted
    channels = {span.note.channel for span in spans}
    for program in score.programs:
        if program.voice == voice:
            where = "" if channels == {program.channel} else f"{program.channel + 1} "
            changes[_tick(program.onset)].append(f"I:MIDI program {where}{program.program}")
    for tempo in score.tempos if is_first else []:
        if _tick(tempo.onset):
            changes[_tick(tempo.onset)].append(_tempo(tempo.bpm))
    return changes


def _signs(score: Score, voice: str, *, is_first: bool) -> dict[int, str]:
    """What stands before a voice's notes, by tick. The top staff has all that concerns the whole band."""
    signs: defaultdict[int, str] = defaultdict(str)
    for marker in score.markers if is_first else []:
        signs[_tick(marker.onset)] += f"[P:{_enclosed(marker.text)}]"
    for control in score.controls:
        if control.voice == voice:
            signs[_tick(control.onset)] += _control(control)
    for direction in score.directions if is_first else []:
        signs[_tick(direction.onset)] += f'"^{_enclosed(direction.text)}"'
    for chord in score.chords if is_first else []:
        signs[_tick(chord.onset)] += f'"{"^" * (chord.text == NO_CHORD)}{_enclosed(chord.text)}"'
    return signs


def _chord_names(chords: list[Label]) -> Iterator[str]:
    """abc2midi would strum the symbols over the band, and it complains of each kind of chord that it does not know."""
    if chords:
        yield "%%MIDI gchordoff"
    kinds = (found[1] for chord in chords if (found := _KIND_OF_CHORD.match(chord.text)))
    for kind in dict.fromkeys(kind for kind in kinds if kind not in _COMMON_CHORDS):
        if chord := sounding(f"C{kind}"):
            yield f"%%MIDI chordname {kind} {' '.join(map(str, dict.fromkeys(chord.tones)))}"


def _enclosed(text: str) -> str:
    """For quotes or brackets, which nothing in it can end."""
    return re.sub(r'["%&\[\\\]|]', lambda sign: f"\\u{ord(sign[0]):04x}", " ".join(text.split()))


def _control(control: Control) -> str:
    if control.controller == BEND:
        high, low = divmod(control.value + 8192, 128)
        return f"[I:MIDI pitchbend {low} {high}]"
    if control.controller == SUSTAIN and control.value in _PEDALS:
        return _PEDALS[control.value]
    return f"[I:MIDI control {control.controller} {control.value}]"


def _spellings(key: Key) -> dict[int, tuple[int, int]]:
    """A step and an alteration for each pitch class: the key's own, else a natural, else the nearest by fifths."""
    # ABC has no triple sharp or flat, which the furthest keys would otherwise reach.
    lowest = min(max(key.fifths - 2, -14), 9)
    by_fifths = [((3 + 4 * place) % 7, place // 7) for place in range(lowest, lowest + 12)]
    choices = [*by_fifths, *((step, 0) for step in range(7)), *enumerate(key.signature)]
    return {(SEMITONES[step] + alter) % 12: (step, alter) for step, alter in choices}


class _Scribe:
    """Writes one voice. Notes that overlap become chords, with a tie on each head that goes on."""

    def __init__(
        self, key: Key, meter: Meter, unit: Fraction, signs: dict[int, str], keys: dict[int, str], kit: dict[int, str]
    ) -> None:
        """Signs and changes of key are by tick. A kit has the note for each drum."""
        self.key, self.unit, self.signs, self.keys, self.kit = key, unit * _TICKS, signs, keys, kit
        self.bar = round((meter.bar or 4) * _TICKS)
        # Notes are beamed by this many ticks.
        self.beat = 4 * _TICKS * (3 if meter.is_compound else 1) // meter.unit
        self.beat *= 2 if (meter.count, meter.unit) == (4, 4) and not kit else 1
        self.dynamic = _DYNAMICS[DEFAULT_VELOCITY]
        self.altered: dict[int, tuple[int, int]] = {}
        self.spellings = _spellings(key)
        # The velocity of most of this bar's drums. They have one dynamic to a bar, and accents.
        self.level = DEFAULT_VELOCITY

    def bars(self, spans: list[_Span], end: int) -> Iterator[str]:
        cuts = {end, *range(0, end, self.bar), *(tick for tick in [*self.signs, *self.keys] if tick < end)}
        cuts |= {tick for span in spans for tick in (span.start, span.end)}
        waiting, sounding, slices = spans[::-1], list[_Span](), []
        for start, stop in pairwise(sorted(cuts)):
            # Those that go on stand first, which is how a reader tells them from a new note of the same pitch.
            sounding = [span for span in sounding if span.end > start]
            while waiting and waiting[-1].start == start:
                sounding.append(waiting.pop())
            slices.append(_Slice(start, stop, sounding))
            if stop % self.bar == 0 or stop == end:
                self.altered = {}
                self.level = median_low([loudest for piece in slices if (loudest := piece.loudest)] or [self.level])
                yield "".join(self._groups(slices)).strip()
                slices = []

    def _groups(self, slices: list[_Slice]) -> Iterator[str]:
        """Slices that leave the binary grid by thirds, fifths or sevenths, until they are back on it, are a tuplet."""
        group: list[_Slice] = []
        for piece in slices:
            group.append(piece)
            if piece.end % 315 and piece is not slices[-1]:
                continue
            notes = 315 // math.gcd(315, *(member.end - member.start for member in group))
            time = {3: 2, 5: 4, 7: 4}.get(notes) if len(group) <= 64 else None
            if time or group[0].start % self.beat == 0 or group[0].end - group[0].start >= _TICKS:
                yield " "
            if time:
                yield "(3" if (notes, len(group)) == (3, 3) else f"({notes}:{time}:{len(group)}"
            yield from (self._slice(member, Fraction(notes, time) if time else 1) for member in group)
            group = []

    def _slice(self, piece: _Slice, stretch: Fraction | int) -> str:
        text = self.signs.get(piece.start, "")
        if name := self.keys.get(piece.start):
            self.key, self.altered = fields.read_key(name).key or fields.C_MAJOR, {}
            self.spellings = _spellings(self.key)
            text = f"[K:{self.key.name}]{text}"
        if struck := piece.loudest:
            level = self.level if self.kit else struck
            dynamic = _DYNAMICS[min(_DYNAMICS, key=lambda velocity: abs(velocity - level))]
            text += f"!{dynamic}!" if dynamic != self.dynamic else ""
            text += "!>!" if struck >= level + _ACCENT else ""
            self.dynamic = dynamic
        length = (piece.end - piece.start) * stretch / self.unit
        size = "" if length == 1 else str(length).removeprefix("1") if length.numerator == 1 else str(length)
        heads = [(self._spell(span.note), "-" if span.end > piece.end else "") for span in piece.sounding]
        if len(heads) > 1:
            return f"{text}[{''.join(map(''.join, heads))}]{size}"
        name, tie = heads[0] if heads else ("z", "")
        return text + name + size + tie

    def _spell(self, note: Note) -> str:
        """With an accidental wherever readers could differ over how far an earlier one reaches."""
        if self.kit:
            return self.kit[note.pitch]
        signature = self.key.signature
        step, alter = self.spellings[note.pitch % 12]
        octave = (note.pitch - SEMITONES[step] - alter) // 12 - 1
        is_understood = self.altered[step] == (octave, alter) if step in self.altered else alter == signature[step]
        if not is_understood:
            self.altered[step] = octave, alter
        return _name(step, octave, None if is_understood else alter)
