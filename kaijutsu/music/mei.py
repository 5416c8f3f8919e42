"""Writes a tune as MEI, the XML that the engraver reads. Anyone's words go in only as text."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, groupby
from statistics import median
from xml.etree.ElementTree import Element, SubElement, tostring

from kaijutsu.music.errors import AbcError
from kaijutsu.music.fields import signature_of
from kaijutsu.music.measures import Measure, Setting, accented, as_drummed, measures
from kaijutsu.music.written import DYNAMICS, LETTERS, PEDALS, Clef, Event, Head, Key, Meter, Part, Speed, Tune, Voice
from kaijutsu.types.text import one_line, visible

MOST_MEASURES = 1000
MOST_SYMBOLS = 6000

_ACCIDENTALS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "x"}
_BARS = {"double": "dbl", "final": "end", "dotted": "dashed", "hidden": "invis", "single": "single"}
_ARTICULATIONS = {
    "staccato": "stacc",
    "accent": "acc",
    "tenuto": "ten",
    "wedge": "stacciss",
    "upbow": "upbow",
    "downbow": "dnbow",
    "open": "open",
    "snap": "snap",
}
_ORNAMENTS: dict[str, tuple[str, dict[str, str]]] = {
    "trill": ("trill", {}),
    "fermata": ("fermata", {"place": "above"}),
    "invertedfermata": ("fermata", {"place": "below", "form": "inv"}),
    "lowermordent": ("mordent", {"form": "lower"}),
    "uppermordent": ("mordent", {"form": "upper"}),
    "roll": ("turn", {"form": "upper"}),
    "turn": ("turn", {"form": "upper"}),
    "invertedturn": ("turn", {"form": "lower"}),
    "segno": ("repeatMark", {"func": "segno"}),
    "coda": ("repeatMark", {"func": "coda"}),
}
# MEI has no word for the last two, so they go by their numbers in SMuFL. A triangle is drawn as a square:
# verovio's fonts have none, and it crashes on a glyph that they lack.
_HEADS = {"x": "x", "diamond": "diamond", "circle-x": "U+E0B3", "triangle": "U+E0B9"}
_WORDS = {"D.C.": "D.C.", "D.S.": "D.S.", "dacapo": "Da Capo", "dacoda": "Da Coda", "fine": "Fine"}
_BEATS: dict[Fraction | None, str] = {Fraction(1): "♩", Fraction(3, 2): "♩.", Fraction(1, 2): "♪"}
# Every value that one symbol can show, longest first: its length, its MEI name and its dots.
_VALUES = sorted(
    (
        (Fraction(8, 2**power) * (2 - Fraction(1, 2**dots)), str(2 ** (power - 1)) if power else "breve", dots)
        for power in range(9)
        for dots in range(3)
    ),
    reverse=True,
)


def write_mei(tune: Tune) -> str:
    is_band = len(tune.voices) > 1
    drawn = [accented(voice) if _is_redrawn(voice) else voice for voice in tune.voices]
    voices = [measures(voice, spell_out_rests=is_band, most=MOST_MEASURES) for voice in drawn]
    longest = max(map(len, voices))
    if longest > MOST_MEASURES or longest * len(voices) + sum(map(_size, tune.voices)) > MOST_SYMBOLS:
        raise AbcError(tune.place, "this tune is too long to engrave", "split it into shorter tunes")
    if tune.speed:
        voices[0][0].headings.append(tune.speed)

    mei = Element("mei", xmlns="http://www.music-encoding.org/ns/mei", meiversion="5.1")
    score = mei
    for tag in ("music", "body", "mdiv", "score"):
        score = SubElement(score, tag)
    ids = count(1)
    staves = [_Staff(str(number), voice, ids, is_band) for number, voice in enumerate(tune.voices, 1)]
    _open(SubElement(score, "scoreDef"), tune, staves)
    section = parent = SubElement(score, "section")
    ending = None
    for index in range(longest):
        row = [voice[index] if index < len(voice) else Measure([[]]) for voice in voices]
        lead = next(voice[index] for voice in voices if index < len(voice))
        if lead.ending is not ending:
            ending = lead.ending
            label = _shown(f"{ending.label}.") if ending else ""
            parent = SubElement(section, "ending", n=label, label=label) if ending else section
        if any(measure.settings for measure in row):
            group = SubElement(SubElement(parent, "scoreDef"), "staffGrp")
            for staff, measure in zip(staves, row, strict=True):
                staff.define(group, measure.settings)
        element = SubElement(parent, "measure", right=_right(lead))
        if lead.opens_repeat:
            element.set("left", "rptstart")
        for staff, measure in zip(staves, row, strict=True):
            staff.write(element, measure)
        element[:] = sorted(element, key=lambda child: child.tag != "staff")
    return tostring(mei, encoding="unicode")


def _is_redrawn(voice: Voice) -> bool:
    """Drums that were written only to be played, as pitches on channel 10, are drawn as a drummer would write them."""
    return voice.is_drums and not (voice.clef and voice.clef.shape == "perc")


def _size(voice: Voice) -> int:
    events = [item for item in voice.items if isinstance(item, Event)]
    return len(voice.items) + sum(
        len(event.heads[1:]) + len(event.graces) + len(event.marks) + len(event.texts) for event in events
    )


def _shown(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", visible(one_line(text, 80)))


def _open(definition: Element, tune: Tune, staves: list["_Staff"]) -> None:
    if tune.title or tune.composer:
        head = SubElement(definition, "pgHead", func="first")
        SubElement(head, "rend", halign="center", valign="top", fontsize="x-large").text = _shown(tune.title)
        SubElement(head, "rend", halign="right", valign="bottom", fontstyle="italic").text = _shown(tune.composer)
    group = SubElement(definition, "staffGrp", {"symbol": "bracket", "bar.thru": "true"} if staves[1:] else {})
    for staff, voice in zip(staves, tune.voices, strict=True):
        element = staff.define(group, [staff.clef, voice.key, voice.meter])
        if name := voice.name or ("" if voice.id.isdigit() or not staves[1:] else voice.id):
            SubElement(element, "label").text = _shown(one_line(name, 20))


def _right(measure: Measure) -> str:
    return "invis" if measure.bar is None else "rptend" if measure.bar.closes else _BARS[measure.bar.style]


def _values(length: Fraction) -> list[dict[str, str]]:
    """The symbols to tie together for a length. One that no symbols add up to gets the nearest."""
    values: list[dict[str, str]] = []
    if length.denominator.bit_count() > 1 or length < _VALUES[-1][0]:
        length = min((value for value, _, dots in _VALUES if dots < 2), key=lambda value: abs(value - length))
    for value, name, dots in _VALUES:
        while value <= length and len(values) < 4:
            values.append({"dur": name, "dots": str(dots)} if dots else {"dur": name})
            length -= value
    return values


class _Staff:
    def __init__(self, number: str, voice: Voice, ids: Iterator[int], is_in_band: bool) -> None:
        self.number, self.ids, self.is_in_band = number, ids, is_in_band
        octaves = [head.octave for item in voice.items if isinstance(item, Event) for head in item.heads]
        self.clef = voice.clef or (Clef("F", 4) if octaves and median(octaves) < 4 else Clef())
        self.clef = Clef("perc", 3) if voice.is_drums else self.clef
        self.drum_beat = voice.meter.beat if _is_redrawn(voice) else None
        self.measure = Element("measure")
        self.layer = 0
        # What has begun and not yet ended: the measure that it is drawn from, and the id that it starts at.
        self.ties: dict[int, dict[tuple[int, int], tuple[Element, str]]] = {}
        self.slurs: list[tuple[Element, str]] = []
        self.hairpin: tuple[Element, str, str] | None = None
        self.in_word: dict[int, bool] = {}

    def define(self, group: Element, settings: list[Setting]) -> Element:
        element = SubElement(group, "staffDef", n=self.number, lines="5")
        for setting in {type(setting): setting for setting in settings}.values():
            self._setting(element, setting)
        return element

    def _setting(self, parent: Element, setting: Setting) -> None:
        match setting:
            case Clef(shape, line, octaves):
                self.clef = setting
                shift = {"dis": "8", "dis.place": "above" if octaves > 0 else "below"} if octaves else {}
                SubElement(parent, "clef", shift, shape=shape, line=str(line))
            case Key() if self.clef.shape == "perc":
                SubElement(parent, "keySig", sig="0")
            case Key(_, fifths, signature) if abs(fifths) <= 7 and signature == signature_of(fifths):
                SubElement(parent, "keySig", sig=f"{abs(fifths)}{'s' if fifths > 0 else 'f'}" if fifths else "0")
            case Key(_, _, signature):
                key, alters = SubElement(parent, "keySig"), dict(zip(LETTERS.lower(), signature, strict=True))
                for letter in [*(x for x in "beadgcf" if alters[x] < 0), *(x for x in "fcgdaeb" if alters[x] > 0)]:
                    SubElement(key, "keyAccid", pname=letter, accid=_ACCIDENTALS[alters[letter]])
            case Meter(name, beats, unit) if beats:
                symbol = {"C": {"sym": "common"}, "C|": {"sym": "cut"}}.get(name, {})
                SubElement(parent, "meterSig", symbol, count=str(beats), unit=str(unit))

    def write(self, element: Element, measure: Measure) -> None:
        self.measure = element
        staff = SubElement(element, "staff", n=self.number)
        for self.layer, items in enumerate(measure.layers[:4]):
            layer = SubElement(staff, "layer", n=str(self.layer + 1))
            if len(items) == 1 and isinstance(rest := items[0], Event) and rest.bars:
                is_many = rest.bars > 1 and not self.is_in_band and not rest.is_hidden
                tag = "mSpace" if rest.is_hidden else "multiRest" if is_many else "mRest"
                self._adorn(rest, [self._add(layer, tag, {"num": str(rest.bars)} if is_many else {})])
            else:
                self._run(layer, as_drummed(items, self.drum_beat) if self.drum_beat else items, 0)
        for heading in measure.headings[:4] if self.number == "1" else []:
            self._heading(heading)
        if measure.bar:
            last = [f"#{note.get('xml:id')}" for note in staff.iter() if note.get("xml:id")][-1:]
            for id in last:
                self._mark(id, measure.bar.marks[:8], measure.bar.texts[:8])

    def _heading(self, heading: Part | Speed) -> None:
        if isinstance(heading, Part):
            label = SubElement(self.measure, "reh", staff="1", tstamp="1", place="above")
            SubElement(label, "rend", rend="box").text = _shown(heading.name)
            return
        beat = heading.beat and f"{_BEATS.get(heading.beat) or heading.beat / 4} = {heading.per_minute:g}"
        text = _shown(f"{heading.words} {beat or ''}")
        SubElement(self.measure, "tempo", staff="1", tstamp="1", place="above").text = text

    def _run(self, parent: Element, items: list[Event | Setting], depth: int) -> None:
        """Tuplets hold beams, and beams hold notes."""
        for tuplets, run in groupby(items, lambda i: i.tuplets[depth : depth + 1] if isinstance(i, Event) else ()):
            if tuplets:
                ratio = {"num": str(tuplets[0].notes), "numbase": str(tuplets[0].in_time_of), "num.format": "count"}
                self._run(SubElement(parent, "tuplet", ratio), list(run), depth + 1)
                continue
            beams: list[list[Event | Setting]] = []
            for item in run:
                if beams and _has_flag(beams[-1][-1]) and _has_flag(item) and not getattr(item, "starts_beam", True):
                    beams[-1].append(item)
                else:
                    beams.append([item])
            for beam in beams:
                holder = SubElement(parent, "beam") if beam[1:] else parent
                for item in beam:
                    if isinstance(item, Event):
                        self._event(holder, item)
                    else:
                        self._setting(holder, item)

    def _add(self, parent: Element, tag: str, attributes: dict[str, str]) -> Element:
        return SubElement(parent, tag, attributes | {"xml:id": f"e{next(self.ids)}"})

    def _note(self, parent: Element, head: Head, attributes: dict[str, str], *, is_struck: bool = True) -> Element:
        if drum := head.drum:
            # Lines and spaces count from the bottom line, which is the treble staff's E.
            place = {"loc": str(7 * (drum.octave - 4) + drum.step - 2)}
            return self._add(
                parent, "note", attributes | place | ({"head.shape": _HEADS[drum.shape]} if drum.shape else {})
            )
        octave = min(9, max(0, head.octave + self.clef.octaves))
        note = self._add(parent, "note", attributes | {"pname": LETTERS[head.step].lower(), "oct": str(octave)})
        if head.accidental is not None and is_struck:
            note.set("accid", _ACCIDENTALS[head.accidental])
        return note

    def _graces(self, parent: Element, event: Event) -> None:
        stacks: list[list[Head]] = []
        for head in event.graces:
            stacks += [] if head.is_stacked else [[]]
            stacks[-1].append(head)
        holder = SubElement(parent, "beam") if stacks[1:] else parent
        value = {
            "grace": "unacc" if event.has_slashed_graces else "acc",
            "dur": "16" if stacks[1:] else "8",
            "stem.dir": "up",
        }
        for stack in stacks:
            chord = self._add(holder, "chord", value) if stack[1:] else holder
            for head in stack:
                self._note(chord, head, {} if stack[1:] else value)

    def _event(self, parent: Element, event: Event) -> None:
        self._graces(parent, event)
        values, symbols = _values(event.length), []
        for value in values:
            waiting, self.ties[self.layer] = self.ties.get(self.layer, {}), {}
            if not event.heads:
                symbols.append(self._add(parent, "space" if event.is_hidden else "rest", value))
                continue
            stem = {"stem.dir": "down" if self.layer else "up"} if event.heads[0].drum else {}
            chord = self._add(parent, "chord", value | stem) if event.heads[1:] else None
            for head in event.heads:
                holder, attributes = (parent, value | stem) if chord is None else (chord, {})
                note = self._note(holder, head, attributes, is_struck=value is values[0])
                id, line = f"#{note.get('xml:id')}", (head.step, head.octave)
                if tie := waiting.pop(line, None):
                    SubElement(tie[0], "tie", startid=tie[1], endid=id)
                if head.is_tied or value is not values[-1]:
                    self.ties[self.layer][line] = self.measure, id
            symbols.append(note if chord is None else chord)
        self._adorn(event, symbols)

    def _adorn(self, event: Event, symbols: list[Element]) -> None:
        first, last = (f"#{symbol.get('xml:id')}" for symbol in (symbols[0], symbols[-1]))
        self._mark(first, event.marks, event.texts)
        if not event.heads:
            return
        for mark in dict.fromkeys(event.marks):
            if mark in _ARTICULATIONS:
                SubElement(symbols[0], "artic", artic=_ARTICULATIONS[mark])
        for verse, syllable in enumerate(event.lyrics, 1):
            if syllable:
                was_in_word, self.in_word[verse] = self.in_word.get(verse), syllable.endswith("-")
                place = {"wordpos": "m" if was_in_word else "i", "con": "d"} if self.in_word[verse] else {}
                line = SubElement(symbols[0], "verse", n=str(verse))
                SubElement(line, "syl", place).text = _shown(syllable.removesuffix("-"))
        self.slurs += [(self.measure, first)] * min(event.slurs_opened, 4)
        for _ in range(min(event.slurs_closed, len(self.slurs))):
            measure, start = self.slurs.pop()
            if start != last:
                SubElement(measure, "slur", startid=start, endid=last)

    def _mark(self, id: str, marks: tuple[str, ...], texts: tuple[str, ...]) -> None:
        at = {"staff": self.number, "startid": id}
        for mark in dict.fromkeys(marks):
            if mark in DYNAMICS or mark == "sfz":
                SubElement(self.measure, "dynam", at, place="below").text = mark
            elif mark in _ORNAMENTS:
                SubElement(self.measure, _ORNAMENTS[mark][0], at | _ORNAMENTS[mark][1])
            elif mark in PEDALS:
                SubElement(self.measure, "pedal", at, dir="down" if PEDALS[mark] else "up")
            elif mark in _WORDS:
                SubElement(self.measure, "dir", at, place="above").text = _WORDS[mark]
            elif mark in ("crescendo(", "diminuendo("):
                self.hairpin = self.measure, id, "cres" if mark == "crescendo(" else "dim"
            elif mark in ("crescendo)", "diminuendo)") and self.hairpin and self.hairpin[1] != id:
                (measure, start, form), self.hairpin = self.hairpin, None
                SubElement(measure, "hairpin", staff=self.number, startid=start, endid=id, form=form, place="below")
        for text in texts:
            if text[0] not in "^_<>@":
                name = re.sub(r"(?<=[A-G])b|b(?=[0-9])", "♭", text).replace("#", "♯")
                SubElement(self.measure, "harm", at, place="above").text = _shown(name)
            elif text[1:].strip():
                SubElement(self.measure, "dir", at, place="below" if text[0] == "_" else "above").text = _shown(
                    text[1:]
                )


def _has_flag(item: Event | Setting) -> bool:
    return isinstance(item, Event) and bool(item.heads) and item.length < Fraction(15, 16)
