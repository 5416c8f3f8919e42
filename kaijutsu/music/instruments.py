"""Everyday names for General MIDI programs. The view kernel.instrument has the range that a player is told."""

import difflib
import re
from itertools import pairwise

from kaijutsu.types.errors import UsageError

DRUMS = "drums"

# These are known even inside a word, as in "mybass".
_PLAINEST = {
    "piano": 0,
    "keys": 4,
    "vibes": 11,
    "marimba": 12,
    "organ": 16,
    "guitar": 26,
    "bass": 33,
    "violin": 40,
    "cello": 42,
    "harp": 46,
    "strings": 48,
    "trumpet": 56,
    "tuba": 58,
    "sax": 65,
    "clarinet": 71,
    "flute": 73,
    "lead": 80,
    "pad": 88,
    DRUMS: 0,
}
_DRUM_KITS = (DRUMS, "drum", "drummer", "drum-kit", "drum-set", "drum-machine", "kit", "percussion", "perc")
_ALSO = {
    0: "grand grand-piano acoustic-piano upright-piano pianist",
    3: "honky-tonk",
    4: "rhodes fender-rhodes electric-piano e-piano ep wurlitzer wurli wurly keyboard keyboards",
    5: "dx7",
    6: "harpsichord",
    7: "clavinet clav",
    8: "celesta celeste",
    9: "glockenspiel glock",
    10: "music-box",
    11: "vibraphone",
    13: "xylophone",
    14: "tubular-bells bells chimes",
    15: "dulcimer",
    16: "hammond b3 hammond-organ drawbar-organ",
    18: "rock-organ",
    19: "church-organ pipe-organ",
    20: "harmonium reed-organ",
    21: "accordion concertina melodeon",
    22: "harmonica blues-harp melodica",
    23: "bandoneon",
    24: "nylon nylon-guitar classical-guitar spanish-guitar ukulele uke",
    25: "acoustic-guitar steel-guitar folk-guitar mandolin",
    26: "jazz-guitar guitarist",
    27: "electric-guitar clean-guitar rhythm-guitar strat tele",
    28: "muted-guitar",
    29: "overdriven-guitar overdrive rock-guitar",
    30: "distorted-guitar distortion-guitar distortion",
    32: "upright upright-bass double-bass acoustic-bass string-bass",
    33: "electric-bass bass-guitar finger-bass",
    34: "picked-bass pick-bass",
    35: "fretless fretless-bass",
    36: "slap slap-bass",
    38: "synth-bass bass-synth moog sub",
    41: "viola",
    42: "violoncello",
    43: "contrabass",
    45: "pizzicato",
    47: "timpani",
    50: "synth-strings",
    52: "choir",
    53: "voice vocals singer",
    57: "trombone bone bass-trombone",
    56: "cornet flugelhorn flugel",
    58: "sousaphone euphonium",
    59: "muted-trumpet",
    60: "horn french-horn",
    61: "brass horns",
    62: "synth-brass",
    64: "soprano soprano-sax soprano-saxophone",
    65: "alto alto-sax alto-saxophone saxophone",
    66: "tenor tenor-sax tenor-saxophone",
    67: "baritone bari baritone-sax bari-sax baritone-saxophone",
    68: "oboe",
    69: "english-horn cor-anglais",
    70: "bassoon",
    71: "bass-clarinet",
    72: "piccolo",
    73: "alto-flute",
    74: "recorder",
    75: "pan-flute pan-pipes",
    77: "shakuhachi",
    78: "whistle tin-whistle",
    79: "ocarina",
    80: "synth synth-lead lead-synth square",
    81: "saw sawtooth",
    88: "synth-pad",
    89: "warm-pad",
    90: "polysynth",
    104: "sitar",
    105: "banjo",
    106: "shamisen",
    107: "koto",
    108: "kalimba",
    109: "bagpipes bagpipe pipes",
    110: "fiddle",
    114: "steel-drums steel-drum steel-pan",
    116: "taiko",
}

PROGRAMS = (
    _PLAINEST
    | dict.fromkeys(_DRUM_KITS, 0)
    | {name: program for program, names in _ALSO.items() for name in names.split()}
)
_BY_LETTERS = {name.replace("-", ""): name for name in PROGRAMS}


def named(text: str) -> str | None:
    """The one of PROGRAMS that this spells, whatever its case, spaces and hyphens."""
    return _BY_LETTERS.get(re.sub(r"[\s_-]", "", text.lower()))


def is_drums(instrument: str) -> bool:
    return named(instrument) in _DRUM_KITS


def program_of(instrument: str) -> int:
    if instrument.isascii() and instrument.isdigit() and len(instrument) < 4:
        return int(instrument)
    if (name := named(instrument)) is None:
        names = difflib.get_close_matches(instrument.lower()[:40], PROGRAMS) or _PLAINEST
        hint = f"use a General MIDI program from 0 to 127, or a name such as: {', '.join(names)}"
        raise UsageError(f'"{instrument}" is not an instrument', hint)
    return PROGRAMS[name]


def suggested_by(player: str) -> str | None:
    """The instrument in a name such as bass2 or tenor-sax. Of two, the last names it, as in lead-guitar."""
    words = re.findall("[a-z]+", player.lower())
    pairs = [first + second for first, second in pairwise(words)]
    for spelling in [player, *reversed(pairs), *reversed(words)]:
        if name := named(spelling):
            return DRUMS if is_drums(name) else name
    return next((name for name in reversed(_PLAINEST) if name in player.lower()), None)
