"""Reads one drum's steps: which are struck and how hard, and where each falls in its bar."""

import re
from collections import Counter
from fractions import Fraction

from msgspec import Struct

from kaijutsu.music import fields
from kaijutsu.music.reply import kit
from kaijutsu.music.reply.asked import Asked, Misfit
from kaijutsu.music.score import DEFAULT_VELOCITY

ACCENT, GHOST = 115, 45
RESTS = ".-_0z~·∙○◦□☐"
HITS = "xXgGoOfFdDbBkKsShHtTcCrRpP1*#+>!^@\u00d7●•■█"

# A bar's steps, in the groups that spaces make of them.
Groups = list[str]


class Hit(Struct, frozen=True):
    pitch: int
    onset: Fraction
    velocity: int


class Pulse(Struct, frozen=True):
    """A group of steps, here as in kernel.drum_rows: a quarter note, a dotted one in 6/8, an eighth in 7/8."""

    length: Fraction
    to_a_bar: int
    # Sixteenths, unless it is shorter than one.
    steps: int

    @property
    def bar_steps(self) -> int:
        return self.steps * self.to_a_bar

    def divides_into(self, steps: int) -> bool:
        return steps in (1, 2, 3, 4, 6, 8, 12) or steps in (self.steps * 3 / 2, self.steps * 3)


def pulse_of(asked: Asked) -> Pulse:
    meter = fields.read_meter(asked.meter)
    unit = Fraction(4, max(meter.unit, 4))
    length = unit * (3 if unit < 1 and meter.count % 3 == 0 else 1)
    return Pulse(length, int(meter.bar / length), max(int(length * 4), 1))


def groups_of(cell: str, pulse: Pulse) -> Groups:
    """Steps with a space after each are grouped by wider gaps, if at all."""
    groups = cell.split()
    if len(groups) > pulse.to_a_bar and all(len(group) == 1 for group in groups):
        return ["".join(group.split()) for group in re.split(r"\s{2,}", cell.strip())]
    return groups


def placed(
    groups: Groups, pulse: Pulse, row: list[Groups], every: list[Groups], asked: Asked
) -> tuple[list[tuple[Fraction, str]], str | None]:
    """Each step's onset in the bar, and what was mended. `row` has the drum's bars, and `every` all drums'."""
    steps, sizes = "".join(groups), [len(group) for group in groups]
    is_whole = len(steps) == pulse.bar_steps
    if len(groups) == pulse.to_a_bar and (not is_whole or all(map(pulse.divides_into, sizes))):
        return _by_beat(groups, pulse, row)
    is_in_beats = set(sizes) == {pulse.steps} and len(groups) > 1 and 2 * len(steps) != pulse.bar_steps
    is_even = len(steps) % pulse.to_a_bar == 0 and pulse.divides_into(len(steps) // pulse.to_a_bar)
    if not steps.strip(RESTS):
        return [], None
    if is_whole or (not is_in_beats and (is_even or pulse.bar_steps % len(steps) == 0)):
        return [(asked.bar * index / len(steps), step) for index, step in enumerate(steps)], None

    others = Counter(len("".join(bar)) for bar in row if len("".join(bar)) % pulse.to_a_bar == 0)
    usual = [pulse.bar_steps] if is_in_beats else [*others, pulse.bar_steps, pulse.bar_steps // 2]
    wanted = min((count for count in usual if count and count != len(steps)), key=lambda count: abs(count - len(steps)))
    is_lone_slip = any(len("".join(bar)) == wanted for bar in every) and abs(wanted - len(steps)) <= wanted / 3
    if abs(wanted - len(steps)) > max(1, wanted // 8) and not is_lone_slip and steps[1:].strip(RESTS):
        raise Misfit(
            f"it has {len(steps)} steps, and a bar of {asked.meter} needs {pulse.bar_steps}",
            f"write {pulse.to_a_bar} groups of {pulse.steps}, and end each bar with |",
        )
    what = "the rest were silent" if len(steps) < wanted else "the last were left out"
    onsets = [(asked.bar * index / wanted, step) for index, step in enumerate(steps[:wanted])]
    return onsets, f"it had {len(steps)} steps for {wanted}, so {what}"


def _by_beat(groups: Groups, pulse: Pulse, row: list[Groups]) -> tuple[list[tuple[Fraction, str]], str | None]:
    onsets, slips = [], []
    usual = Counter(map(len, groups)).most_common(1)[0][0]
    usual = usual if pulse.divides_into(usual) else pulse.steps
    for beat, group in enumerate(groups):
        size = len(group)
        # Among x.x. x.x. x.x., a lone x.x has lost its last step, and is no triplet.
        is_clipped = (
            size == pulse.steps - 1
            and sum(len(other) != pulse.steps for other in groups) == 1
            and any(step in RESTS for step in group)
            and any(other[:-1] == group and other[-1] in RESTS for bar in row for other in bar)
        )
        if is_clipped or not pulse.divides_into(size):
            size = pulse.steps if is_clipped else usual
            slips.append(f"beat {beat + 1} had {len(group)} steps, and was read as {size}")
        onsets += [(pulse.length * (beat + Fraction(index, size)), step) for index, step in enumerate(group[:size])]
    return onsets, "; ".join(slips) or None


def struck(step: str, pitch: int, onset: Fraction, marks: set[str]) -> Hit | None:
    """`marks` are all that the row uses. An o is an open hat beside an x, and elsewhere a plain hit."""
    if step in RESTS:
        return None
    if pitch == kit.HAT and step in "oO" and marks & set("xX"):
        pitch = kit.OPEN_HAT
    elif pitch == kit.RIDE and step in "bB":
        pitch = kit.BELL
    is_accent = step in "X>!^" or (step.isupper() and step.lower() in marks)
    return Hit(pitch, onset, GHOST if step in "gG" else ACCENT if is_accent else DEFAULT_VELOCITY)
