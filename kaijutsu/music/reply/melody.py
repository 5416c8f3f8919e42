"""Plays a take that is in ABC: respelt, read by the standard reader, and fitted to the bars."""

import re
from collections import Counter
from fractions import Fraction

from msgspec.structs import replace

from kaijutsu.music import fields, repeats
from kaijutsu.music.errors import AbcError, Place
from kaijutsu.music.perform import perform
from kaijutsu.music.reply.asked import Asked, Played, Repair
from kaijutsu.music.reply.bars import Written, fit
from kaijutsu.music.reply.header import Header
from kaijutsu.music.reply.lines import AGAIN
from kaijutsu.music.reply.passages import Passage, Staff
from kaijutsu.music.reply.spelling import CHORD, Habits, Respelt, length_of, masked, respell
from kaijutsu.music.tune import TuneReader
from kaijutsu.music.written import Bar, Ending, Event, Item, Overlay, Tune
from kaijutsu.types.errors import KjError

_MOST_SYMBOLS = 20_000
_MOST_VOICES = 8


def play_passage(passage: Passage, asked: Asked) -> Played:
    staves, repairs = passage.staves, list[Repair]()
    if any(staff.label.is_own for staff in staves.values()) and any(staff.label.other for staff in staves.values()):
        staves = {name: staff for name, staff in staves.items() if not staff.label.other}
        repairs.append(Repair(None, "the voices of other players were left out"))
    if len(staves) > _MOST_VOICES:
        raise KjError(f"it has over {_MOST_VOICES} voices", "write only your own part")
    if passage.has_words:
        repairs.append(Repair(None, "the words around the music were passed over"))
    voices = [_play_staff(staff, asked) for staff in staves.values()]
    notes = [replace(note, voice=str(n)) for n, voice in enumerate(voices, 1) for note in voice.notes]
    repairs += [repair for voice in voices for repair in voice.repairs]
    controls = [control for voice in voices for control in voice.controls]
    return Played(notes, max(voice.bars for voice in voices), repairs, controls)


def _play_staff(staff: Staff, asked: Asked) -> Played:
    spelt = _respelt(staff, asked)
    tune = _read(staff, spelt, asked)
    repairs = [Repair(None, message) for message in staff.bars[-1][0].repairs]
    items = tune.voices[0].items
    unrolled = _unrolled(items)
    as_written, in_order = _measured(items, spelt), _measured(unrolled, spelt)
    if len(in_order) > len(as_written) and asked.bars and not any(isinstance(item, Ending) for item in items):
        has_pickup = as_written[0].length <= asked.bar / 2
        if len(as_written) - has_pickup >= asked.bars:
            repairs.append(Repair(None, "the phrase was long enough without its repeat signs, and was played once"))
            unrolled, in_order = items, as_written
    flat = [replace(item, closes=0, opens=0) if isinstance(item, Bar) else item for item in unrolled]
    tune.voices[0].items = [item for item in flat if not isinstance(item, Ending)]
    played = fit(perform(tune, _MOST_SYMBOLS), in_order, asked)
    return replace(played, repairs=repairs + played.repairs)


def _respelt(staff: Staff, asked: Asked) -> list[Respelt]:
    texts = [cell.text for _, cell in staff.bars]
    is_listed = len(texts) > 1 and all(re.fullmatch(r"(?:\S*[^\s,], +)*\S*[^\s,]", text) for text in texts)
    if is_listed := is_listed and sum(bool(re.search("[0-9], ", text)) for text in texts) > 1:
        texts = [text.replace(", ", " ") for text in texts]
    whole = masked(" ".join(texts))
    key = fields.read_key(staff.bars[0][0].key).key or fields.C_MAJOR
    units = [header.unit for header, _ in staff.bars]
    lengths = Counter(length_of(text, unit, asked.meter) for text, unit in zip(texts, units, strict=True))
    habits = Habits(
        names_notes=bool(re.search("[A-Ga-g][,']*[#♭]" if key.fifths > 0 else "[A-Ga-g][,']*[#♭]|[ABDE]b", whole)),
        avoids_b_for_flat="_" in whole or key.fifths > 0,
        names_chords=not lengths[asked.bar] and all(re.match(rf"{CHORD} ", text) for text in texts) and len(texts) > 1,
    )
    usual = next((other for other in (asked.bar / 2, asked.bar * 2) if 2 * lengths[other] > len(texts)), asked.bar)
    spelt: list[Respelt] = []
    for text, (header, cell) in zip(texts, staff.bars, strict=True):
        if text != AGAIN:
            bar = respell(text, header.unit, asked.meter, (usual, asked.bar), habits)
        elif 0 <= (source := len(spelt) - 1 if cell.copies is None else asked.index(cell.copies)) < len(spelt):
            bar = replace(spelt[source], changes=[])
        else:
            raise KjError(f"bar {asked.number(len(spelt))} repeats one that is not before it", "write the notes out")
        spelt.append(replace(bar, changes=[*bar.changes, cell.change]) if cell.change else bar)
    if is_listed:
        spelt[0].changes.append("the commas between notes were not read as octaves")
    return spelt


def _read(staff: Staff, spelt: list[Respelt], asked: Asked) -> Tune:
    """Each bar is given to the reader as the line of that number, so that its notes and errors can be traced."""
    first = staff.bars[0][0]
    whole = masked(" ".join(bar.text for bar in spelt))
    lines = [(0, line) for line in _head(first, whole, asked)]
    before, was_local = first, False
    for number, ((header, cell), bar) in enumerate(zip(staff.bars, spelt, strict=True), 1):
        changed = f"[K:{header.key}]" * (header.key != before.key) + f"[L:{header.unit}]" * (header.unit != before.unit)
        # Whoever writes F# writes it every time, and a drum is not a pitch.
        is_local = asked.is_drums or (bar.names_notes and not re.search("[_^=][A-Ga-g]", masked(cell.text)))
        changed += f"[I:propagate-accidentals {'not' if is_local else 'pitch'}]" * (is_local != was_local)
        text = re.sub(r"\[[VQP]:[^\]]*\]" if not asked.is_drums else r"\[[VQPK]:[^\]]*\]", "", bar.text)
        lines.append((number, f"{staff.opening if number == 1 else ''} {changed}{text} {cell.closing}"))
        before, was_local = header, is_local
    reader = TuneReader(Place(1, 1), fields.C_MAJOR, fields.read_meter(asked.meter), fields.read_unit(first.unit))
    try:
        return reader.read(lines)
    except AbcError as error:
        if not error.line:
            raise KjError(error.problem, error.hint) from None
        where = f"bar {asked.number(error.line - 1)}, {fields.quoted(staff.bars[error.line - 1][1].text)}"
        raise KjError(f"in {where}: {error.problem}", error.hint) from None


def _head(header: Header, music: str, asked: Asked) -> list[str]:
    if not asked.is_drums:
        return [f"K:{header.key}", f"V:1 {header.staff}", *header.directives]
    # With nothing below middle C, a kick and a snare are where a drum staff has them, and not at their MIDI pitches.
    is_on_staff = "perc" in header.key + header.staff or ("," not in music and "F" in music and "c" in music)
    return ["K:C clef=perc" if is_on_staff else "K:C", *["%%MIDI channel 10"] * (not is_on_staff), *header.directives]


def _unrolled(items: list[Item]) -> list[Item]:
    unrolled: list[Item] = []
    for section in repeats.sections(items):
        for passage in section.passages(0):
            unrolled += passage
            if len(unrolled) > _MOST_SYMBOLS:
                raise KjError(f"with its repeats it has over {_MOST_SYMBOLS} notes and signs", "write only the phrase")
    return unrolled


def _measured(items: list[Item], spelt: list[Respelt]) -> list[Written]:
    bars: list[Written] = []
    layers, line = [Fraction(0)], 0
    for item in [*items, Bar(Place(0, 0), "single")]:
        if isinstance(item, Event):
            layers[-1] += item.timed(item.length)
            line = item.place.line
        elif isinstance(item, Overlay):
            layers.append(Fraction(0))
        elif isinstance(item, Bar) and any(layers):
            bars.append(Written(max(layers), spelt[line - 1].changes))
            layers = [Fraction(0)]
    return bars
