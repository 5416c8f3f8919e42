"""Reads the lines of one tune: its fields and directives here, and its music through `body`."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

from kaijutsu.music import fields
from kaijutsu.music.body import SYMBOLS, long_name, read_music
from kaijutsu.music.errors import AbcError, Place, TooMuch
from kaijutsu.music.fields import quoted, whole_number
from kaijutsu.music.lenient import SPOKEN, Slips, nearest_value, remarks
from kaijutsu.music.percussion import DrumMap
from kaijutsu.music.score import BEND
from kaijutsu.music.voice import VoiceReader
from kaijutsu.music.written import Channel, Clef, Controller, Instrument, Item, Key, Meter, Mute, Part, Tune, Voice
from kaijutsu.types.errors import KjError

Line = tuple[int, str]

MOST_VOICES = 128
LONGEST_TEXT = 1_000_000

# "A:|" and "c::" begin with a note.
FIELD = re.compile(r"\s*(?![A-Ga-gxz]:[|:])([A-Za-z+]):\s*")
_COMMENT = re.compile(r"(?<!\\)%.*")
_SYMBOL = re.compile(r"([~.H-Wh-w])\s*=\s*(?:[!+](\S+)[!+]|\".*\")")
_SENTENCE = re.compile(r"[A-Za-z\s.,'?;*#`()-]++!*")
_WORD = re.compile("[A-Za-z]+")
_DRUM_STAFF = fields.Staff(clef=Clef("perc", 3))


class TuneReader:
    def __init__(
        self, start: Place, key: Key, meter: Meter, unit: Fraction | None, *, is_lenient: bool = False
    ) -> None:
        """With no unit, it follows from the header's meter. A lenient reader warns of a slip, and reads on."""
        self.tune = Tune(start)
        self._slips = Slips(self.tune.warnings, are_forgiven=is_lenient)
        self._drums = DrumMap()
        self._mapped_at: Place | None = None
        self._has_percmap = False
        self._shared = VoiceReader(Voice("", key, meter), unit or Fraction(1, 2), self._drums, self._slips)
        self._has_unit = unit is not None
        self._voices: dict[str, VoiceReader] = {}
        self._selected: VoiceReader | None = None
        self._symbols = dict(SYMBOLS)
        self._in_header = True
        self._has_key = False
        self._speed: tuple[str, Place] | None = None
        self._order_place = start
        self._part: str | None = None
        # What the header asks of a voice before it has named any.
        self._waiting: list[Item] = []

    def read(self, lines: Iterable[Line]) -> Tune:
        for number, line in _logical(lines):
            self._slips.line_length = len(line)
            if field := FIELD.match(line):
                value = _COMMENT.sub("", line[field.end() :]).strip()
                self._apply(field[1], value, Place(number, field.end() + 1))
            elif line.startswith("%%"):
                self._apply("I", _COMMENT.sub("", line[2:]).strip(), Place(number, 3))
            else:
                self._music(number, line)
        return self._finish()

    def _music(self, number: int, line: str) -> None:
        # After a K:, a line that only happens to spell a word is music. One that ends as a sentence is not.
        if (not self._has_key or line.rstrip()[-1] in ".!?") and (prose := _prose(line)):
            error = KjError(f"{quoted(prose)} is not ABC music", "send only ABC; if these are notes, add a bar line")
            self._slips.forgive(Place(number, line.index(prose) + 1), error)
            return
        for start, end in remarks(line, self._symbols) if self._slips.are_forgiven else ():
            self._slips.forgive(Place(number, start + 1), KjError(f"{quoted(line[start:end])} is not ABC music"))
            line = line[:start] + " " * (end - start) + line[end:]
        if self._slips.are_forgiven and (mailed := line.find("=3D")) >= 0:
            self._slips.forgive(Place(number, mailed + 1), KjError('"=3D" is how mail spells ='), "it is read as that")
            line = line.replace("=3D", "``=")
        read_music(line, number, self._current, self._apply, self._symbols)

    def _finish(self) -> Tune:
        tune = self.tune
        for voice in self._voices.values():
            voice.finish()
        tune.voices = [voice.voice for voice in self._voices.values() if voice.has_music]
        if not tune.voices:
            hint = "write notes after the header, like CDEF|G4|, with no empty line before them"
            raise AbcError(tune.place, "there is no music here", hint)
        if self._mapped_at and not any(voice.is_drums for voice in self._voices.values()):
            tune.warnings.append((self._mapped_at, "no voice has clef=perc or channel 10, so drum maps are ignored"))
        parts = {item.name for voice in tune.voices for item in voice.items if isinstance(item, Part)}
        if missing := sorted(set(tune.order) - parts):
            tune.warnings.append((self._order_place, f"there is no part {missing[0]}, so the order is ignored"))
            tune.order = ""
        return tune

    def _current(self) -> VoiceReader:
        self._end_header()
        voice = self._selected = self._selected or self._first()
        if self._part is not None and voice.part != self._part:
            voice.part = self._part
            voice.voice.items.append(Part(self._part))
        return voice

    def _first(self) -> VoiceReader:
        if not self._voices and self._has_percmap:
            self._shared.set_staff(_DRUM_STAFF)
        return next(iter(self._voices.values()), None) or self._voice("1")

    def _voice(self, id: str) -> VoiceReader:
        if id not in self._voices:
            if len(self._voices) == MOST_VOICES:
                raise TooMuch(f"there are more than {MOST_VOICES} voices", "use fewer")
            self._voices[id] = self._shared.sibling(id)
            for item in self._waiting:
                self._voices[id].ask(item)
            self._waiting = []
        return self._voices[id]

    def _affected(self) -> list[VoiceReader]:
        """A setting is for every voice until the body picks one or has music."""
        return [self._selected] if self._selected and not self._in_header else [self._shared, *self._voices.values()]

    def _end_header(self) -> None:
        if not self._in_header:
            return
        if not self._has_unit and 0 < self._shared.meter.bar < 3:
            for voice in self._affected():
                voice.set_unit(Fraction(1, 4))
        self._in_header = False
        if self._speed:
            self._apply("Q", *self._speed)

    def _apply(self, letter: str, value: str, place: Place) -> None:
        try:
            self._field(letter, value, place)
        except KjError as error:
            nearest = nearest_value(letter, value) if self._slips.are_forgiven else None
            if nearest in (None, value):
                self._slips.forgive(place, error)
            else:
                self._slips.forgive(place, error, f"it is read as {letter}:{nearest}")
                self._apply(letter, nearest, place)

    def _field(self, letter: str, value: str, place: Place) -> None:
        tune = self.tune
        match letter:
            case "X":
                tune.number = int(value) if re.fullmatch("[0-9]{1,15}", value) else None
            case "T":
                tune.title = tune.title or fields.read_text(value)
            case "C":
                tune.composer = tune.composer or fields.read_text(value)
            case "K":
                staff = fields.read_key(value, self._affected()[0].key)
                for voice in self._affected():
                    voice.set_staff(staff)
                if self._in_header:
                    self._selected = None
                self._has_key = True
                self._end_header()
            case "M":
                meter = fields.read_meter(value)
                for voice in self._affected():
                    voice.set_meter(meter)
            case "L":
                unit, self._has_unit = fields.read_unit(value), True
                for voice in self._affected():
                    voice.set_unit(unit)
            case "Q" if self._in_header:
                # It may count in a unit that a later field gives.
                self._speed = value, place
            case "Q":
                speed = fields.read_speed(value, self._affected()[0].unit)
                if any(voice.has_music for voice in self._voices.values()):
                    self._current().voice.items.append(speed)
                else:
                    tune.speed = speed
            case "P" if self._in_header:
                tune.order, self._order_place = fields.read_order(value) or "", place
                if value and not tune.order:
                    tune.warnings.append((place, f"{quoted(value)} is not an order of parts, and is ignored"))
            case "P":
                value = fields.read_text(value)
                self._part = value or self._part
                if self._selected and self._selected.part == value:
                    # The same part, begun again.
                    self._selected.part = None
            case "V":
                id, staff = fields.read_voice(value)
                self._selected = self._voice(id)
                self._selected.set_staff(staff)
            case "U" if symbol := _SYMBOL.fullmatch(value):
                self._symbols[symbol[1]] = "" if symbol[2] in (None, "nil", "none") else long_name(symbol[2])
            case "w" if self._selected:
                self._selected.sing(value)
            case "m":
                tune.warnings.append((place, "macros are not expanded"))
            case "k" | "l" | "q":
                tune.warnings.append((place, f"{letter}: is no field, and is ignored; write {letter.upper()}:"))
            case "I":
                self._instruct(value, place)

    def _instruct(self, value: str, place: Place) -> None:
        # An = is a natural before a drum's note, and elsewhere stands for a space.
        match re.sub(r"(?<=\S)=|=(?![A-Ga-g]\b)", " ", value).split():
            case ["MIDI", "drummap", *rest] | ["percmap", *rest] as words:
                self._drums.add(rest)
                self._mapped_at = self._mapped_at or place
                if words[0] == "percmap":
                    self._has_percmap = True
                    if self._selected and not self._in_header:
                        self._selected.set_staff(_DRUM_STAFF)
            case ["MIDI", "control" | "pitchbend", "bass" | "chord", *_]:
                # For an accompaniment made of the chord symbols, which are not played.
                pass
            case ["MIDI", "control", *rest]:
                self._ask(Controller(*_two_bytes(rest, "%%MIDI control 7 100")))
            case ["MIDI", "pitchbend", *rest]:
                # abc2midi sends the low byte first, though its guide says the opposite.
                low, high = _two_bytes(rest, "%%MIDI pitchbend 0 64")
                self._ask(Controller(BEND, high * 128 + low - 8192))
            case ["propagate-accidentals", "not" | "octave" | "pitch" as reach]:
                for voice in self._affected():
                    voice.reach = reach
            case ["MIDI", "program", *rest]:
                numbers = [word for word in rest[:2] if not word.isalpha()] or rest[:1] or [""]
                channel = _channel(numbers[0]) if numbers[1:] else None
                self._ask(Instrument(whole_number(numbers[-1], "a MIDI program", 0, 127), channel))
            case ["MIDI", "channel", *rest]:
                self._ask(Channel(_channel("".join(rest[:1]))))
            case ["MIDI", "transpose", semitones]:
                for voice in self._affected():
                    voice.midi_transpose = whole_number(semitones, "a transposition", -60, 60)
            case ["MIDI", "voice", *rest]:
                named = self._voice(rest[0]) if rest and rest[0] not in ("instrument", "bank", "mute") else None
                self._ask(Mute("mute" in rest), named)
                if "instrument" in rest[:-1]:
                    number = whole_number(rest[rest.index("instrument") + 1], "an instrument", 1, 128)
                    self._ask(Instrument(number - 1), named)

    def _ask(self, item: Item, voice: VoiceReader | None = None) -> None:
        if voice is None and self._selected and not self._in_header:
            voice = self._current()
        voice = voice or self._selected or next(iter(self._voices.values()), None)
        (voice.ask if voice else self._waiting.append)(item)


def _two_bytes(words: list[str], example: str) -> tuple[int, int]:
    if len(words) < 2:
        raise KjError("this directive lacks a number", f"give it two, like {example}")
    return whole_number(words[0], "a MIDI value", 0, 127), whole_number(words[1], "a MIDI value", 0, 127)


def _channel(word: str) -> int:
    return whole_number(word, "a MIDI channel", 1, 16) - 1


def _logical(lines: Iterable[Line]) -> Iterator[Line]:
    """Without comments, empty lines and typeset text, and with each +: joined to its field."""
    kept: list[tuple[int, list[str]]] = []
    size, is_text, in_field = 0, False, False
    for number, line in lines:
        if (size := size + len(line) + 1) > LONGEST_TEXT:
            raise AbcError(Place(number, 1), f"this tune is longer than {LONGEST_TEXT:,} characters", "split it up")
        start = line.lstrip()
        if is_text or start.startswith("%%begin"):
            is_text = not start.startswith("%%end")
        elif start.startswith("+:") and in_field:
            kept[-1][1].append(start[2:])
        elif start.startswith("%%"):
            kept.append((number, [start]))
            in_field = False
        elif start and start[0] != "%":
            kept.append((number, [line]))
            in_field = FIELD.match(line) is not None
    for number, pieces in kept:
        yield number, " ".join(_COMMENT.sub("", piece).strip() for piece in pieces) if pieces[1:] else pieces[0]


def _prose(line: str) -> str | None:
    """A line of only letters and punctuation that reads as words, even where it would also read as notes."""
    text = line.partition("%")[0].strip()
    if not _SENTENCE.fullmatch(text):
        return None
    words = [word for word in _WORD.findall(text) if word[1:]]
    is_spoken = any(word[2:] for word in words) and all(map(SPOKEN.fullmatch, words))
    is_spoken = is_spoken and (text.strip("*` ").upper() == "ABC" or all(word[1:].islower() for word in words))
    return text if is_spoken or text[-1] in ".!?" or re.search("[H-WYh-wy]", text) else None
