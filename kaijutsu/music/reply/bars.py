"""Fits written bars to the phrase, one by one, so that a slip in one moves no other."""

from bisect import bisect_right
from collections import Counter
from fractions import Fraction
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.music.reply.asked import Asked, Misfit, Played, Repair, in_words
from kaijutsu.music.score import Score

_MOST_BARS = 2048
# Onsets come as floats.
_HAIR = 1e-7
_SCALES = {
    Fraction(2): "its bars were half as long as they should be, so every length was doubled",
    Fraction(1, 2): "its bars were twice as long as they should be, so every length was halved",
    Fraction(1, 4): "its bars were four times as long as they should be, so every length was quartered",
    Fraction(2, 3): "its bars had three eighths to a beat, and were played as triplets",
}


class Written(Struct):
    """A bar as its bar lines have it."""

    length: Fraction
    # What was respelt in it.
    changes: list[str] = []
    # What its lengths are multiplied by.
    scale: Fraction = Fraction(1)

    @property
    def sounding(self) -> Fraction:
        return self.length * self.scale


def fit(score: Score, written: list[Written], asked: Asked) -> Played:
    """The score is as the bars would be played one after another, slips and all."""
    repairs: list[Repair] = []
    total = sum(bar.length for bar in written)
    onsets = sorted(note.onset for note in score.notes)
    _rescale(written, asked, repairs)
    bars = _rebarred(written, asked, repairs)
    starts = [Fraction(0), *accumulate(bar.length for bar in bars)]
    struck = [onsets[bisect_right(onsets, a - _HAIR) : bisect_right(onsets, b - _HAIR)] for a, b in pairwise(starts)]

    lead = int(_has_pickup(bars, struck[0], asked))
    count = len(bars) - lead
    wanted = asked.bars or count
    kept = min(count, wanted)
    # The last bar may leave room for the pickup, as it does in a tune book.
    leaves_room = bool(lead) and count <= wanted and bars[0].sounding + bars[-1].sounding == asked.bar
    for index, bar in enumerate(bars[: lead + kept]):
        repairs += [Repair(max(index - lead, 0), change) for change in bar.changes]
    try:
        checked = range(lead, lead + kept - leaves_room)
        repairs += _mended([(bars[at], [onset - starts[at] for onset in struck[at]]) for at in checked], asked)
        repairs += filled(count, asked)
    except Misfit as misfit:
        misfit.beats = float(total)
        raise

    def moved(time: float, *, is_end: bool) -> float:
        at = min(bisect_right(starts, time + (-_HAIR if is_end else _HAIR)) - 1, len(bars) - 1)
        into = (time - float(starts[at])) * float(bars[at].scale)
        if at < lead:
            return into - float(bars[0].sounding)
        is_held = is_end and time > starts[at + 1] - _HAIR and not (leaves_room and at == len(bars) - 1)
        if not is_end and into > asked.bar - _HAIR:
            return float("inf")
        return float((at - lead) * asked.bar) + (float(asked.bar) if is_held else min(into, float(asked.bar)))

    size, once = float(kept * asked.bar), []
    for note in score.notes:
        onset = moved(note.onset, is_end=False)
        if onset < size - _HAIR:
            length = min(moved(note.onset + note.length, is_end=True), size) - onset
            once.append(replace(note, onset=round(onset, 9), length=round(length, 9)))
    if any(note.onset < 0 for note in once):
        repairs.append(Repair(0, "what came before the first bar line was played as a pickup, before the beat"))
    again = [note for note in once if note.onset >= 0 or leaves_room]
    rounds = range(wanted // kept if wanted % kept == 0 else 1)
    notes = once + [replace(note, onset=note.onset + size * n) for n in rounds[1:] for note in again]
    # A pedal that is lifted in a bar that goes unplayed is lifted at the end.
    times = [round(min(max(moved(control.onset + 2 * _HAIR, is_end=True), 0), size), 6) for control in score.controls]
    controls = [replace(c, onset=at + size * n) for n in rounds for c, at in zip(score.controls, times, strict=True)]
    return Played(notes, wanted, repairs, controls)


def filled(count: int, asked: Asked) -> list[Repair]:
    """What is done about too many bars or too few."""
    wanted = asked.bars or count
    if count > wanted:
        return [Repair(wanted - 1, f"the phrase ends here, so {_counted(count - wanted)} after it went unplayed")]
    if wanted % count == 0:
        return [Repair(at, f"only {_counted(count)} came, so the riff was repeated") for at in range(count, wanted)]
    if count == wanted - 1 and wanted >= 4:
        return [Repair(count, "it was missing, and was silent")]
    raise Misfit(
        f"it has {_counted(count)}, and {wanted} were asked for", "end each bar with |", float(count * asked.bar)
    )


def _counted(bars: int) -> str:
    return "1 bar" if bars == 1 else f"{bars} bars"


def _rescale(written: list[Written], asked: Asked, repairs: list[Repair]) -> None:
    """Most bars being half or twice the length shows a writer who counts in another unit."""
    [(usual, count)] = Counter(bar.length for bar in written).most_common(1)
    scale, total = asked.bar / usual, sum(bar.length for bar in written)
    if scale not in _SCALES or asked.bars is None or total == asked.bars * asked.bar:
        return
    if len(written) == 1 and asked.bars > 1 and not (asked.is_drums and scale == Fraction(1, 2)):
        return
    is_most = 3 * count >= 2 * len(written) if scale != Fraction(2, 3) else count >= max(len(written) - 1, 2)
    if is_most or count == len(written):
        repairs.append(Repair(None, _SCALES[scale]))
        for bar in written:
            bar.scale = scale if bar.length != asked.bar else bar.scale


def _rebarred(written: list[Written], asked: Asked, repairs: list[Repair]) -> list[Written]:
    """Join bars that a stray bar line parts, and part those that lack one, where the count of bars agrees."""
    size, bars = asked.bar, list[Written]()
    spare = len(written) - asked.bars if asked.bars else 0
    for bar in written:
        last = bars[-1] if bars else None
        is_pickup = len(bars) == 1 and bars[0].sounding < size / 2
        if last and not is_pickup and spare > 0 and last.scale == bar.scale and last.sounding + bar.sounding == size:
            bars[-1], spare = Written(last.length + bar.length, last.changes + bar.changes, bar.scale), spare - 1
            repairs.append(Repair(len(bars) - 1, "a bar line in the middle of it was passed over"))
            continue
        parts = round(bar.sounding / size)
        is_near = abs(bar.sounding - parts * size) <= (_slack(size) if len(written) > 1 else Fraction(1, 2))
        is_alone = len(written) == 1 or asked.bars is None
        if parts > 1 and (is_near or asked.bars is None) and (is_alone or spare + parts - 1 <= 0):
            if len(bars) + parts > _MOST_BARS:
                raise Misfit(f"it is over {_MOST_BARS} bars long", None, float(bar.sounding))
            parts = -(-bar.sounding // size) if asked.bars is None else parts
            whole = size / bar.scale
            repairs.append(Repair(len(bars), f"{parts} bars had no bar line between them"))
            bars += [Written(whole, bar.changes, bar.scale) for _ in range(parts - 1)]
            bars.append(Written(bar.length - whole * (parts - 1), [], bar.scale))
            spare += parts - 1
        elif bar.sounding == 2 * size:
            repairs.append(Repair(len(bars), "it was twice as long as a bar, so its lengths were halved"))
            bars.append(replace(bar, scale=bar.scale / 2))
        else:
            bars.append(bar)
    return bars


def _has_pickup(bars: list[Written], onsets: list[float], asked: Asked) -> bool:
    first, size, rest = bars[0].sounding, asked.bar, len(bars) - 1
    if not rest or first > size:
        return False
    if first == size:
        return rest == asked.bars and bool(onsets) and onsets[0] * bars[0].scale >= size / 2
    if len(bars) == asked.bars:
        return first < size / 2 and (bool(onsets[1:]) or first <= size / 4 or first + bars[-1].sounding == size)
    return first <= size / 2 or first + bars[-1].sounding == size or (rest == asked.bars and first <= size * 3 / 4)


def _slack(size: Fraction) -> Fraction:
    """How far off a bar may be and still be a slip of counting."""
    return max(size / 4, Fraction(1) if size >= 3 else Fraction(1, 2))


def _mended(bars: list[tuple[Written, list[float]]], asked: Asked) -> list[Repair]:
    """Each bar comes with the onsets in it."""
    size, repairs = asked.bar, []
    off = [bar.sounding for bar, onsets in bars if onsets and bar.sounding != size]
    is_other_meter = len(off) == len(bars) and len(set(off)) == 1 and abs(off[0] - size) >= 1
    for index, (bar, onsets) in enumerate(bars):
        if not (excess := bar.sounding - size):
            continue
        lost = sum(onset * bar.scale > size - _HAIR for onset in set(onsets))
        is_plain = (
            abs(excess) <= (size / 2 if len(off) == 1 and bars[1:] else _slack(size))
            or (
                bool(bars[1:])
                and not lost
                and (0 < excess <= size / 2 or (excess < 0 and index == len(bars) - 1) or set(onsets) <= {0})
            )
            or not onsets
            or (asked.bars is None and not lost)
        )
        if not is_plain or (is_other_meter and asked.bars):
            raise Misfit(
                f"bar {asked.number(index)} lasts {float(bar.sounding * 2):.3g} eighth notes, and a bar of "
                f"{asked.meter} needs {float(size * 2):g}",
                "count each bar, and end it with |",
            )
        if excess < 0:
            repairs.append(Repair(index, f"it was {in_words(-excess)} short, so its last note or rest was held"))
        else:
            what = (
                "its end was cut short"
                if not lost
                else f"its last {f'{lost} notes were' if lost > 1 else 'note was'} left out"
            )
            repairs.append(Repair(index, f"it was {in_words(excess)} long, so {what}"))
    return repairs
