"""This machine's MIDI ports, known by names that survive replugging."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kaijutsu.cluster.optional import lack_of_midi
from kaijutsu.types.errors import KjError
from kaijutsu_audio import midi
from kaijutsu_audio.tape import Heard

_APIS = {"alsa": "API_LINUX_ALSA", "coremidi": "API_MACOSX_CORE", "jack": "API_UNIX_JACK"}
_CLIENT = "kaijutsu"
_QUEUE = 4096
_TUNE_REQUEST = b"\xf6"
# Ten seconds of scans.
_MOST_UNECHOED = 40
# ALSA ends a name with numbers that it hands out afresh at each plugging.
_ADDRESS = re.compile(r" \d+:\d+$")


def lasting_names(listed: list[str | None]) -> dict[str, int]:
    """Each port's index, by a name without its address. The second of two alike is "NAME #2"."""
    seen: Counter[str] = Counter()
    names = {}
    for index, listed_as in enumerate(listed):
        # A port that goes while they are being listed has no name.
        if listed_as and not listed_as.startswith(_CLIENT):
            name = _ADDRESS.sub("", listed_as)
            seen[name] += 1
            names[name if seen[name] == 1 else f"{name} #{seen[name]}"] = index
    return names


@contextmanager
def hushed() -> Iterator[None]:
    """ALSA and JACK write to standard error whenever they are asked for and not there."""
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)


class Output:
    def __init__(self, port: Any) -> None:
        self._port = port
        self.send = port.send_message

    def close(self) -> None:
        self._port.close_port()
        self._port.delete()


class Input:
    """It is polled. A Python callback would run in the driver's thread, and stall all of JACK for the GIL."""

    def __init__(self, port: Any) -> None:
        self._port = port
        self._polled = self._latest = time.monotonic()

    def poll(self) -> tuple[list[Heard], bool]:
        """What has come since the last poll, and whether some of it may have been lost."""
        began, waiting = time.monotonic(), list(iter(self._port.get_message, None))
        now, heard = time.monotonic(), []
        for message, since_last in waiting:
            # The driver times only the intervals. That each came between two polls ties them to this clock.
            self._latest = min(max(self._latest + since_last, self._polled), now)
            if midi.is_whole(bytes(message)):
                heard.append(Heard(self._latest, bytes(message)))
        self._polled = began
        return heard, len(waiting) >= _QUEUE - 1

    def close(self) -> None:
        self._port.close_port()
        self._port.delete()


class MidiSystem:
    """ALSA, CoreMIDI or JACK."""

    def __init__(self, name: str) -> None:
        if lack := lack_of_midi():
            raise lack
        # Imported late, since a node plays through its speakers without it.
        import rtmidi

        self.name, self._rtmidi, self._api = name, rtmidi, getattr(rtmidi, _APIS[name])
        if self._api not in rtmidi.get_compiled_api():
            raise KjError(f"python-rtmidi was built without {name}", "leave out --midi")
        with self._opening(f"MIDI through {name}"):
            self._outputs = rtmidi.MidiOut(self._api, _CLIENT)
            self._inputs = rtmidi.MidiIn(self._api, _CLIENT)
            if name == "jack":
                self._outputs.open_virtual_port(echo := f"echo-{os.getpid()}")
                self._inputs.open_port(
                    next(n for n, port in enumerate(self._inputs.get_ports()) if echo in port), "echo"
                )
        self._unechoed = 0

    def check(self) -> None:
        """A client of a JACK server that has gone is told nothing, and RtMidi spins for ever once its buffer fills."""
        if self.name == "jack":
            self._unechoed = 0 if list(iter(self._inputs.get_message, None)) else self._unechoed + 1
            if self._unechoed > _MOST_UNECHOED:
                raise KjError("JACK has stopped", "start it, and start the node again")
            self._outputs.send_message(_TUNE_REQUEST)

    def outputs(self) -> dict[str, int]:
        return self._listed(self._outputs)

    def inputs(self) -> dict[str, int]:
        return self._listed(self._inputs)

    def open_output(self, name: str) -> Output:
        with self._opening(f'the MIDI output "{name}"'):
            port = self._rtmidi.MidiOut(self._api, _CLIENT)
            return Output(port.open_port(self._listed(port)[name], "out"))

    def open_input(self, name: str) -> Input:
        with self._opening(f'the MIDI input "{name}"'):
            port = self._rtmidi.MidiIn(self._api, _CLIENT, _QUEUE)
            # Under JACK the interval before an ignored message is lost, and all later ones would be early.
            port.ignore_types(sysex=False, timing=False, active_sense=False)
            return Input(port.open_port(self._listed(port)[name], "in"))

    @contextmanager
    def _opening(self, what: str) -> Iterator[None]:
        try:
            with hushed():
                yield
        except (self._rtmidi.RtMidiError, KeyError) as error:
            cause = "it is gone" if isinstance(error, KeyError) else error
            raise KjError(
                f"{what} will not open: {cause}", "check that it is there, and that no other program holds it"
            ) from error

    def _listed(self, probe: Any) -> dict[str, int]:
        try:
            return lasting_names(probe.get_ports())
        except self._rtmidi.InvalidPortError:
            # One went while they were being counted.
            return lasting_names(probe.get_ports())


def midi_systems(named: str | None) -> list[MidiSystem]:
    """One that is named must open. Otherwise, all that are running."""
    if named is not None:
        return [] if named == "none" else [MidiSystem(named)]
    found = []
    for name in _APIS:
        try:
            found.append(MidiSystem(name))
        except KjError:
            continue
    return found
