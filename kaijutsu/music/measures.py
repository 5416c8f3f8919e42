"""Cuts a written voice into measures, which is how an engraver takes it."""

from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.music.written import DYNAMICS, Bar, Clef, Ending, Event, Key, Meter, Overlay, Part, Speed, Voice

Setting = Key | Meter | Clef


class Measure(Struct):
    # The voice's own line, then one for each overlay.
    layers: list[list[Event | Setting]]
    # What changes just before it.
    settings: list[Setting] = []
    headings: list[Part | Speed] = []
    ending: Ending | None = None
    opens_repeat: bool = False
    bar: Bar | None = None


def accented(voice: Voice) -> Voice:
    """With an accent on each loud note in place of dynamics, which on drums change from one note to the next."""
    items, is_loud = list(voice.items), False
    for index, item in enumerate(items):
        if isinstance(item, Event):
            levels = [DYNAMICS[mark] for mark in item.marks if mark in DYNAMICS]
            is_loud = levels[-1] >= DYNAMICS["f"] if levels else is_loud
            marks = [mark for mark in item.marks if mark not in DYNAMICS] + ["accent"] * (is_loud and bool(item.heads))
            items[index] = replace(item, marks=tuple(marks))
    return replace(voice, items=items)


def as_drummed(layer: list[Event | Setting], beat: Fraction) -> list[Event | Setting]:
    """How long a drum's note lasts is not heard, so each takes in the rests to the end of its beat, and beams by it."""
    drawn: list[Event | Setting] = []
    now = Fraction(0)
    for item in layer:
        if not isinstance(item, Event) or item.bars:
            drawn.append(item)
            continue
        last, left = drawn[-1] if drawn else None, -now % beat
        now += item.timed(item.length)
        event = replace(item, starts_beam=not left)
        is_bare_rest = not (item.heads or item.marks or item.texts or item.tuplets)
        if is_bare_rest and isinstance(last, Event) and last.heads and not last.tuplets:
            taken = min(left, item.length)
            last.length += taken
            event.length -= taken
        drawn += [event] if event.length else []
    return drawn


def measures(voice: Voice, *, spell_out_rests: bool, most: int) -> list[Measure]:
    """It stops early once there are more than `most`."""
    done: list[Measure] = []
    measure = Measure([[]])
    for item in voice.items:
        if len(done) > most:
            break
        is_empty = not any(measure.layers)
        if isinstance(item, Event):
            measure.layers[-1].append(item)
            for _ in range(item.bars - 1 if spell_out_rests else 0):
                measure.bar = Bar(item.place, "single")
                done.append(measure)
                measure = Measure([[item]], ending=measure.ending)
        elif isinstance(item, Setting):
            (measure.settings if is_empty else measure.layers[-1]).append(item)
        elif isinstance(item, Part | Speed):
            measure.headings.append(item)
        elif isinstance(item, Overlay):
            measure.layers.append([])
        elif isinstance(item, Ending):
            if not is_empty:
                done.append(measure)
                measure = Measure([[]])
            measure.ending = item
        elif isinstance(item, Bar):
            is_edge = bool(item.closes or item.opens or item.style in ("double", "final"))
            if not is_empty:
                measure.bar = item
                done.append(measure)
                measure = Measure([[]], ending=measure.ending)
            elif done and (item.closes or item.style != "single") and not (done[-1].bar and done[-1].bar.closes):
                done[-1].bar = item
            measure.opens_repeat |= bool(item.opens)
            measure.ending = None if is_edge else measure.ending
    return [*done, measure] if any(measure.layers) else done
