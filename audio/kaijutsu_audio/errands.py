"""Does what `kj midi send`, `kj midi panic` and `kj audio keep` ask of a node."""

import asyncio
import io
from collections.abc import Collection

import mido

from kaijutsu.music.score import BEND
from kaijutsu.types.errors import KjError
from kaijutsu.types.nodes import SPEAKERS, Order
from kaijutsu_audio import midi
from kaijutsu_audio.mixer import StopClips
from kaijutsu_audio.rack import Rack
from kaijutsu_audio.tape import Heard, notes_in

# JACK makes a new connection at its next cycle, and loses what is sent before.
_CONNECT_SECONDS = 0.1
# At a file's default of 120 beats a minute, a tick is half a millisecond.
_TICKS_A_BEAT = 1000


async def run_errand(order: Order, rack: Rack, offset: float) -> bytes | None:
    """Returns the MIDI file, if it is to keep one. `offset` takes monotonic time to the kernel's."""
    if order.kind == "keep":
        assert order.port and order.seconds
        if order.port not in rack.tapes:
            raise rack.errors.get(("in", order.port)) or _unplugged(order.port)
        end = order.at - offset
        return midi_file(rack.tapes[order.port].whole(end - order.seconds, end), end - order.seconds, end)

    messages = [_checked(message) for message in order.messages]
    ports = {order.port} if order.port else rack.open_outputs | rack.plugged["out"].keys()
    await _open(rack, ports)
    for port in ports & rack.open_outputs:
        rack.send(port, messages if order.kind == "send" else [*midi.PANIC, StopClips(None)])
    for port in ports - rack.open_outputs:
        raise rack.errors.get(("out", port)) or _unplugged(port)
    return None


def midi_file(heard: list[Heard], start: float, end: float) -> bytes:
    """Every note in it ends: keys still down are let go, and so are the sustain pedal and the bend."""
    notes = notes_in(heard, end)
    if not notes:
        raise KjError(f"nothing was played in the last {end - start:g} seconds", "keep more, or name another --port")
    others = [each for each in heard if each.message[0] & 0xF0 not in (midi.NOTE_ON, midi.NOTE_OFF)]
    moved = {(message[0] & 0x0F, move[0]) for _, message in others if (move := midi.control_in(message))}
    timed = [*others, *(Heard(end, midi.control(*key, 0)) for key in sorted(moved) if key[1] in (midi.SUSTAIN, BEND))]
    for note in notes:
        timed.append(Heard(note.start, midi.note_on(note.channel, note.pitch, note.velocity)))
        timed.append(Heard(note.end, midi.note_off(note.channel, note.pitch)))
    track, tick = mido.MidiTrack(), 0
    for time, message in sorted(timed, key=lambda each: each.time):
        before, tick = tick, round((time - start) * 2 * _TICKS_A_BEAT)
        track.append(mido.Message.from_bytes(message, time=tick - before))
    track.append(mido.MetaMessage("end_of_track", time=round((end - start) * 2 * _TICKS_A_BEAT) - tick))
    file = io.BytesIO()
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_A_BEAT, tracks=[track]).save(file=file)
    return file.getvalue()


def _checked(in_hex: str) -> bytes:
    try:
        message = bytes(mido.Message.from_bytes(bytes.fromhex(in_hex)).bytes())
    except (ValueError, IndexError):
        message = b""
    if message.hex() != in_hex:
        raise KjError(f"{in_hex[:40]} is not one whole MIDI message", "give a status byte and its data, as in 90 3c 64")
    return message


async def _open(rack: Rack, ports: Collection[str]) -> None:
    if set(ports) - rack.open_outputs - {SPEAKERS}:
        rack.open_outputs_named(ports)
        await asyncio.sleep(_CONNECT_SECONDS)


def _unplugged(port: str) -> KjError:
    return KjError(f'"{port}" is unplugged', "plug it in, or choose another from `kj audio devices`")
