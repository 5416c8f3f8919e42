"""The MIDI messages that a node makes and reads, as bytes."""

from kaijutsu.music.controls import PEDALS
from kaijutsu.music.score import BEND

NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL = 0xB0
PROGRAM = 0xC0
PITCH_BEND = 0xE0
SYSTEM = 0xF0

VOLUME = 7
SUSTAIN = 64
ALL_SOUND_OFF = 120
ALL_NOTES_OFF = 123

SONG_POSITION = 0xF2
PULSE = b"\xf8"
START = b"\xfa"
CONTINUE = b"\xfb"
STOP = b"\xfc"
PULSES_A_BEAT = 24

_CENTRE = 8192


def is_whole(message: bytes) -> bool:
    """Whether a channel message has just its data. JACK passes on whatever a program writes."""
    if not message or message[0] >= SYSTEM:
        return bool(message)
    length = 2 if PROGRAM <= message[0] < PITCH_BEND else 3
    return message[0] >= NOTE_OFF and len(message) == length and max(message[1:]) < 0x80


def note_on(channel: int, pitch: int, velocity: int) -> bytes:
    return bytes([NOTE_ON | channel, pitch, velocity])


def note_off(channel: int, pitch: int) -> bytes:
    return bytes([NOTE_OFF | channel, pitch, 0])


def program_change(channel: int, program: int) -> bytes:
    return bytes([PROGRAM | channel, program])


def control(channel: int, controller: int, value: int) -> bytes:
    if controller == BEND:
        return bytes([PITCH_BEND | channel, (value + _CENTRE) & 0x7F, (value + _CENTRE) >> 7])
    return bytes([CONTROL | channel, controller, value])


def control_in(message: bytes) -> tuple[int, int] | None:
    """The controller that a message moves, and its value."""
    if message[0] & 0xF0 == PITCH_BEND:
        return BEND, (message[2] << 7 | message[1]) - _CENTRE
    return (message[1], message[2]) if message[0] & 0xF0 == CONTROL else None


def song_position(sixteenths: int) -> bytes:
    """It has fourteen bits, so it wraps after 1,024 bars of 4/4."""
    return bytes([SONG_POSITION, sixteenths & 0x7F, sixteenths >> 7 & 0x7F])


PANIC = [
    control(channel, controller, 0)
    for channel in range(16)
    for controller in (*PEDALS, ALL_NOTES_OFF, ALL_SOUND_OFF, BEND)
]
