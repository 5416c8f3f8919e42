"""What a track has played, as one score for a file."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from msgspec.structs import replace

from kaijutsu.music.arrange import legible, score_from
from kaijutsu.music.fields import read_meter
from kaijutsu.music.score import DRUM_CHANNEL, SUSTAIN, Control, Label, Note, Score
from kaijutsu.types.tracks import Bar, Cell, TempoMark, Track

_STRAIGHT = 0.5
_SIXTEENTH = 0.25


def recording(
    track: Track, cells: Sequence[Cell], marks: Sequence[TempoMark], bars: Sequence[Bar], *, as_written: bool = False
) -> Score:
    """From the first of these bars to the last, with a voice for each player. As written, nothing is swung.

    A pickup to the first bar is left out.
    """
    start = bars[0].bar * track.bar_beats
    length = (bars[-1].bar + 1) * track.bar_beats - start
    channels = _own_channels(cells)

    def taken(cell: Cell) -> Cell:
        notes = [note for note in (cell.notes if as_written else cell.played) if cell.beat + note.onset >= start]
        # Those of a channel on which the player has no notes would only disturb someone else's.
        moves = cell.controls if as_written else cell.played_controls
        controls = [move for move in moves if (cell.player, move.channel) in channels]
        return replace(
            cell,
            notes=[replace(note, channel=channels[cell.player, note.channel]) for note in notes],
            controls=[replace(control, channel=channels[cell.player, control.channel]) for control in controls],
        )

    placed = [(bar.bar * track.bar_beats - start, bar) for bar in bars]
    first_key, *keys = _changes(Label(onset, bar.key) for onset, bar in placed)
    markers = [Label(at, bar.section) for at, bar in placed if bar.section and not (at and bar.section_bar)]
    return replace(
        score_from(track, list(map(taken, cells)), marks, start, length),
        key=first_key.text,
        keys=keys,
        markers=markers,
        chords=list(_chords(placed, track.bar_beats)),
        directions=_feels(cells, start, track.bar_beats) if as_written else [],
    )


def _own_channels(cells: Sequence[Cell]) -> dict[tuple[str, int], int]:
    """Where each player's channels go. One who took over the channel of another moves, while any is free."""
    used = dict.fromkeys((cell.player, note.channel) for cell in cells for note in cell.notes)
    free = sorted(set(range(16)) - {DRUM_CHANNEL} - {channel for _, channel in used}, reverse=True)
    moved: dict[tuple[str, int], int] = {}
    for player, channel in used:
        is_taken = channel != DRUM_CHANNEL and channel in moved.values()
        moved[player, channel] = free.pop() if is_taken and free else channel
    return moved


def _changes(labels: Iterable[Label]) -> list[Label]:
    return [next(run) for _, run in groupby(labels, lambda label: label.text)]


def _chords(placed: list[tuple[float, Bar]], bar_beats: float) -> Iterator[Label]:
    """Each where it changes, and again where a section begins."""
    last = None
    for onset, bar in placed:
        names = (bar.chords or "").split()
        last = None if bar.section_bar == 0 or not names else last
        for index, name in enumerate(names):
            if name != last:
                yield Label(onset + index * bar_beats / len(names), last := name)


def _feels(cells: Sequence[Cell], start: float, bar_beats: float) -> list[Label]:
    """What was timed by hand counts as straight, so a bar swings if any part of it does."""
    swings: defaultdict[int, float] = defaultdict(float)
    for cell in cells:
        for bar in range(cell.first_bar, cell.first_bar + cell.bars):
            swings[bar] = max(swings[bar], cell.swing)
    feels = (Label(bar * bar_beats - start, _feel(swing)) for bar, swing in sorted(swings.items()))
    return _changes([Label(0, _feel(_STRAIGHT)), *feels])[1:]


def _feel(swing: float) -> str:
    first = round(100 * swing)
    return "Straight" if swing == _STRAIGHT else f"Swing {first}:{100 - first}"


def solo(score: Score, voice: str) -> Score:
    """One voice, with all that concerns the whole band."""
    return replace(
        score,
        notes=[note for note in score.notes if note.voice == voice],
        programs=[program for program in score.programs if program.voice == voice],
        controls=[control for control in score.controls if control.voice == voice],
    )


def for_reading(score: Score) -> Score:
    """With what was played by hand on a grid, and a staff for each channel of a player who has several."""
    staves: dict[tuple[str, int], str] = {}
    for voice, channel in dict.fromkeys((note.voice, note.channel) for note in score.notes):
        staves[voice, channel] = f"{voice}-{channel + 1}" if voice in staves.values() else voice
    notes = legible(replace(note, voice=staves[note.voice, note.channel]) for note in score.notes)
    notes = _drummed(notes, float(read_meter(score.meter).beat))
    programs = [replace(program, voice=staves[program.voice, program.channel]) for program in score.programs]
    controls = [replace(c, voice=staves[c.voice, c.channel]) for c in score.controls if (c.voice, c.channel) in staves]
    chords = [Label(chord.onset, _symbol(chord.text)) for chord in score.chords]
    return replace(score, notes=notes, programs=programs, controls=_thinned(controls), chords=chords)


def _symbol(chord: str) -> str:
    """In ABC a stroke means a bass note, and abc2midi refuses a long name unless its end is in brackets."""
    return re.sub(r"^([A-G][#b]?+(?=[^(/]{8})\D*\d+)([^(/]+)", r"\1(\2)", chord.replace("6/9", "6(9)"))


def _thinned(controls: list[Control]) -> list[Control]:
    """Of a wheel's many moves in one sixteenth, the last will do. But a pedal may be lifted and pressed again."""
    moves: dict[object, Control] = {}
    for control in controls:
        onset = round(control.onset / _SIXTEENTH) * _SIXTEENTH
        slot = onset, control.channel, control.controller, control.controller == SUSTAIN and control.value < 64
        moves.pop(slot, None)
        moves[slot] = replace(control, onset=onset)
    return list(moves.values())


def _drummed(notes: list[Note], beat: float) -> list[Note]:
    """A drum's note is written as lasting until the player's next, or to the end of its beat."""
    hits = sorted({(note.voice, note.onset) for note in notes if note.channel == DRUM_CHANNEL})
    ends = {hit: later[1] for hit, later in pairwise(hits) if hit[0] == later[0]}

    def held(note: Note) -> Note:
        end = min(ends.get((note.voice, note.onset), math.inf), (note.onset // beat + 1) * beat)
        return replace(note, length=end - note.onset)

    return [held(note) if note.channel == DRUM_CHANNEL else note for note in notes]


def signposts(score: Score) -> list[Label]:
    """The sections, keys and chords as one list, for a file that has only markers."""
    keys = [Label(key.onset, f"key of {key.text}") for key in [Label(0, score.key), *score.keys]]
    together = groupby(sorted([*score.markers, *keys, *score.chords], key=lambda it: it.onset), lambda it: it.onset)
    return [Label(onset, "; ".join(label.text for label in labels)) for onset, labels in together]
