"""What drummers call their drums. kernel.drum_rows writes the first name of each."""

import re

KICK, SNARE, HAT, PEDAL_HAT, OPEN_HAT, RIDE, BELL = 36, 38, 42, 44, 46, 51, 53

# By General MIDI pitch. The order of a name's words does not count, nor does a plural.
_NAMES = {
    35: "kick2 kick-2 bd2 acoustic-bass",
    KICK: "kick k kk kd bd b bass kick-bass bass-1 kik boom 808 foot",
    37: "rim rs rimshot rim-shot rim-click side-stick sidestick cross-stick x-stick xstick stick click snare-rim clk",
    SNARE: "snare s sn sd snr acoustic-snare brushes brush brush-snare ghost ghost-snare",
    39: "clap cp cl clp hand-clap handclap snap finger-snap",
    40: "snare2 snare-2 electric-snare",
    41: "low-floor-tom floor-tom-2",
    HAT: "hat h hh ch chh hc hhc closed-hat closed hat-c",
    43: "floor-tom floor ft f high-floor-tom tom-3 t3 tom-4 t4",
    PEDAL_HAT: "pedal-hat foot-hat pedal ph phh hf hhf hp hhp chick hat-p",
    45: "low-tom lt tom-l",
    OPEN_HAT: "open-hat open oh ohh ho hho o hat-o ohat",
    47: "mid-tom tom t mt low-mid-tom tom-2 t2 tom-m tom-fill fill",
    48: "high-mid-tom",
    49: "crash c cr cc cy cym cymbal crash-1 c1",
    50: "high-tom ht rack-tom tom-1 t1 tom-h",
    RIDE: "ride r rd rc ride-1",
    52: "china chinese",
    BELL: "bell ride-bell rb",
    54: "tambourine tamb tam tb",
    55: "splash sp",
    56: "cowbell cow-bell cow cb",
    57: "crash2 crash-2 c2",
    58: "vibraslap",
    59: "ride2 ride-2",
    60: "high-bongo bongo",
    61: "low-bongo",
    62: "muted-conga mute-conga slap-conga",
    63: "high-conga conga open-conga open-high-conga hc1",
    64: "low-conga tumba",
    65: "high-timbale timbale",
    66: "low-timbale",
    67: "high-agogo agogo",
    68: "low-agogo",
    69: "cabasa",
    70: "shaker maraca sh shk shake",
    71: "whistle",
    72: "long-whistle",
    73: "guiro",
    74: "long-guiro",
    75: "claves clv",
    76: "high-block block wood-block woodblock high-wood-block wb",
    77: "low-block low-wood-block low-woodblock",
    78: "muted-cuica",
    79: "cuica",
    80: "muted-triangle",
    81: "triangle",
}
_SHORT = {"hi": "high", "lo": "low", "middle": "mid", "medium": "mid", "hh": "hat", "op": "open", "cl": "closed"}
_NOTE = re.compile(r"([_^=]?)([A-G])(,+)")


def _words(name: str) -> frozenset[str]:
    name = re.sub(r"(?:hi|high)[\s_-]?hat", " hat", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())
    name = re.sub(
        r"(?<=[a-z]{2})(?=(?:tom|drum|conga|bongo)s?\b)|(?<=open)(?=h)|(?<=closed)(?=h)|(?<=[a-z]{3})(?=[0-9])",
        " ",
        name,
    )
    words = [
        word.removesuffix("s") if len(word) > 3 and word[-2] != "s" else word for word in re.findall("[a-z0-9]+", name)
    ]
    if words[1:]:
        words = [_SHORT.get(word, word) for word in words if word not in ("drum", "cymbal", "note")]
    return frozenset(words)


_PITCHES = {_words(name): pitch for pitch, names in _NAMES.items() for name in names.split()}


def drum_named(name: str) -> int | None:
    """By a name, a MIDI number, or the ABC note of that number. A bracket may narrow it, as in "hat (open)"."""
    name = name.strip()
    if number := re.fullmatch(r"(?:midi ?([0-9]{1,3})|(3[5-9]|[4-7][0-9]|8[01]))", name, re.IGNORECASE):
        return min(int(number[1] or number[2]), 127)
    if note := _NOTE.fullmatch(name):
        pitch = 60 - 12 * len(note[3]) + "C D EF G A B".index(note[2]) + {"^": 1, "_": -1}.get(note[1], 0)
        return pitch if pitch >= 35 else None
    outside, _, inside = name.partition("(")
    return next((_PITCHES[words] for words in map(_words, (name, outside, inside)) if words in _PITCHES), None)


def usual_name(pitch: int) -> str:
    return _NAMES.get(pitch, f"midi{pitch}").split()[0]
