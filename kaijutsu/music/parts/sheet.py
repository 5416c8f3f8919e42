"""What a musician's prompt asks for."""

import random
import re
from fractions import Fraction
from typing import Literal, NamedTuple

from kaijutsu.music.chords import Chord, Key, pitch_class, read_key, sounding
from kaijutsu.types.errors import KjError

Groove = Literal["swing", "bossa", "waltz", "funk", "ballad", "rock"]

_LINES = "You are|Instrument|Drums|Key|Meter|Chords|Style|Feel|Section|The chart says|The leader tells you|Next|Ending"
_SOFT = r"\b(soft|quiet|gentl|hush|sparse|less)"
_LOUD = r"\b(loud|full|big|bright|build)"


class Sheet(NamedTuple):
    player: str
    instrument: str
    is_drums: bool
    # The lowest and highest pitch of its instrument.
    compass: tuple[int, int]
    key: Key
    # The length of a bar, and of what a foot would tap, in eighths.
    eighths: Fraction
    pulse: Fraction
    # The chords of each bar, which share it evenly. None is no chord.
    bars: list[list[Chord | None]]
    # What the phrase leads to, if that is known.
    following: Chord | None
    groove: Groove
    # -1 is soft, and 1 is loud.
    energy: int
    is_solo: bool
    opens_section: bool
    closes_section: bool
    ends_song: bool
    # The same each time that a section comes round, so that its tune does too.
    theme: str
    # Different for each phrase.
    moment: str

    def chord_at(self, bar: int, eighth: Fraction | int) -> Chord | None:
        if eighth >= self.eighths:
            return self.bars[bar + 1][0] if bar + 1 < len(self.bars) else self.following
        return self.bars[bar][int(eighth * len(self.bars[bar]) / self.eighths)]

    def chance(self, seed: str) -> random.Random:
        return random.Random(f"{self.player} {seed}")


def read_sheet(prompt: str) -> Sheet:
    asked = re.findall(r"^Play bars (\d+)-(\d+): exactly \d+ bars? of ([\d.]+) eighth", prompt, re.M)
    if not asked:
        raise KjError("the prompt asks for no phrase")
    first, last, eighths = int(asked[-1][0]), int(asked[-1][1]), Fraction(asked[-1][2])
    # A prompt whose turn failed is still in the message, before the newest.
    said = dict(re.findall(rf"^({_LINES}): (.*)", prompt[max(prompt.rfind("\nYou are: "), 0) :], re.M))
    key = read_key(said.get("Key", "C"))
    written = [[sounding(name) for name in bar.split()] for bar in said.get("Chords", "").split("|") if bar.strip()]
    bars = [written[n % len(written)] if written else [_usual(key, first - 1 + n)] for n in range(last - first + 1)]
    place = re.match(r"(.*), bars (\d+)-(\d+) of (\d+)", said.get("Section", ""))
    leads_to = re.search(r"right after this phrase.*starting on ([^\s,]+)", said.get("Next", ""))
    told = f"{said.get('The chart says', '')} {said.get('The leader tells you', '')}".lower()
    section = place[1].lower() if place else ""
    pulse = _pulse(said.get("Meter", "4/4"), eighths)
    compass = [_pitch(*note) for note in re.findall(r"`([A-Ga-g])([,']*)`", said.get("Instrument", ""))]
    return Sheet(
        player=said.get("You are", ""),
        instrument=said.get("Instrument", said.get("You are", "")).lower(),
        is_drums="Drums" in said,
        compass=(compass[0], compass[1]) if len(compass) == 2 else (28, 96),
        key=key,
        eighths=eighths,
        pulse=pulse,
        bars=bars,
        following=sounding(leads_to[1]) if leads_to else None,
        groove=_groove(f"{said.get('Style', '')} {told}".lower(), "Feel" in said, eighths, pulse),
        energy=-1 if re.search(_SOFT, told) else 1 if re.search(_LOUD, told) or "chorus" in section else 0,
        is_solo="solo" in told,
        opens_section=bool(place and place[2] == "1" and not section.startswith("intro")),
        closes_section=place[3] == place[4] if place else last % 8 == 0,
        ends_song="Ending" in said,
        theme=section if place and "solo" not in f"{section} {told}" else str(first),
        moment=str(first),
    )


def _pitch(letter: str, marks: str) -> int:
    return 60 + pitch_class(letter.upper()) + 12 * (letter.islower() + marks.count("'") - marks.count(","))


def _pulse(meter: str, eighths: Fraction) -> Fraction:
    unit = min(Fraction(8, int(meter.rpartition("/")[2])), Fraction(2))
    return unit * 3 if unit < 2 and eighths / unit % 3 == 0 else unit


def _groove(style: str, is_swung: bool, eighths: Fraction, pulse: Fraction) -> Groove:
    if eighths == 6 and pulse == 2:
        return "waltz"
    if is_swung:
        return "swing"
    if eighths == 8 and pulse == 2 and re.search("bossa|samba|latin", style):
        return "bossa"
    if eighths == 8 and pulse == 2 and re.search("funk|disco", style):
        return "funk"
    return "ballad" if "ballad" in style else "rock"


def _usual(key: Key, bar: int) -> Chord | None:
    """With no chords given, four triads of the key's own scale go round."""
    degree = (0, 5, 3, 4)[bar % 4]
    tones = tuple((pitch_class(key.tonic) + key.scale[(degree + above) % 7]) % 12 for above in (0, 2, 4))
    return Chord(tones, tones[0])
