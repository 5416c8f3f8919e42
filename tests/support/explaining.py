"""A voice that hums, and measurements of a video by decoding it."""

import json
import os
import shutil
import subprocess
import wave
from itertools import pairwise

import numpy as np
import pytest

RATE, FRAME = 48_000, 2048


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing) and not os.environ.get("CI"), reason=f"needs {', '.join(missing)}")


def humming_voice(folder):
    """For KJ_VOICE. A narration that starts with a digit N is hummed for about N tenths of a second."""
    folder.mkdir()
    for digit in range(1, 10):
        hum = np.sin(np.arange(digit * 2205 + 37 * digit) * 0.2) * 12_000
        with wave.open(str(folder / f"{digit}.wav"), "wb") as file:
            file.setparams((1, 2, 22_050, 0, "NONE", ""))
            file.writeframes(np.pad(hum, (digit * 900, 9000 - digit * 700)).astype("<i2").tobytes())
    return f"read -r n rest; printf '%s\\n' \"$n $rest\" >> {folder}/said; cat {folder}/$n.wav"


def ffmpeg(*arguments):
    return subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], capture_output=True, check=True).stdout


def probe(video):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_format", "-show_streams", "-show_chapters", video]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def frames(video, width=160, height=90):
    """As a player would time them."""
    raw = ffmpeg("-i", video, "-vf", f"scale={width}:{height}", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 3).astype(np.int16)


def samples(video):
    return np.frombuffer(ffmpeg("-i", video, "-af", "aresample=async=1:first_pts=0", "-f", "s16le", "-"), "<i2")


def sounds(video, quietest=1000, pause=0.45):
    """When each stretch of sound starts and ends, in seconds."""
    loud = np.flatnonzero(np.abs(samples(video).astype(int)) > quietest) / RATE
    breaks = np.flatnonzero(np.diff(loud) > pause)
    return np.r_[loud[0], loud[breaks + 1]], np.r_[loud[breaks], loud[-1]]


def changes(pictures):
    """How far each frame is from the one before, on average, in levels of 255."""
    return np.array([np.abs(after - before).mean() for before, after in pairwise(pictures)])


def cuts(pictures, least=0.5):
    """When the picture changes, in seconds."""
    return (np.flatnonzero(changes(pictures) > least) + 1) * FRAME / RATE
