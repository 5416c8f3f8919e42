"""Renders a MIDI file and clips to WAV, with no device: python -m kaijutsu_audio.render FOLDER."""

import io
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import mido
import msgspec
import soundfile

from kaijutsu.types.audio import Rendered, Rendering
from kaijutsu.types.calls import Failure
from kaijutsu.types.errors import KjError
from kaijutsu_audio import samples
from kaijutsu_audio.mixer import Action, Mixer, StartClip
from kaijutsu_audio.synth import open_synth

RATE = 44100
_BLOCK = 8192
# For the last notes to die away.
_TAIL_SECONDS = 1.0
# A WAV file holds 4 GiB.
_LONGEST_HOURS = 6


def render(job: Rendering, folder: Path) -> Rendered:
    """`folder` holds each clip's file under its hash."""
    actions = deque(sorted([*_messages(job.midi), *_clips(job, folder)], key=lambda timed: timed[0]))
    ends = [at + (len(act.frames) / RATE if isinstance(act, StartClip) else _TAIL_SECONDS) for at, act in actions]
    seconds = max([job.seconds, *ends])
    if seconds > _LONGEST_HOURS * 3600:
        raise KjError(
            f"that is over {_LONGEST_HOURS} hours of sound, which a WAV file cannot hold", "export it as .mid"
        )
    synth = open_synth(job.soundfont, RATE)
    mixer, total = Mixer(synth, RATE), round(seconds * RATE)
    with soundfile.SoundFile(folder / Rendering.OUTPUT, "w", RATE, 2, "PCM_16", format="WAV") as file:
        for start in range(0, total, _BLOCK):
            count, due = min(_BLOCK, total - start), []
            while actions and actions[0][0] * RATE < start + count:
                at, action = actions.popleft()
                due.append((at - start / RATE, action))
            file.write(mixer.mix(count, due))
    return Rendered(total / RATE, synth.name)


def _messages(file: bytes) -> Iterator[tuple[float, Action]]:
    at = 0.0
    for message in mido.MidiFile(file=io.BytesIO(file)):
        at += message.time
        if not message.is_meta:
            yield at, bytes(message.bytes())


def _clips(job: Rendering, folder: Path) -> Iterator[tuple[float, Action]]:
    decoded: dict[object, samples.Frames] = {}
    for clip in job.clips:
        if (cut := (clip.hash, clip.offset, clip.length, clip.gain)) not in decoded:
            with (folder / clip.hash).open("rb") as file:
                decoded[cut] = samples.decode(file, RATE, *cut[1:])
        yield clip.at, StartClip(None, decoded[cut])


if __name__ == "__main__":
    try:
        rendered = render(msgspec.json.decode(sys.stdin.buffer.read(), type=Rendering), Path(sys.argv[1]))
    except KjError as error:
        sys.stdout.buffer.write(msgspec.json.encode(Failure.of(error)))
        sys.exit(error.exit)
    sys.stdout.buffer.write(msgspec.json.encode(rendered))
