"""Turns words into frames, with this machine's voice."""

import asyncio
import tempfile
from pathlib import Path

from kaijutsu.host import voice
from kaijutsu.types.cues import NO_VOICE
from kaijutsu.types.errors import KjError
from kaijutsu_audio import samples
from kaijutsu_audio.samples import Frames

_MOST_CHARACTERS = 2000


def command() -> list[str] | None:
    return voice.command()


async def say(words: str, rate: int) -> Frames:
    return await asyncio.to_thread(_render, words, rate)


def _render(words: str, rate: int) -> Frames:
    if not (speaker := command()):
        raise KjError(NO_VOICE)
    with tempfile.TemporaryDirectory() as folder:
        sound = Path(folder, "speech.wav")
        voice.speak(speaker, words[:_MOST_CHARACTERS], sound)
        with sound.open("rb") as file:
            return samples.decode(file, rate)
