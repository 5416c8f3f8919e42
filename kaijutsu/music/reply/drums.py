"""Plays a drummer's rows of steps."""

from fractions import Fraction
from itertools import pairwise

from msgspec import Struct

from kaijutsu.music.reply.asked import Asked, Misfit, Played, Repair
from kaijutsu.music.reply.bars import filled
from kaijutsu.music.reply.grid import Block, Grid, Row, blocks
from kaijutsu.music.reply.labels import continues
from kaijutsu.music.reply.lines import AGAIN
from kaijutsu.music.reply.steps import RESTS, Groups, Hit, Pulse, groups_of, placed, pulse_of, struck
from kaijutsu.music.score import DRUM_CHANNEL, Note

_LONGEST_HIT = Fraction(1, 4)
_MOST_BARS = 256


class _Bar(Struct):
    hits: list[Hit] = []
    slips: list[str] = []


def grids(lines: list[str], asked: Asked) -> list[Grid]:
    """Blocks follow one another in a take while there is room for them, or where their headings give them bars."""
    found: list[Grid] = []
    every, has_words = blocks(lines, asked)
    written = 0
    for block in every:
        size = max(len(bars) for bars in _barred(block, asked))
        place = _place(block.label.bars, asked)
        if place is None:
            has_room = block.is_fill or (
                written + size <= (asked.bars or _MOST_BARS) and not block.tone and continues(block.introduction)
            )
            goes_on = has_room and not (found and found[-1].label.is_as_prompted)
        else:
            goes_on = 0 < place.start < (asked.bars or _MOST_BARS) and not block.label.is_as_prompted
        if found and goes_on:
            found[-1].blocks.append(block)
        else:
            grid = Grid(
                label=block.label,
                introduction=block.introduction,
                tone=block.tone,
                is_introduced=block.is_introduced,
                is_fenced=block.is_fenced,
                is_full=True,
                blocks=[block],
                has_words=has_words,
            )
            found.append(grid)
            written = 0
        written += len(place) if place else size * block.times
    return found


def play_grid(grid: Grid, asked: Asked) -> Played:
    repairs = [Repair(None, "the words around the music were passed over")] if grid.has_words else []
    pickup: list[Hit] = []
    groove: list[_Bar] = []
    over: dict[int, _Bar] = {}
    for block in grid.blocks:
        place = _place(block.label.bars, asked)
        bars = (
            _play_block(
                block, place.start if place else len(groove), asked, pickup, repairs, is_alone=not grid.blocks[1:]
            )
            * block.times
        )
        if block.is_fill and place is None and groove and asked.bars and len(groove) + len(bars) != asked.bars:
            place = range(max(asked.bars - len(bars), 0), asked.bars)
        if place is None or (place.start == len(groove) and len(bars) >= len(place)):
            groove += bars
        elif place.start == len(groove):
            groove += [bars[index % len(bars)] for index in range(len(place))]
        else:
            over |= {place.start + index: bars[index % len(bars)] for index in range(max(len(place), len(bars)))}
    count = asked.bars or max([len(groove), *(index + 1 for index in over)])
    if len(groove) > 1 and not over:
        repairs += filled(len(groove), asked)
    repeats = bool(groove) and (bool(over) or count % len(groove) == 0)
    hits = list(pickup)
    for index in range(count):
        bar = over.get(index) or (groove[index % len(groove)] if repeats or index < len(groove) else _Bar())
        hits += [Hit(hit.pitch, hit.onset + index * asked.bar, hit.velocity) for hit in bar.hits]
        repairs += [Repair(index, slip) for slip in bar.slips]
    if pickup:
        repairs.append(Repair(0, "what came before the first bar line was played as a pickup, before the beat"))
    return Played(_notes(hits, count * asked.bar), count, repairs)


def _place(bars: tuple[int, int] | None, asked: Asked) -> range | None:
    if bars is None or bars[1] < bars[0]:
        return None
    start = asked.index(bars[0])
    return range(start, start + min(bars[1] - bars[0] + 1, _MOST_BARS)) if 0 <= start < _MOST_BARS else None


def _play_block(
    block: Block, start: int, asked: Asked, pickup: list[Hit], repairs: list[Repair], *, is_alone: bool
) -> list[_Bar]:
    pulse, rows = pulse_of(asked), _barred(block, asked)
    every = set("".join(cell for row in block.rows for cell in row.cells))
    # With no other sign for a rest, x o o o is one hit.
    silent = "oO" if every & set("xX") and not every & set(RESTS) else ""
    for row, bars in zip(block.rows, rows, strict=True):
        if row.pitch and not start and _has_pickup(bars, pulse, asked):
            steps, size = "".join(bars.pop(0)), asked.bar / len("".join(bars[0]))
            found = (struck(step, row.pitch, (n - len(steps)) * size, set(steps)) for n, step in enumerate(steps))
            pickup += filter(None, found)
    places = [_place(row.bars, asked) for row in block.rows]
    longest, all_bars = max(len(bars) for bars in rows), [bar for bars in rows for bar in bars]
    if is_alone and asked.bars and (longest > asked.bars or longest + 1 == asked.bars >= 4):
        # One row's miscount must not cut the others short.
        repairs += filled(longest, asked) if longest > asked.bars else []
        longest = asked.bars
    played = [_Bar() for _ in range(max(longest, asked.bars or 0) if any(places) else longest)]
    for row, bars, place in zip(block.rows, rows, places, strict=True):
        if row.pitch is None:
            repairs.append(Repair(None, f'there is no drum called "{row.name}", so its row was left out'))
            continue
        taken = {
            at for other, own in zip(block.rows, places, strict=True) if other.pitch == row.pitch for at in own or ()
        }
        marks = set("".join(row.cells))
        for index, bar in enumerate(played):
            at = index - (place.start - start if place else 0)
            if start + index not in place if place else start + index in taken:
                continue
            if at >= len(bars) and not place and len(played) % len(bars):
                bar.slips.append(f"the {row.name} row had ended, and was silent")
                continue
            try:
                steps_at, slip = placed(bars[at % len(bars)], pulse, bars, all_bars, asked)
            except Misfit as misfit:
                raise Misfit(
                    f"in bar {asked.number(start + index)} of {row.name}, {misfit.message}", misfit.hint
                ) from None
            bar.hits += filter(
                None, (struck(step, row.pitch, on, marks) for on, step in steps_at if step not in silent)
            )
            bar.slips += [f"in the {row.name} row, {slip}"] if slip else []
            if at >= len(bars) > 1:
                bar.slips.append(f"the {row.name} row had {len(bars)} bars, and was repeated")
    return played


def _has_pickup(bars: list[Groups], pulse: Pulse, asked: Asked) -> bool:
    sizes = [len("".join(bar)) for bar in bars]
    is_one_more = (
        len(bars) > 1 and (asked.bars is None or asked.bars % (len(bars) - 1) == 0) and len(bars) != asked.bars
    )
    return (
        is_one_more and 2 * sizes[0] <= sizes[1] and len(bars[0]) < pulse.to_a_bar and sizes[0] <= pulse.bar_steps / 2
    )


def _barred(block: Block, asked: Asked) -> list[list[Groups]]:
    """Each row's bars. Its bar lines may stand between steps or beats instead, or be left out."""
    pulse = pulse_of(asked)
    rows = [_unrepeated(row, pulse) for row in block.rows]
    sizes = {len("".join(cell)) for row in rows for cell in row}
    are_alike = all(cell == row[0] for row in rows for cell in row)
    if sizes == {1}:
        rows = [[["".join(cell[0] for cell in row)]] for row in rows]
    elif all(len(row) % pulse.to_a_bar == 0 and all(len(cell) == 1 for cell in row) for row in rows):
        is_by_beats = sizes <= {3, pulse.steps} and pulse.to_a_bar > 1 and (not are_alike or len(rows[0]) != asked.bars)
        # In 6/8 a beat has as many sixteenths as a bar has eighths.
        if is_by_beats and not (sizes == {asked.bar * 2} and max(map(len, rows)) == asked.bars):
            rows = [
                [[cell[0] for cell in row[at : at + pulse.to_a_bar]] for at in range(0, len(row), pulse.to_a_bar)]
                for row in rows
            ]
    return [_parted(bars, row, pulse, asked)[:_MOST_BARS] for bars, row in zip(rows, block.rows, strict=True)]


def _unrepeated(row: Row, pulse: Pulse) -> list[Groups]:
    cells: list[Groups] = []
    for cell in row.cells:
        cells.append(cells[-1] if cell == AGAIN else groups_of(cell, pulse))
    return cells


def _parted(cells: list[Groups], row: Row, pulse: Pulse, asked: Asked) -> list[Groups]:
    bars: list[Groups] = []
    room = (asked.bars or _MOST_BARS) - len(cells)
    for groups in cells:
        steps, beats = "".join(groups), pulse.to_a_bar
        is_bar_each = not row.has_bar_lines and set(map(len, groups)) == {asked.bar * 2} != {pulse.steps}
        if is_bar_each or (len(groups) > 1 and set(map(len, groups)) == {pulse.bar_steps} and beats > 1):
            parts = [[group] for group in groups]
        elif len(groups) % beats == 0 and len(steps) > pulse.bar_steps:
            parts = [groups[at : at + beats] for at in range(0, len(groups), beats)]
        elif len(steps) % pulse.bar_steps == 0:
            parts = [[steps[at : at + pulse.bar_steps]] for at in range(0, len(steps), pulse.bar_steps)]
        else:
            parts = [groups]
        is_parted = len(parts) > 1 and (len(parts) - 1 <= room or len(cells) == 1 != asked.bars)
        bars += parts if is_parted else [groups]
        room -= len(parts) - 1 if is_parted else 0
    return bars


def _notes(hits: list[Hit], end: Fraction) -> list[Note]:
    """Each ends by the next, so that they can be written on one staff."""
    velocities = {(hit.onset, hit.pitch): hit.velocity for hit in sorted(hits, key=lambda hit: hit.velocity)}
    lengths = {at: min(then - at, _LONGEST_HIT) for at, then in pairwise(sorted({end, *(hit.onset for hit in hits)}))}
    return [
        Note(pitch, float(onset), float(lengths[onset]), velocity, DRUM_CHANNEL)
        for (onset, pitch), velocity in sorted(velocities.items())
    ]
