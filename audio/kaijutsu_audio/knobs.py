"""Remembers who moved each controller of an instrument, so that each puts back its own and no other's."""

from collections import defaultdict
from collections.abc import Callable
from typing import Generic, TypeVar

from kaijutsu.music.controls import DATA_ENTRY, PARAMETER, RESTING, undoing
from kaijutsu_audio import midi

Owner = TypeVar("Owner")


class Knobs(Generic[Owner]):
    """Those of one port."""

    def __init__(self) -> None:
        # By channel and controller, who last moved each that is away from rest.
        self._owners: defaultdict[int, dict[int, Owner]] = defaultdict(dict)
        self._values: dict[tuple[int, int], int] = {}

    def move(self, owner: Owner, channel: int, controller: int, value: int) -> bytes:
        self._values[channel, controller] = value
        is_bend_range = controller == DATA_ENTRY and all(self._values.get((channel, half)) == 0 for half in PARAMETER)
        if is_bend_range or value != RESTING.get(controller, value):
            self._owners[channel][controller] = owner
        elif controller in RESTING:
            self._owners[channel].pop(controller, None)
        return midi.control(channel, controller, value)

    def put_back(self, is_meant: Callable[[Owner, int], bool], channel: int | None = None) -> list[bytes]:
        """`is_meant` is asked of each owner and controller, on one channel or on all."""
        messages = []
        for each in list(self._owners) if channel is None else [channel]:
            owners = self._owners[each]
            for controller in [controller for controller, owner in owners.items() if is_meant(owner, controller)]:
                del owners[controller]
                messages += [midi.control(each, *step) for step in undoing(controller)]
        return messages
