"""The node's devices, as they are plugged and unplugged."""

import time
from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping

from kaijutsu.cluster.optional import lack_of_midi
from kaijutsu.types.errors import KjError
from kaijutsu.types.nodes import NONE, SPEAKERS, Direction, NodeSettings
from kaijutsu_audio.agenda import Part, Send
from kaijutsu_audio.clock import KernelClock
from kaijutsu_audio.mixer import Action
from kaijutsu_audio.playout import MidiPlayout, Playout
from kaijutsu_audio.ports import Input, MidiSystem, midi_systems
from kaijutsu_audio.speakers import NoSoundCard, Speakers
from kaijutsu_audio.tape import Heard, Tape

# Opening a port holds up the notes for some milliseconds, so one that failed is not tried at every scan.
_RETRY_SECONDS = 10


class Rack:
    def __init__(self, settings: NodeSettings, clock: KernelClock, trace: deque[tuple[float, Send]] | None) -> None:
        """Whatever the settings name must open."""
        self.warnings: list[str] = []
        self.plugged: dict[Direction, dict[str, MidiSystem]] = {"out": {}, "in": {}}
        self.errors: dict[tuple[Direction, str], KjError] = {}
        self.tapes: dict[str, Tape] = {}
        self._tried: dict[tuple[Direction, str], float] = {}
        self._inputs: dict[str, Input] = {}
        self._outputs: set[str] = set()
        self._systems = self._open_midi(settings)
        self._midi = MidiPlayout(clock, trace)
        self.scan()
        self.output = self._default_output(settings)
        self.speakers = self._open_speakers(settings, clock)
        self._playouts: list[Playout] = [self._midi, *([self.speakers] if self.speakers else [])]
        for playout in self._playouts:
            playout.start()

    @property
    def open_outputs(self) -> set[str]:
        return self._outputs | ({SPEAKERS} if self.speakers else set())

    @property
    def dropped(self) -> int:
        return sum(playout.agenda.dropped for playout in self._playouts)

    def named(self, direction: Direction, text: str) -> str | None:
        """The MIDI port of this name, or the only one whose name holds it."""
        fitting = [name for name in self.plugged[direction] if text.lower() in name.lower()]
        return text if text in fitting else fitting[0] if len(fitting) == 1 else None

    def scan(self) -> None:
        """Let go of the ports that are gone, and listen to each input that has come."""
        self.plugged["out"] = {name: system for system in self._systems for name in system.outputs()}
        self.plugged["in"] = {name: system for system in self._systems for name in system.inputs()}
        for name in self._outputs - self.plugged["out"].keys():
            self._outputs.remove(name)
            self._midi.detach(name)
        for name in self._inputs.keys() - self.plugged["in"].keys():
            self._inputs.pop(name).close()
            del self.tapes[name]
        for key in [key for key in self.errors if key[1] not in self.plugged[key[0]]]:
            del self.errors[key]
        self._open("in", self.plugged["in"].keys() - self._inputs.keys())

    def open_outputs_named(self, names: Collection[str]) -> None:
        """Each that is plugged in. An output is opened only when it is wanted, since that may shut others out."""
        self._open("out", (self.plugged["out"].keys() & names) - self._outputs)

    def check(self) -> None:
        for system in self._systems:
            system.check()
        if self.speakers:
            self.speakers.check()
        if self._midi.failure:
            raise KjError(f"MIDI could not be sent: {self._midi.failure}", "start the node again")

    def plan(self, parts: Mapping[Hashable, Part]) -> None:
        for playout in self._playouts:
            playout.plan({key: part for key, part in parts.items() if self._playout_of(part.port) is playout})

    def send(self, port: str, actions: Iterable[Action]) -> None:
        self._playout_of(port).send(port, actions)

    def poll(self) -> Iterator[tuple[str, list[Heard]]]:
        for name, port in self._inputs.items():
            heard, has_overflowed = port.poll()
            for each in heard:
                self.tapes[name].record(each)
            if has_overflowed:
                self.tapes[name].mark_gap(time.monotonic(), "it sent more than could be read")
            yield name, heard

    def close(self) -> None:
        for playout in self._playouts:
            playout.close()
        for port in self._inputs.values():
            port.close()

    def _playout_of(self, port: str) -> Playout:
        return self.speakers if self.speakers and port == SPEAKERS else self._midi

    def _open(self, direction: Direction, names: Iterable[str]) -> None:
        for name in names:
            key, system = (direction, name), self.plugged[direction][name]
            if key in self.errors and time.monotonic() < self._tried[key] + _RETRY_SECONDS:
                continue
            self._tried[key] = time.monotonic()
            try:
                if direction == "in":
                    self._inputs[name], self.tapes[name] = system.open_input(name), Tape(time.monotonic())
                else:
                    self._midi.attach(name, system.open_output(name))
                    self._outputs.add(name)
                self.errors.pop(key, None)
            except KjError as error:
                self.errors[key] = error

    def _open_midi(self, settings: NodeSettings) -> list[MidiSystem]:
        systems = midi_systems(settings.midi)
        if not systems and settings.midi is None:
            lack = lack_of_midi()
            if lack and settings.output not in (SPEAKERS, NONE):
                raise lack
            cause = lack.in_one_line if lack else "neither ALSA's sequencer nor JACK is running"
            self.warnings.append(f"there is no MIDI here: {cause}")
        return systems

    def _default_output(self, settings: NodeSettings) -> str:
        if settings.output in (SPEAKERS, NONE):
            return settings.output
        name = self.named("out", settings.output)
        if name is None:
            there = ", ".join(f'"{name}"' for name in [SPEAKERS, *self.plugged["out"]])
            raise KjError(f'no single output is named like "{settings.output}"', f"use one of {there}")
        self.open_outputs_named([name])
        if error := self.errors.get(("out", name)):
            raise error
        return name

    def _open_speakers(self, settings: NodeSettings, clock: KernelClock) -> Speakers | None:
        if settings.device == NONE:
            return None
        try:
            return Speakers(clock, settings.device, settings.soundfont)
        except NoSoundCard as error:
            if settings.device or self.output == SPEAKERS:
                raise
            self.warnings.append(f"clips will not sound: {error.message}")
            return None
