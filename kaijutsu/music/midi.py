"""Standard MIDI Files, to and from a score. mido is imported on use, and opens no port here."""

import io
import math
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from kaijutsu.music import fields
from kaijutsu.music.score import BEND, DEFAULT_BPM, Control, Label, Note, Program, Score, Tempo
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import UNICODE, decode, storable

# Divides by 3, 5, 7 and 64, so that usual tuplets fall on whole ticks.
TICKS = 6720
LARGEST_FILE = 4 * 2**20

_CHORDS = "Chords"
_LONGEST_WAIT = 2**28 - 1
_MAJORS = ("Cb", "Gb", "Db", "Ab", "Eb", "Bb", "F", "C", "G", "D", "A", "E", "B", "F#", "C#")
_MINORS = ("Ab", "Eb", "Bb", "F", "C", "G", "D", "A", "E", "B", "F#", "C#", "G#", "D#", "A#")
# At one tick, a note ends before the instrument changes and the next begins.
_OFF, _SETTING, _ON = range(3)

# A tick, its rank within the tick, and a mido message.
_Timed = tuple[int, int, Any]


def write_midi(score: Score) -> bytes:
    """A track of title, keys, meter, tempo and markers, then one named for each voice, then one of any chord names."""
    import mido

    voices: dict[str, list[_Timed]] = {note.voice: [] for note in score.notes}
    try:
        for program in score.programs:
            change = mido.Message("program_change", channel=program.channel, program=program.program)
            voices.setdefault(program.voice, []).append((_tick(program.onset), _SETTING, change))
        for control in score.controls:
            voices.setdefault(control.voice, []).append((_tick(control.onset), _SETTING, _moved(control)))
        for note, start, end in _separated(score.notes):
            on = mido.Message("note_on", channel=note.channel, note=note.pitch, velocity=max(1, note.velocity))
            off = mido.Message("note_off", channel=note.channel, note=note.pitch, velocity=0)
            voices[note.voice] += [(start, _ON, on), (end, _OFF, off)]
        tracks = [(score.title, list(_conductor(score))), *voices.items()]
        tracks += [(_CHORDS, list(_labelled("text", score.chords)))] if score.chords else []
        end = _tick(score.length)
    except (ValueError, OverflowError, ZeroDivisionError) as error:
        hint = "use pitches, velocities and programs of 0 to 127, channels of 0 to 15, and a tempo of 4 or more"
        raise KjError(f"this score cannot be written as MIDI: {error}", hint) from error

    file = mido.MidiFile(type=1, ticks_per_beat=TICKS, charset="utf-8")
    for name, timed in tracks:
        track, now = file.add_track(storable(name) or None), 0
        timed.sort(key=lambda entry: entry[:2])
        timed.append((max(end, timed[-1][0] if timed else 0), _ON, mido.MetaMessage("end_of_track")))
        for tick, _, message in timed:
            while tick - now > _LONGEST_WAIT:
                track.append(mido.MetaMessage("text", text="", time=_LONGEST_WAIT))
                now += _LONGEST_WAIT
            message.time, now = tick - now, tick
            track.append(message)
    written = io.BytesIO()
    file.save(file=written)
    return written.getvalue()


def _moved(control: Control) -> Any:
    from mido import Message

    if control.controller == BEND:
        return Message("pitchwheel", channel=control.channel, pitch=control.value)
    return Message("control_change", channel=control.channel, control=control.controller, value=control.value)


def _tick(beats: float) -> int:
    if not 0 <= beats <= 1e9:
        raise ValueError(f"{beats} is not a time in it")
    return round(beats * TICKS)


def _separated(notes: list[Note]) -> list[tuple[Note, int, int]]:
    """Each with its ticks. A key of a voice is down once: a unison is one note, and a new strike ends the last."""
    spans: list[tuple[Note, int, int]] = []
    latest: dict[tuple[str, int, int], int] = {}
    for note in sorted(notes, key=lambda note: note.onset):
        start, key = _tick(note.onset), (note.voice, note.channel, note.pitch)
        end = max(start + 1, _tick(note.onset + note.length))
        if key in latest:
            earlier, began, ended = spans[latest[key]]
            end = max(end, ended)
            spans[latest[key]] = earlier, began, end if began == start else min(ended, start)
            if began == start:
                continue
        latest[key] = len(spans)
        spans.append((note, start, end))
    return spans


def _conductor(score: Score) -> Iterator[_Timed]:
    from mido import MetaMessage

    meter = fields.read_meter(score.meter)
    if meter.count and meter.unit.bit_count() == 1:
        yield 0, _SETTING, MetaMessage("time_signature", numerator=meter.count, denominator=meter.unit)
    for change in [Label(0, score.key), *score.keys]:
        key = fields.read_key(change.text).key or fields.C_MAJOR
        # MIDI has no key past seven sharps or flats, so G sharp is given as A flat.
        place = key.fifths + 7 - (12 if key.fifths > 7 else -12 if key.fifths < -7 else 0)
        name = _MINORS[place] + "m" if re.match(r"[A-G][#b]?m\b", key.name) else _MAJORS[place]
        yield _tick(change.onset), _SETTING, MetaMessage("key_signature", key=name)
    yield from _labelled("marker", score.markers)
    for onset, bpm in ({0.0: DEFAULT_BPM} | {tempo.onset: tempo.bpm for tempo in score.tempos}).items():
        yield _tick(onset), _SETTING, MetaMessage("set_tempo", tempo=round(60e6 / bpm))


def _labelled(kind: str, labels: list[Label]) -> Iterator[_Timed]:
    from mido import MetaMessage

    return ((_tick(label.onset), _SETTING, MetaMessage(kind, text=storable(label.text))) for label in labels)


def read_midi(raw: bytes) -> Score:
    """A voice for each track, or for each channel of a track that has several. A pedal lengthens no note."""
    file = _opened(raw)
    notes: list[Note] = []
    programs: list[Program] = []
    controls: list[Control] = []
    tempos: dict[float, float] = {}
    keys: dict[float, str] = {}
    markers: dict[float, str] = {}
    chords: dict[float, str] = {}
    first: dict[str, Any] = {}
    names: set[str] = set()
    title, length, beat = "", 0.0, file.ticks_per_beat
    for number, track in enumerate(file.tracks):
        name = _text(track.name)
        channels = {message.channel for message in track if message.type == "note_on"}
        if number == 0 and (not channels or len(file.tracks) == 1):
            title, name = name, ""
        name = name or str(len(names) + 1)
        name = f"{name}-{number}" if name in names else name
        names |= {name} if channels else set()
        voices = [f"{name}-{channel + 1}" if len(channels) > 1 else name for channel in range(16)]
        down: defaultdict[tuple[int, int], deque[tuple[int, int]]] = defaultdict(deque)
        spans, now = [], 0
        for message in track:
            now += message.time
            if message.type == "note_on" and message.velocity:
                down[message.channel, message.note].append((now, message.velocity))
            elif message.type in ("note_on", "note_off") and down[message.channel, message.note]:
                spans.append((message.channel, message.note, *down[message.channel, message.note].popleft(), now))
            elif message.type == "program_change":
                programs.append(Program(now / beat, message.channel, message.program, voices[message.channel]))
            elif message.type in ("control_change", "pitchwheel"):
                is_bend = message.type == "pitchwheel"
                controller, value = (BEND, message.pitch) if is_bend else (message.control, message.value)
                controls.append(Control(now / beat, message.channel, controller, value, voices[message.channel]))
            elif message.type == "set_tempo" and message.tempo:
                tempos[now / beat] = round(60e6 / message.tempo, 3)
            elif message.type == "key_signature":
                keys.setdefault(now / beat, message.key)
            elif message.type == "marker":
                markers[now / beat] = _text(message.text)
            elif message.type == "text" and message.text and name == _CHORDS and not channels:
                chords[now / beat] = _text(message.text)
            else:
                first.setdefault(message.type, message)
        spans += [(channel, pitch, *strike, now) for (channel, pitch), held in down.items() for strike in held]
        notes += [
            Note(pitch, start / beat, max(1, end - start) / beat, velocity, channel, voices[channel])
            for channel, pitch, start, velocity, end in spans
        ]
        length = max(length, now / beat)
    time = first.get("time_signature")
    has_meter = time and 0 < time.numerator <= 128 and time.denominator <= 128
    return Score(
        sorted(notes, key=lambda note: note.onset),
        length,
        sorted(programs, key=lambda program: program.onset),
        [Tempo(*change) for change in sorted(tempos.items())],
        title,
        keys[min(keys)] if keys else "C",
        f"{time.numerator}/{time.denominator}" if time and has_meter else "4/4",
        sorted(controls, key=lambda control: control.onset),
        [Label(*change) for (_, before), change in pairwise(sorted(keys.items())) if change[1] != before],
        [Label(*marker) for marker in sorted(markers.items())],
        [Label(*chord) for chord in sorted(chords.items())],
    )


def _opened(raw: bytes) -> Any:
    import mido

    hint = "use a Standard MIDI File of type 0 or 1, timed in beats"
    if len(raw) > LARGEST_FILE:
        raise KjError(f"this MIDI file is larger than {LARGEST_FILE >> 20} MiB", "split it up")
    try:
        file = mido.MidiFile(file=io.BytesIO(raw), clip=True)
    # A damaged file raises whatever mido's parser happened to trip on.
    except Exception as error:
        raise KjError(f"this is not a readable MIDI file: {str(error) or 'it ends too soon'}", hint) from error
    if file.type not in (0, 1) or file.ticks_per_beat <= 0:
        raise KjError("this MIDI file holds separate songs, or is timed in frames", hint)
    return file


def _text(latin: str) -> str:
    """mido read it as Latin-1, which most files are in. Ours are in UTF-8."""
    return storable(decode(latin.encode("latin-1"), candidates=UNICODE | {"latin_1": math.inf})).strip()
