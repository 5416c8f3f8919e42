"""A narration as samples, with the voice's own silence taken off both ends."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from kaijutsu.host import voice
from kaijutsu.types.errors import KjError
from kaijutsu.workflows.explaining import programs
from kaijutsu.workflows.explaining.timing import RATE

# Roughly, for a check that speaks nothing.
CHARACTERS_A_SECOND = 16

_HINT = "KJ_VOICE must read words on its standard input, and write WAV to its standard output"
# What follows > is written, and so says nothing of the voice.
_WORD = re.compile(r""">+\s*(?:"[^"]*"|\S+)|'([^']*)'|"([^"]*)"|([^\s"'=|;&<>()]+)""")
# A first word that the shell takes just as it stands, and that names no new function.
_PROGRAM = re.compile(r"[\w./+-]+(?=\s|$)(?!\s*\()")
_SOUNDS = (".wav", ".flac", ".ogg", ".aiff", ".mp3")
_STEP = RATE // 200
# Of the loudest step: 40 dB down.
_SILENCE = 0.01


class Voice:
    def __init__(self) -> None:
        if not (command := voice.command()):
            raise programs.Missing(
                "there is no voice", "run `sudo apt install espeak-ng`, or set KJ_VOICE to a command that speaks"
            )
        if (program := _PROGRAM.match(voice.configured())) and not _can_run(program[0]):
            raise programs.Missing(
                f"KJ_VOICE runs {program[0]}, which is not installed here",
                "install it and put its folder on PATH, or unset KJ_VOICE to use espeak-ng",
            )
        self._command = command
        # One narration at a time: a user's command may pass its sound through a file with a fixed name.
        self._turn = threading.Lock() if voice.configured() else nullcontext()
        self.name = "KJ_VOICE" if voice.configured() else Path(command[0]).name
        # A new model or script under the old name is a new voice.
        self.identity = [ascii(command), *map(_stamp, _words(voice.configured()) or command[:1])]

    def say(self, narration: str) -> bytes:
        """One channel of 16 bits."""
        with tempfile.TemporaryDirectory() as folder:
            sound = Path(folder, "speech.wav")
            try:
                with self._turn:
                    voice.speak(self._command, narration, sound)
                if not (sound.exists() and sound.stat().st_size):
                    raise KjError("the voice wrote no sound")
                raw = programs.ffmpeg(*programs.media_input(sound), "-ac", "1", "-ar", str(RATE), "-f", "s16le", "-")
            except KjError as error:
                raise KjError(error.message.strip(), error.hint or _HINT) from error
        samples = np.frombuffer(raw, "<i2")
        steps = samples[: len(samples) // _STEP * _STEP].astype(np.float32).reshape(-1, _STEP)
        levels = np.sqrt((steps**2).mean(axis=1))
        if not len(heard := np.flatnonzero(levels > max(levels.max(initial=0) * _SILENCE, 4))):
            raise KjError("the voice said nothing", "write it in words, or set KJ_VOICE to a voice for this language")
        return samples[heard[0] * _STEP : (heard[-1] + 1) * _STEP].tobytes()


def _can_run(word: str) -> bool:
    """The shell is asked, since the word may be one of its own."""
    return subprocess.run(["/bin/sh", "-c", 'command -v -- "$0"', word], capture_output=True).returncode == 0


def _words(command: str) -> list[str]:
    """Whatever in a shell command might name a program or its model."""
    return [word for word in map("".join, _WORD.findall(command)) if not word.endswith(_SOUNDS)]


def _stamp(word: str) -> tuple[int, int] | None:
    path = shutil.which(word) or os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        return None
    status = Path(path).stat()
    return status.st_size, status.st_mtime_ns
