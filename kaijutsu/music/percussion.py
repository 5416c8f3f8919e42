"""General MIDI's drums: their names, where a drummer expects each on the staff, and a tune's own map of them."""

import re
from collections.abc import Collection

from kaijutsu.music.fields import ACCIDENTALS, quoted, whole_number
from kaijutsu.music.written import LETTERS, SEMITONES, Drum, Head
from kaijutsu.types.errors import KjError

_FIRST = 35
# From _FIRST up: the name, the note that stands for it on a drum staff, and its head unless that is round.
_KIT = """
acoustic-bass-drum E, bass-drum-1 F, side-stick c x, acoustic-snare c, hand-clap d x, electric-snare c,
low-floor-tom G, closed-hi-hat g x, high-floor-tom A, pedal-hi-hat D x, low-tom B, open-hi-hat g circle-x,
low-mid-tom d, hi-mid-tom e, crash-cymbal-1 a x, high-tom f, ride-cymbal-1 f x, chinese-cymbal b circle-x,
ride-bell f diamond, tambourine B x, splash-cymbal c' x, cowbell e triangle, crash-cymbal-2 b x, vibraslap G diamond,
ride-cymbal-2 e x, hi-bongo e diamond, low-bongo d diamond, mute-hi-conga c circle-x, open-hi-conga c diamond,
low-conga B diamond, high-timbale A diamond, low-timbale F diamond, high-agogo B triangle, low-agogo A triangle,
cabasa A x, maracas G x, short-whistle b diamond, long-whistle a diamond, short-guiro F x, long-guiro E x,
claves f triangle, hi-wood-block d triangle, low-wood-block c triangle, mute-cuica E circle-x, open-cuica E diamond,
mute-triangle b triangle, open-triangle a triangle
"""
_NOTE = re.compile(r"(\^\^|\^|__|_|=)?([A-Ga-g])([,']{0,5})")
# What abcjs and abc2svg call the heads.
_SHAPES = {"x": "x", "circle-x": "circle-x", "triangle": "triangle", "diamond": "diamond", "harmonic": "diamond"}
_SHAPES |= {"x-head": "x", "xhead": "x", "normal": ""}

# A step, an octave, and the accidental that is written before them.
Spelling = tuple[int, int, int | None]


def _spelling(note: str) -> Spelling:
    if not (match := _NOTE.fullmatch(note)):
        raise KjError(f"{quoted(note)} is not a note", "write one like F, ^g or C,,")
    octave = 4 + match[2].islower() + match[3].count("'") - match[3].count(",")
    return LETTERS.index(match[2].upper()), octave, ACCIDENTALS.get(match[1])


def pitch_of(step: int, octave: int, alter: int | None) -> int:
    return 12 * (octave + 1) + SEMITONES[step] + (alter or 0)


_ROWS = {pitch: [*row.split(), ""] for pitch, row in enumerate(_KIT.split(","), _FIRST)}
NAMES = {pitch: row[0] for pitch, row in _ROWS.items()}
_PLACES = {pitch: Drum(*_spelling(row[1])[:2], row[2]) for pitch, row in _ROWS.items()}
# The drum that each line and space of the staff means when nothing says otherwise.
_USUAL = {
    (_PLACES[pitch].step, _PLACES[pitch].octave): pitch
    for pitch in (44, 35, 36, 41, 43, 45, 38, 47, 48, 51, 42, 49, 57)
}
_ALTERED = {_spelling("^g"): 46, _spelling("^c"): 37, _spelling("^f"): 53}


def place_of(pitch: int) -> Drum:
    """A sound that General MIDI does not name goes below the staff."""
    return _PLACES.get(pitch, Drum(0, 4, "diamond"))


def spell(drums: Collection[int]) -> dict[int, Spelling]:
    """A note for each of these named drums, on its usual line if it can be, and told apart by an accidental.

    abc2midi maps by pitch and carries accidentals, so no two notes have one pitch, and a letter that has an
    accidental anywhere has one everywhere.
    """
    taken: dict[int, tuple[int, int, int, int]] = {}
    for drum in sorted(drums, key=lambda drum: (drum not in _USUAL.values(), drum not in _ALTERED.values(), drum)):
        usual = 7 * _PLACES[drum].octave + _PLACES[drum].step
        lines = sorted(range(14, 56), key=lambda line: abs(line - usual))
        notes = ((line % 7, line // 7, alter) for line in lines for alter in (0, 1, -1, 2, -2))
        note = next(note for note in notes if pitch_of(*note) not in taken)
        taken[pitch_of(*note)] = drum, *note
    altered = {step for _, step, _, alter in taken.values() if alter}
    return {drum: (step, octave, alter if step in altered else None) for drum, step, octave, alter in taken.values()}


def _sound(word: str) -> int:
    """A number, the note of that pitch, or a name, each of whose words may be cut short."""
    if word.isdigit():
        return whole_number(word, "a drum", 0, 127)
    if _NOTE.fullmatch(word):
        return whole_number(str(pitch_of(*_spelling(word))), "a drum", 0, 127)
    short = re.compile("[a-z]*-".join(map(re.escape, word[:40].lower().split("-"))) + "[a-z]*")
    found = [pitch for pitch, name in NAMES.items() if short.fullmatch(name)]
    if len(found) != 1:
        raise KjError(f"{quoted(word)} names no one drum", "use a number from 35 to 81, or a name like closed-hi-hat")
    return found[0]


class DrumMap:
    """What %%MIDI drummap and %%percmap have said. As in abc2midi, all of a tune's voices share it."""

    def __init__(self) -> None:
        self._written: dict[Spelling, tuple[int, Drum]] = {}
        self._sounding: dict[int, tuple[int, Drum]] = {}

    def add(self, words: list[str]) -> None:
        """A note, its drum, and perhaps the shape of its head."""
        if len(words) < 2:
            raise KjError("this maps no note to a drum", "write %%MIDI drummap F 36, or %%percmap g closed-hi-hat x")
        spelling, pitch = _spelling(words[0]), _sound(words[1])
        step, octave, _ = spelling
        usual = place_of(pitch)
        shape = _SHAPES.get("".join(words[2:3]), usual.shape)
        entry = pitch, Drum(step, octave, shape) if octave >= 4 else Drum(usual.step, usual.octave, shape)
        self._written[spelling] = self._sounding[pitch_of(*spelling)] = entry

    def strike(self, head: Head, *, has_clef: bool, by_position: bool) -> None:
        """Make a drum of a note. A map's own spelling comes first, so that `^g g` can be two drums.

        Under a percussion clef, a note that is not mapped takes nothing from the key or from an earlier accidental.
        """
        spelling = head.step, head.octave, head.accidental
        if mapped := self._written.get(spelling) or self._sounding.get(head.pitch):
            head.pitch, head.drum = mapped
            return
        if has_clef:
            head.pitch = pitch_of(*spelling)
        if by_position:
            head.pitch = _ALTERED.get(spelling) or _USUAL.get(spelling[:2], head.pitch)
        head.drum = place_of(head.pitch)
