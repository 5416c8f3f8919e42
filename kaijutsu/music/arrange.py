"""Between a track's cells and a whole score."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise

from msgspec.structs import replace

from kaijutsu.music.controls import cue_controls, in_turn
from kaijutsu.music.score import DEFAULT_BPM, DRUM_CHANNEL, Note, Program, Score, Tempo
from kaijutsu.music.transcribe import quantise, write_abc
from kaijutsu.types.cues import CueNote, Notes
from kaijutsu.types.tracks import Cell, Phrase, TempoMark, Track

# Every written length down to a 256th note, and its triplets, fifths and sevenths, is a whole number of these.
_WRITTEN_GRID = 64 * 9 * 5 * 7


def score_of(track: Track, cells: Sequence[Cell], marks: Sequence[TempoMark], first: int, last: int) -> Score:
    """These phrases of a track that has no song, whose phrases are all one length."""
    return score_from(track, cells, marks, first * track.phrase_beats, (last - first + 1) * track.phrase_beats)


def score_from(track: Track, cells: Sequence[Cell], marks: Sequence[TempoMark], start: float, length: float) -> Score:
    """The cells' notes, with a voice for each player, and moved so that beat `start` is 0."""
    notes, programs, instruments = [], [], dict[tuple[str, int], int]()
    for cell in cells:
        for note in cell.notes:
            onset = cell.beat - start + note.onset
            notes.append(Note(note.pitch, onset, note.length, note.velocity, note.channel, cell.player))
            if note.program is not None and instruments.get((cell.player, note.channel)) != note.program:
                instruments[cell.player, note.channel] = note.program
                programs.append(Program(onset, note.channel, note.program, cell.player))
    players = dict.fromkeys(cell.player for cell in cells)
    controls = [control for player in players for control in in_turn([c for c in cells if c.player == player])]
    tempos = {max(mark.beat - start, 0): mark.bpm for mark in marks if mark.beat - start < length}
    return Score(
        sorted(notes, key=lambda note: note.onset),
        max([length, *(note.onset + note.length for note in notes)]),
        sorted(programs, key=lambda program: program.onset),
        [Tempo(onset, bpm) for onset, bpm in tempos.items()],
        track.name,
        next((cell.key for cell in cells if any(note.channel != DRUM_CHANNEL for note in cell.notes)), track.key),
        track.meter,
        sorted((replace(c, onset=max(c.onset - start, 0)) for c in controls), key=lambda control: control.onset),
    )


def seconds_in(score: Score) -> Callable[[float], float]:
    """From a beat of the score to the time since its start."""
    tempos = [Tempo(0, DEFAULT_BPM), *score.tempos]
    onsets = [tempo.onset for tempo in tempos]
    starts = [0.0, *accumulate((later.onset - tempo.onset) * 60 / tempo.bpm for tempo, later in pairwise(tempos))]

    def seconds(beat: float) -> float:
        at = bisect_right(onsets, beat) - 1
        return starts[at] + (beat - onsets[at]) * 60 / tempos[at].bpm

    return seconds


def cue_notes(notes: Iterable[Note], programs: Sequence[Program] = ()) -> list[CueNote]:
    """Each with the instrument that its channel has by then."""
    waiting, playing, cued = list(reversed(programs)), dict[int, int](), []
    for note in sorted(notes, key=lambda note: note.onset):
        while waiting and waiting[-1].onset <= note.onset:
            change = waiting.pop()
            playing[change.channel] = change.program
        if note.velocity and note.length > 0:
            program = playing.get(note.channel)
            cued.append(CueNote(note.pitch, note.onset, note.length, note.velocity, note.channel, program))
    return cued


def in_seconds(score: Score) -> list[CueNote]:
    seconds = seconds_in(score)
    return [
        replace(note, onset=seconds(note.onset), length=seconds(note.onset + note.length) - seconds(note.onset))
        for note in cue_notes(score.notes, score.programs)
    ]


def cue_in_beats(score: Score) -> Notes:
    controls = cue_controls(score.controls)
    return Notes(cue_notes(score.notes, score.programs), controls, score.length if controls else 0)


def cue_in_seconds(score: Score) -> Notes:
    seconds = seconds_in(score)
    controls = [replace(control, onset=seconds(control.onset)) for control in cue_controls(score.controls)]
    return Notes(in_seconds(score), controls, seconds(score.length) if controls else 0)


def legible(notes: Iterable[Note]) -> list[Note]:
    """What was played by hand goes to the nearest sixteenth, and what was written stays."""
    return [note if _is_written(note.onset) and _is_written(note.length) else quantise([note])[0] for note in notes]


def _is_written(beats: float) -> bool:
    return abs(beats * _WRITTEN_GRID - round(beats * _WRITTEN_GRID)) < 1e-5


def phrases_of(
    track: Track, notes: Iterable[CueNote], form: Sequence[Phrase] = ()
) -> list[tuple[int, list[CueNote], str]]:
    """Notes at a track's beats as (phrase, notes from its start, ABC). A note belongs where it begins.

    `form` is the phrases that they fall in. Without it, all are of one length.
    """
    grouped = defaultdict[Phrase, list[CueNote]](list)
    for note in notes:
        if form:
            place = form[bisect_right(form, note.onset, key=lambda phrase: phrase.beat) - 1]
        else:
            number, size = int(note.onset // track.phrase_beats), track.phrase_beats
            place = Phrase(number, number * track.bars, track.bars, number * size, size, track.key, None)
        grouped[place].append(replace(note, onset=note.onset - place.beat))
    phrases = []
    for place, own in sorted(grouped.items(), key=lambda group: group[0].phrase):
        written = legible(Note(note.pitch, note.onset, note.length, note.velocity, note.channel) for note in own)
        size = place.beats
        within = [replace(note, length=min(note.length, size - note.onset)) for note in written if note.onset < size]
        abc = write_abc(Score(within, size, key=place.part_key(track.key), meter=track.meter), header=False)
        phrases.append((place.phrase, own, abc.strip()))
    return phrases
