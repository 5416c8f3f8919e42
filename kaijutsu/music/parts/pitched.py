"""A bass line, chords or a tune. Each part gives, for each bar, the pitches that it strikes on each eighth."""

import math
from collections.abc import Iterable, Iterator

from kaijutsu.music.chords import Chord, pitch_class
from kaijutsu.music.parts.sheet import Groove, Sheet

# No pitches is a rest. On an eighth that is left out, whatever is sounding goes on.
Strokes = dict[int, list[int]]

# A character for each eighth: the root, the fifth, the octave, or x for any note; "-" holds and "." rests.
_BASS: dict[Groove, str] = {
    "bossa": "1--55--1",
    "waltz": "1-----",
    "funk": "1.81.1-5",
    "ballad": "1--15---",
    "rock": "1--11-5-",
}
_COMPING: dict[Groove, tuple[str, ...]] = {
    "swing": ("x-.x--..", "..x.x--.", "x--...x."),
    "bossa": ("x-x-.x-.", ".x-x-.x-"),
    "waltz": ("..x.x.",),
    "funk": ("x..x..x.", ".x..x.x."),
    "ballad": ("x---x---",),
    "rock": ("x--x--x-", "x---x-x-"),
}
_MOTIFS = ("x-xxx-x-", "x--xx-x-", ".xxxx---", "x-x-xxx-", "xxx-x--x")
_SLOW_MOTIFS = ("x--x--x-", "x---x-x-", "x-x-x---")
_ANSWERS = ("x-x---..", "x-----..", "xxx---..")
_RUNS = (".xxxxxxx", "xxxxx-.x", "x-xxxxx-")
_WALTZ_MOTIFS = ("x--xx-", "x-x-x-", "x-xxx-")


def _nearest(classes: Iterable[int], to: float, lowest: int, highest: int) -> int:
    wanted = set(classes)
    return min((pitch for pitch in range(lowest, highest + 1) if pitch % 12 in wanted), key=lambda at: abs(at - to))


def _window(sheet: Sheet, lowest: int, width: int) -> tuple[int, int]:
    """Moved as little as brings it within the instrument's range."""
    lowest = max(min(lowest, sheet.compass[1] - width), sheet.compass[0])
    return lowest, lowest + max(min(width, sheet.compass[1] - lowest), 11)


def _steps(sheet: Sheet, bar: int, rhythm: str) -> Iterator[tuple[int, str, Chord | None]]:
    """Each eighth on which something starts or stops. No note is held into a chord that it does not belong to."""
    before, is_sounding = None, False
    for step in range(math.ceil(sheet.eighths)):
        chord, mark = sheet.chord_at(bar, step), rhythm[step % len(rhythm)]
        if mark == "-" and is_sounding and chord != before:
            mark = "1"
        if mark != "-":
            is_sounding = mark != "."
            yield step, mark, chord if is_sounding else None
        before = chord


def _is_final(sheet: Sheet, bar: int) -> bool:
    return sheet.ends_song and bar == len(sheet.bars) - 1


def _held(sheet: Sheet, mark: str) -> str:
    return mark.ljust(math.ceil(sheet.eighths), "-")


def _on_the_pulse(sheet: Sheet, mark: str) -> str:
    return mark.ljust(max(int(sheet.pulse), 2), "-")


def bass_line(sheet: Sheet) -> Iterator[Strokes]:
    chance, (lowest, highest) = sheet.chance(sheet.moment), _window(sheet, 31, 19)
    pitch = lowest + 7
    for bar in range(len(sheet.bars)):
        if _is_final(sheet, bar):
            rhythm = _held(sheet, "1")
        elif sheet.pulse != 2:
            rhythm = _on_the_pulse(sheet, "1") + _on_the_pulse(sheet, "5")
        elif sheet.groove == "swing":
            rhythm = "1---5---" if sheet.energy < 0 else "1-" + "x-" * 63
        else:
            rhythm = _BASS[sheet.groove]
        strokes, before = Strokes(), None
        for step, mark, chord in _steps(sheet, bar, rhythm):
            if not chord:
                strokes[step] = []
                continue
            coming = sheet.chord_at(bar, step + 2)
            if mark == "1" or chord != before:
                pitch = _nearest([chord.bass], (pitch + lowest + 6) / 2, lowest, highest)
            elif mark == "8":
                pitch += 12 if pitch + 12 <= sheet.compass[1] else 0
            elif mark == "5":
                pitch = _nearest([chord.tones[2]], pitch, lowest, highest)
            elif coming and coming != chord:
                # A walking line reaches the next chord from a semitone away.
                beside = {(coming.bass + side) % 12 for side in (-1, 1)} - {pitch % 12}
                pitch = _nearest(beside, pitch, lowest, highest)
            else:
                pitch = _nearest(set(chord.tones[:4]) - {pitch % 12}, pitch + chance.choice((-3, 4)), lowest, highest)
            strokes[step], before = [pitch], chord
        yield strokes


def comping(sheet: Sheet, is_sustained: bool) -> Iterator[Strokes]:
    lowest, _ = _window(sheet, 53, 12)
    rhythms = _COMPING[sheet.groove]
    for bar, chords in enumerate(sheet.bars):
        rhythm = rhythms[bar % len(rhythms)] if sheet.pulse == 2 else _on_the_pulse(sheet, "x")
        if _is_final(sheet, bar) or is_sustained or len(chords) > 2:
            rhythm = _held(sheet, "x")
        elif len(chords) == 2:
            rhythm = _on_the_pulse(sheet, "x") + "-."
        strokes = {
            # A chord of five notes leaves its root to the bass.
            step: sorted({lowest + (tone - lowest) % 12 for tone in chord.tones[-4:]}) if chord else []
            for step, _, chord in _steps(sheet, bar, rhythm)
        }
        if (first := chords[0]) and (rhythm == _COMPING["waltz"][0] or _is_final(sheet, bar)):
            strokes[0] = [
                _nearest([first.bass], lowest - 7, max(lowest - 12, sheet.compass[0]), lowest + 11),
                *strokes[0],
            ]
        yield strokes


def _scale(sheet: Sheet, chord: Chord) -> set[int]:
    """The key's notes, less those that rub against a note of the chord that is outside the key."""
    own = {(pitch_class(sheet.key.tonic) + step) % 12 for step in sheet.key.scale}
    foreign = set(chord.tones) - own
    return {tone for tone in own if not {(tone - 1) % 12, (tone + 1) % 12} & foreign} | set(chord.tones)


def tune(sheet: Sheet) -> Iterator[Strokes]:
    """A motif and its answer, fitted to each chord in turn. Its shape is the section's, so it returns with that."""
    chance, (lowest, highest) = sheet.chance(sheet.theme), _window(sheet, 62 + 3 * max(sheet.energy, 0), 17)
    calm = sheet.groove in ("bossa", "ballad") or sheet.energy < 0
    motifs = _RUNS if sheet.is_solo else _SLOW_MOTIFS if calm else _MOTIFS
    motif, answer = chance.choice(motifs), chance.choice(_MOTIFS if sheet.is_solo else _ANSWERS)
    if sheet.groove == "waltz":
        motif, answer = chance.choice(_WALTZ_MOTIFS), "x---x-"
    elif sheet.pulse == 3:
        motif, answer = chance.choice(("x-xx-x", "xxxx--")), "x--x-."
    contour = [chance.choice((-3, -2, -2, 2, 2, 3)) for _ in range(8)]
    middle = (lowest + highest) / 2
    pitch = round(middle)
    for bar in range(len(sheet.bars)):
        is_last = bar == len(sheet.bars) - 1 and bar > 0
        rhythm = answer if bar % 2 else motif
        if _is_final(sheet, bar):
            rhythm = _held(sheet, "x")
        elif is_last and not sheet.is_solo:
            rhythm = _held(sheet, "x")[:-2].ljust(1, "x") + ".."
        strokes = Strokes()
        for step, _, chord in _steps(sheet, bar, rhythm):
            if not chord:
                strokes[step] = []
                continue
            is_passing = step % sheet.pulse and rhythm[(step + 1) % len(rhythm)] == "x"
            tones = _scale(sheet, chord) if is_passing else set(chord.tones[:4])
            aim = pitch + contour[step % 8] * (-1 if bar % 2 else 1) + (middle - pitch) / 4
            pitch = _nearest(chord.tones[:1] if _is_final(sheet, bar) else tones - {pitch % 12}, aim, lowest, highest)
            strokes[step] = [pitch]
        yield strokes
