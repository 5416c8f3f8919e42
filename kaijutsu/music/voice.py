"""One voice while it is being read: what is in force, and what waits for the next note."""

import re
from fractions import Fraction

from kaijutsu.music.errors import Place, TooMuch
from kaijutsu.music.fields import ACCIDENTALS, Staff, quoted, read_text
from kaijutsu.music.lenient import Slips
from kaijutsu.music.percussion import DrumMap
from kaijutsu.music.score import DRUM_CHANNEL
from kaijutsu.music.written import (
    LETTERS,
    SEMITONES,
    Bar,
    Channel,
    Clef,
    Event,
    Head,
    Item,
    Key,
    Meter,
    Overlay,
    Tuplet,
    Voice,
)
from kaijutsu.types.errors import KjError

LONGEST_NOTE = 1024
DEEPEST_TUPLETS = 4

_LENGTH = re.compile(r"([0-9]{0,6})(?:(/{1,8})([0-9]{0,6}))?")
_SYLLABLE = re.compile(r"(?:\\-|[^\s\-_*|])+-?|[-_*|]")
_STEPS = {letter: (step % 7, 4 + step // 7) for step, letter in enumerate(LETTERS + LETTERS.lower())}


def multiplier(text: str) -> Fraction:
    """What "3/2", "/" or "//" after a note multiplies its length by."""
    if match := _LENGTH.fullmatch(text):
        above, slashes = int(match[1] or 1), len(match[2] or "")
        below = int(match[3] or 2) << (slashes - 1) if slashes else 1
        if above and below:
            return Fraction(above, below)
    raise KjError(f"{quoted(text)} is not a length", "write one like 2, 3/2 or /2, with no zero and at most six digits")


def bounded(length: Fraction) -> Fraction:
    if length > LONGEST_NOTE:
        raise TooMuch(f"this lasts more than {LONGEST_NOTE} quarter notes", "shorten it, or tie shorter notes")
    return length


class VoiceReader:
    def __init__(self, voice: Voice, unit: Fraction, drums: DrumMap | None = None, slips: Slips | None = None) -> None:
        self.voice = voice
        self.drums = drums or DrumMap()
        self.slips = slips or Slips([], are_forgiven=False)
        # The one that a directive has asked for.
        self.channel: int | None = None
        self.key, self.meter, self.clef = voice.key, voice.meter, voice.clef
        self.unit = unit
        self.octave = self.transpose = self.midi_transpose = 0
        # How far an accidental reaches in its bar: to every octave ("pitch"), its own "octave", or "not" at all.
        self.reach = "pitch"
        self.part: str | None = None
        self.has_music = False
        self.last: Event | None = None

        self.marks: list[str] = []
        self.texts: list[str] = []
        self.graces: list[Head] = []
        self.has_slashed_graces = False
        self.slurs = 0
        self.is_spaced = True

        self._accidentals: dict[tuple[int, int], int] = {}
        self._lengths: dict[str, Fraction] = {}
        self._tuplets: dict[Tuplet, int] = {}
        self._broken: tuple[Place, Event, Fraction] | None = None
        self._verse = self._verse_start = self._verse_end = 0

    def sibling(self, id: str) -> "VoiceReader":
        """A new voice under the same settings."""
        other = VoiceReader(Voice(id, self.key, self.meter, self.clef), self.unit, self.drums, self.slips)
        other.octave, other.transpose, other.reach = self.octave, self.transpose, self.reach
        other.midi_transpose = self.midi_transpose
        return other

    @property
    def has_drum_clef(self) -> bool:
        return self.clef is not None and self.clef.shape == "perc"

    @property
    def is_drums(self) -> bool:
        return self.has_drum_clef if self.channel is None else self.channel == DRUM_CHANNEL

    def ask(self, item: Item) -> None:
        self.voice.items.append(item)
        if isinstance(item, Channel):
            self.channel = item.number

    def set_unit(self, unit: Fraction) -> None:
        self.unit, self._lengths = unit, {}

    def set_meter(self, meter: Meter) -> None:
        self._change(self.meter, meter)
        self.meter = meter
        if not self.has_music:
            self.voice.meter = meter

    def set_staff(self, staff: Staff) -> None:
        if staff.key is not None:
            self._change(self.key, staff.key)
            self.key, self._accidentals = staff.key, {}
        if staff.clef is not None:
            self._change(self.clef, staff.clef)
            self.clef = staff.clef
        self.octave = self.octave if staff.octave is None else staff.octave
        self.transpose = self.transpose if staff.transpose is None else staff.transpose
        self.voice.name = staff.name or self.voice.name
        if not self.has_music:
            self.voice.key, self.voice.clef = self.key, self.clef

    def _change(self, old: Item | None, new: Key | Meter | Clef) -> None:
        if self.has_music and new != old:
            self.voice.items.append(new)

    def length(self, text: str) -> Fraction:
        if (length := self._lengths.get(text)) is None:
            length = self._lengths[text] = bounded(self.unit * multiplier(text))
        return length

    def head(self, sign: str | None, letter: str, octaves: str, length: Fraction) -> Head:
        step, octave = _STEPS[letter]
        octave += self.octave + (octaves.count("'") - octaves.count(",") if octaves else 0)
        reach = (step, octave if self.reach == "octave" else 0)
        if sign:
            alter = ACCIDENTALS[sign]
            if self.reach != "not":
                self._accidentals[reach] = alter
        else:
            alter = self._accidentals.get(reach, self.key.signature[step])
        head = Head(step, octave, alter if sign else None, 12 * (octave + 1) + SEMITONES[step] + alter, length)
        if self.is_drums:
            self.drums.strike(head, has_clef=self.has_drum_clef, by_position=self.channel is None)
        else:
            head.pitch += self.transpose + self.midi_transpose + (12 * self.clef.octaves if self.clef else 0)
        if not 0 <= head.pitch <= 127:
            raise KjError("this note is outside MIDI's range", "keep between C,,,,, and g''''")
        return head

    def add(self, place: Place, heads: list[Head], length: Fraction) -> Event:
        event = self.last = Event(place, heads, length, starts_beam=self.is_spaced, key=self.key)
        if self._broken:
            _scale(event, self._broken[2])
            self._broken = None
        if self._tuplets:
            event.tuplets = tuple(self._tuplets)
            self._tuplets = {tuplet: left - 1 for tuplet, left in self._tuplets.items() if left > 1}
        if self.marks or self.texts or self.graces or self.slurs:
            event.marks, event.texts, event.graces = tuple(self.marks), tuple(self.texts), tuple(self.graces)
            event.slurs_opened, event.has_slashed_graces = self.slurs, self.has_slashed_graces
            self.marks, self.texts, self.graces, self.slurs = [], [], [], 0
        self.is_spaced, self.has_music = False, True
        self.voice.items.append(event)
        return event

    def start_tuplet(self, notes: int, in_time_of: int | None, count: int | None) -> None:
        if len(self._tuplets) == DEEPEST_TUPLETS:
            raise KjError(f"tuplets nest more than {DEEPEST_TUPLETS} deep", "give each its notes before the next")
        usual = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(notes, 3 if self.meter.is_compound else 2)
        self._tuplets[Tuplet(notes, in_time_of or usual)] = count or notes

    def break_rhythm(self, place: Place, signs: str) -> None:
        if self.last is None or self.last.bars or self._broken or len(signs) > 3:
            raise KjError(f"{quoted(signs)} does not stand between two notes", "write A>B, A<B, A>>B or A>>>B")
        short = Fraction(1, 2 ** len(signs))
        first, second = (2 - short, short) if signs[0] == ">" else (short, 2 - short)
        _scale(self.last, first)
        self._broken = place, self.last, second

    @property
    def latest(self) -> Item | None:
        return self.voice.items[-1] if self.voice.items else None

    def lengthen(self, factor: Fraction) -> None:
        """The note that was just added."""
        assert self.last
        bounded(self.last.length * factor)
        _scale(self.last, factor)

    def add_bar(self, place: Place, style: str, closes: int, opens: int) -> None:
        # A dynamic or a chord symbol before a bar line is meant for the note after it.
        marks = tuple(mark for mark in self.marks if mark.strip("pmf"))
        texts = tuple(text for text in self.texts if text[0] not in LETTERS)
        if marks or texts:
            self.marks = [mark for mark in self.marks if not mark.strip("pmf")][-1:]
            self.texts = [text for text in self.texts if text[0] in LETTERS][-1:]
        else:
            del self.marks[:-1], self.texts[:-1]
        self.voice.items.append(Bar(place, style, closes, opens, marks, texts))
        self._accidentals, self.is_spaced = {}, True

    def add_overlay(self) -> None:
        self.voice.items.append(Overlay())
        self._accidentals, self.is_spaced, self.last = {}, True, None

    def sing(self, words: str) -> None:
        """A w: line goes with the notes since the last one; with none between, it is another verse."""
        if len(self.voice.items) > self._verse_end:
            self._verse, self._verse_start, self._verse_end = 0, self._verse_end, len(self.voice.items)
        else:
            self._verse += 1
        if self._verse > 9:
            return
        items = iter(self.voice.items[self._verse_start : self._verse_end])
        at_bar = True
        for syllable in _SYLLABLE.findall(words):
            if syllable == "|":
                at_bar = at_bar or any(isinstance(item, Bar) for item in items)
                continue
            at_bar = False
            note = next((item for item in items if isinstance(item, Event) and item.heads), None)
            if note and syllable not in "-_*":
                text = read_text(syllable.replace("\\-", "\u2010")).replace("~", " ")
                note.lyrics += ("",) * (self._verse - len(note.lyrics)) + (text,)

    def finish(self) -> None:
        if self._broken:
            place, first, second = self._broken
            self.slips.forgive(place, KjError("this broken rhythm has no second note", "write A>B or A<B"))
            _scale(first, 1 / (2 - second))


def _scale(event: Event, factor: Fraction) -> None:
    event.length *= factor
    for head in event.heads:
        head.length *= factor
