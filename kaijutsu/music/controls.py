"""What MIDI's controllers mean: where each rests, and which of many moves are still in force."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from msgspec.structs import replace

from kaijutsu.music.score import BEND, SUSTAIN, Control
from kaijutsu.types.cues import CueControl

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
# These choose a parameter and then set it, so they mean something only as a whole sequence.
_SEQUENCED = frozenset({DATA_ENTRY, 38, *range(96, 102)})


class _Addressed(Protocol):
    @property
    def channel(self) -> int: ...

    @property
    def controller(self) -> int: ...


_Move = TypeVar("_Move", bound=_Addressed)


def in_force(moves: Sequence[_Move]) -> list[_Move]:
    """The fewest of these, in order, that leave an instrument as all of them would."""
    last = {(move.channel, move.controller): place for place, move in enumerate(moves)}
    return [
        move
        for place, move in enumerate(moves)
        if move.controller in _SEQUENCED or last[move.channel, move.controller] == place
    ]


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
