"""A small synthesiser for machines with no soundfont: a few wavetables and a drum kit."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kaijutsu.music import controls
from kaijutsu.music.score import BEND, DRUM_CHANNEL, SUSTAIN
from kaijutsu_audio import midi
from kaijutsu_audio.samples import Frames, silence

_VOICES = 48
_TABLE = 2048
_ATTACK = 0.004
_RELEASE = 0.03
_INAUDIBLE = 7  # time constants, or 60 dB
_LEVEL = 0.16
_VIBRATO_HERTZ = 5.5
_VIBRATO_SEMITONES = 0.5


class _Timbre(NamedTuple):
    harmonics: tuple[float, ...]
    # Seconds to fade to 1/e while the key is down.
    decay: float


_STRUCK = _Timbre((1, 0.4, 0.2, 0.1, 0.05), 0.9)
_BELL = _Timbre((1, 0, 0, 0.3), 0.4)
_ORGAN = _Timbre((0.8, 0.5, 0.35, 0.25), 60)
_PLUCKED = _Timbre((1, 0.5, 0.35, 0.2, 0.15, 0.1), 0.6)
_BASS = _Timbre((1.3, 0.5, 0.15), 1.2)
_BOWED = _Timbre((0.7, 0.35, 0.23, 0.17, 0.14, 0.1), 60)
_REED = _Timbre((0.8, 0, 0.35, 0, 0.2, 0, 0.1), 60)
_PIPE = _Timbre((0.9, 0.15, 0.05), 60)
# General MIDI has sixteen families of eight programs.
_FAMILIES = (
    *(_STRUCK, _BELL, _ORGAN, _PLUCKED, _BASS, _BOWED, _BOWED, _BOWED),
    *(_REED, _PIPE, _REED, _PIPE, _PIPE, _PLUCKED, _BELL, _BELL),
)


class _Drum(NamedTuple):
    hertz: float
    noise: float
    decay: float


_DRUMS = {
    **dict.fromkeys((35, 36), _Drum(55, 0.02, 0.09)),
    **dict.fromkeys((37, 38, 39, 40), _Drum(190, 0.6, 0.05)),
    **{key: _Drum(80 + 12 * (key - 41), 0.08, 0.12) for key in (41, 43, 45, 47, 48, 50)},
    **dict.fromkeys((42, 44, 54, 69, 70), _Drum(0, 0.4, 0.02)),
    **dict.fromkeys((46, 49, 51, 52, 55, 57, 59), _Drum(0, 0.35, 0.25)),
    76: _Drum(1600, 0.05, 0.015),
    77: _Drum(1100, 0.05, 0.015),
}
_OTHER_DRUM = _Drum(420, 0.2, 0.04)


@dataclass
class _Voice:
    channel: int
    pitch: int
    table: Frames
    # Of the table, for each frame.
    stride: float
    level: float
    decay: float
    age: int = 0
    # How far through the table it is.
    phase: float = 0
    is_key_down: bool = True
    released_at: int | None = None


@dataclass
class _Channel:
    program: int = 0
    age: int = 0
    bend_range: int = controls.BEND_RANGE
    values: dict[int, int] = field(default_factory=controls.RESTING.copy)

    def move(self, controller: int, value: int) -> None:
        self.values |= controls.RESET_TO if controller == controls.RESET else {controller: value}
        if controller in controls.OTHER_PARAMETER:
            self.values |= dict.fromkeys(controls.PARAMETER, 127)
        elif controller == controls.DATA_ENTRY and all(self.values.get(half) == 0 for half in controls.PARAMETER):
            self.bend_range = value

    @property
    def gains(self) -> tuple[float, float]:
        """Left and right."""
        gain = self.values[controls.VOLUME] / 100 * self.values[controls.EXPRESSION] / 127
        pan = self.values[controls.PAN]
        return gain * min((127 - pan) / 63, 1), gain * min(pan / 64, 1)

    def travel(self, count: int, rate: int) -> np.ndarray:
        """How far a note has moved on, in frames at its unbent pitch, by each of the next frames and by their end."""
        turns = (self.age + np.arange(count)) * _VIBRATO_HERTZ / rate
        vibrato = self.values[controls.MODULATION] / 127 * _VIBRATO_SEMITONES * np.sin(2 * np.pi * turns)
        self.age += count
        return np.append(0, np.cumsum(2 ** ((self.values[BEND] / 8192 * self.bend_range + vibrato) / 12)))


class BuiltinSynth:
    name = "built-in synth"

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._voices: list[_Voice] = []
        self._channels = [_Channel() for _ in range(16)]
        self._noise = np.random.default_rng(0).uniform(-1, 1, rate)
        self._tables: dict[object, Frames] = {}

    def send(self, message: bytes) -> None:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if kind == midi.NOTE_ON and message[2]:
            self._release(v for v in self._on(channel) if v.pitch == message[1] and not v.is_key_down)
            self._voices = [*self._voices[1 - _VOICES :], self._voice(channel, message[1], message[2])]
        elif kind in (midi.NOTE_ON, midi.NOTE_OFF) and channel != DRUM_CHANNEL:
            for voice in self._on(channel):
                voice.is_key_down &= voice.pitch != message[1]
        elif kind == midi.PROGRAM:
            self._channels[channel].program = message[1]
        elif kind == midi.CONTROL and message[1] in (midi.ALL_SOUND_OFF, midi.ALL_NOTES_OFF):
            self._release(self._on(channel))
        elif moved := midi.control_in(message):
            self._channels[channel].move(*moved)
        if self._channels[channel].values[SUSTAIN] < controls.PEDAL_DOWN:
            self._release(voice for voice in self._on(channel) if not voice.is_key_down)

    def render(self, count: int) -> Frames:
        mixed = silence(count)
        for number in {voice.channel for voice in self._voices}:
            travel = self._channels[number].travel(count, self._rate)
            sound = np.sum([self._sound(voice, travel) for voice in self._on(number)], axis=0)
            mixed += sound[:, None] * self._channels[number].gains
        self._voices = [voice for voice in self._voices if self._faded(voice, np.array(voice.age)) < _INAUDIBLE]
        return mixed

    def _sound(self, voice: _Voice, travel: np.ndarray) -> np.ndarray:
        ages = np.arange(voice.age, voice.age + len(travel) - 1)
        envelope = np.minimum(ages / self._rate / _ATTACK, 1) * np.exp(-self._faded(voice, ages))
        wave = voice.table[(voice.phase + travel[:-1] * voice.stride).astype(np.int64) % len(voice.table)]
        voice.age += len(ages)
        voice.phase += travel[-1] * voice.stride
        return np.asarray(wave * envelope * voice.level)

    def _faded(self, voice: _Voice, ages: np.ndarray) -> np.ndarray:
        """By how many time constants."""
        released = 0 if voice.released_at is None else (ages - voice.released_at) / _RELEASE
        return np.asarray((ages / voice.decay + released) / self._rate)

    def _on(self, channel: int) -> list[_Voice]:
        return [voice for voice in self._voices if voice.channel == channel]

    def _release(self, voices: Iterable[_Voice]) -> None:
        for voice in voices:
            if voice.released_at is None:
                voice.released_at = voice.age

    def _voice(self, channel: int, pitch: int, velocity: int) -> _Voice:
        level = _LEVEL * velocity / 127
        if channel == DRUM_CHANNEL:
            drum = _DRUMS.get(pitch, _OTHER_DRUM)
            return _Voice(channel, pitch, self._drum_table(drum), 1, 2 * level, drum.decay)
        timbre, hertz = _FAMILIES[self._channels[channel].program // 8], 440 * 2 ** ((pitch - 69) / 12)
        # A harmonic above half the rate would fold back as another pitch.
        table = self._wave_table(timbre.harmonics[: int(self._rate / 2 / hertz)])
        return _Voice(channel, pitch, table, hertz * _TABLE / self._rate, level, timbre.decay)

    def _wave_table(self, harmonics: tuple[float, ...]) -> Frames:
        if harmonics not in self._tables:
            phases = np.outer(np.arange(_TABLE) * 2 * np.pi / _TABLE, np.arange(1, len(harmonics) + 1))
            self._tables[harmonics] = (np.sin(phases) * harmonics).sum(axis=1).astype(np.float32)
        return self._tables[harmonics]

    def _drum_table(self, drum: _Drum) -> Frames:
        if drum not in self._tables:
            tone = np.sin(np.arange(self._rate) * 2 * np.pi * drum.hertz / self._rate)
            self._tables[drum] = (tone * (1 - drum.noise) + self._noise * drum.noise).astype(np.float32)
        return self._tables[drum]
