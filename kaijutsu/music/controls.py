"""What MIDI's controllers mean: where each rests, and which of many moves are still in force."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import Protocol, TypeVar

from msgspec.structs import replace

from kaijutsu.music.score import BEND, SUSTAIN, Control
from kaijutsu.types.cues import CueControl, CueNote
from kaijutsu.types.tracks import Cell, Phrase

BANKS = (0, 32)
MODULATION = 1
DATA_ENTRY = 6
VOLUME = 7
PAN = 10
EXPRESSION = 11
SOSTENUTO = 66
SOFT = 67
PEDALS = (SUSTAIN, SOSTENUTO, SOFT)
PEDAL_DOWN = 64
# With both at 0, DATA_ENTRY sets how many semitones a full bend is.
PARAMETER = (101, 100)
BEND_RANGE = 2
# These choose one of the instrument's own parameters instead.
OTHER_PARAMETER = (99, 98)
# From here to 127 they act on a whole channel, which other tracks may share.
FIRST_MODE = 120
RESET = 121

RESET_TO = {MODULATION: 0, EXPRESSION: 127, BEND: 0} | dict.fromkeys(PEDALS, 0)
# As General MIDI starts them. Any other means what its instrument says, so it has no known rest.
RESTING = RESET_TO | {VOLUME: 100, PAN: 64} | dict.fromkeys(BANKS, 0)
# Data entry's coarse and fine halves, and its steps up and down.
_DATA = (DATA_ENTRY, 38, 96, 97)


class _Moving(Protocol):
    @property
    def channel(self) -> int: ...

    @property
    def controller(self) -> int: ...

    @property
    def value(self) -> int: ...


_Move = TypeVar("_Move", bound=_Moving)


def in_force(moves: Sequence[_Move]) -> list[_Move]:
    """The fewest of these, in order, that leave an instrument as all of them would."""
    last: dict[tuple[int, int], int] = {}
    written: dict[object, list[int]] = {}
    for place, move in enumerate(moves):
        last[move.channel, move.controller] = place
        if move.controller in _DATA:
            # It sets whichever parameter was last chosen, so the moves that chose that are kept with it.
            pairs = [[last.get((move.channel, half), -1) for half in pair] for pair in (PARAMETER, OTHER_PARAMETER)]
            choice = [each for each in max(pairs, key=max) if each >= 0]
            parameter = tuple((moves[each].controller, moves[each].value) for each in choice)
            written[move.channel, move.controller, parameter] = [*choice, place]
    return [moves[place] for place in sorted({*last.values(), *chain(*written.values())})]


def undoing(controller: int) -> list[tuple[int, int]]:
    """The controllers and values that put one of RESTING back, or for DATA_ENTRY the range of the bend."""
    if controller != DATA_ENTRY:
        return [(controller, RESTING[controller])]
    return [*((half, 0) for half in PARAMETER), (DATA_ENTRY, BEND_RANGE), *((half, 127) for half in PARAMETER)]


def cue_controls(controls: Iterable[Control]) -> list[CueControl]:
    """A cue must not act on a whole channel, so "reset all controllers" undoes only what these had moved."""
    cued, moved = [], dict[tuple[int, int], None]()
    for control in controls:
        if control.controller == RESET:
            for channel, controller in [key for key in moved if key[0] == control.channel and key[1] in RESET_TO]:
                del moved[channel, controller]
                cued.append(CueControl(controller, control.onset, RESET_TO[controller], channel))
        elif not FIRST_MODE <= control.controller < BEND:
            moved[control.channel, control.controller] = None
            cued.append(CueControl(control.controller, control.onset, control.value, control.channel))
    return cued


def between(controls: Sequence[CueControl], start: float, end: float) -> list[CueControl]:
    """Those of one stretch, counted from its start. It opens with whatever is away from rest by then."""
    earlier = in_force([control for control in controls if control.onset < start])
    return [
        *(replace(control, onset=0) for control in earlier if control.value != RESTING.get(control.controller)),
        *(replace(control, onset=control.onset - start) for control in controls if start <= control.onset < end),
    ]


def on_grid(controls: Iterable[CueControl], grid: float) -> list[CueControl]:
    """For notes that were moved to this grid. A pedal goes down early, so that it still catches what it caught."""
    moved, latest = [], dict[tuple[int, int], float]()
    for control in controls:
        onset, key = round(control.onset, 4), (control.channel, control.controller)
        if control.controller in PEDALS:
            step = math.floor(onset / grid) if control.value >= PEDAL_DOWN else round(onset / grid)
            onset = latest[key] = max(step * grid, latest.get(key, -math.inf))
        moved.append(replace(control, onset=onset))
    return sorted(moved, key=lambda control: control.onset)


def by_phrase(
    controls: Sequence[CueControl], phrases: Iterable[tuple[int, list[CueNote], str]], form: Sequence[Phrase]
) -> dict[int, list[CueControl]]:
    """For phrases as `phrases_of` gives them. One whose last note runs on keeps the controls until the next phrase."""
    notes = {number: own for number, own, _ in phrases}
    played = [place for place in form if place.phrase in notes]
    shared = {}
    for place, later in zip_longest(played, [place.beat for place in played[1:]]):
        end = place.beat + max([place.beats, *(note.onset + note.length for note in notes[place.phrase])])
        shared[place.phrase] = between(controls, place.beat, min(end, later or end))
    return shared


def in_turn(cells: Sequence[Cell]) -> list[Control]:
    """The controls of one player's cells at the track's beats, each cell's undone after it as a node would."""
    moves: list[Control] = []
    for cell, following in zip(cells, [*cells[1:], None], strict=True):
        moves += [Control(cell.beat + c.onset, c.channel, c.controller, c.value, cell.player) for c in cell.controls]
        end = cell.beat + max([cell.beats, *(control.onset for control in cell.controls)])
        follows_on = following is not None and following.beat <= end
        restated = {(c.channel, c.controller) for c in following.controls if not c.onset} if following else set()
        for left in in_force(cell.controls):
            is_pedal = left.controller in PEDALS
            is_restated = (left.channel, left.controller) in restated and (follows_on or not is_pedal)
            if left.value != RESTING.get(left.controller, left.value) and not is_restated:
                onset = following.beat if following and not is_pedal else end
                moves.append(Control(onset, left.channel, left.controller, RESTING[left.controller], cell.player))
    return moves
