"""Speaks with what this machine has: KJ_VOICE, `say` or espeak-ng."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from kaijutsu.types.errors import KjError

_PATIENCE_SECONDS = 30


def configured() -> str:
    return os.environ.get("KJ_VOICE", "").strip()


def command() -> list[str] | None:
    """It reads words on its standard input, and writes sound to the file that is added as its last argument."""
    if configured():
        return ["/bin/sh", "-c", f'exec > "$0"; {configured()}']
    if sys.platform == "darwin" and (program := shutil.which("say")):
        return [program, "--file-format=WAVE", "--data-format=LEI16@22050", "-f", "-", "-o"]
    if program := shutil.which("espeak-ng") or shutil.which("espeak"):
        return [program, "--stdin", "-b", "1", "-w"]
    return None


def speak(speaker: Sequence[str], words: str, sound: Path) -> None:
    # Both built-in voices would obey what stands in double brackets.
    plain = words.replace("[", " ").replace("]", " ")
    try:
        done = subprocess.run(
            [*speaker, sound], input=f"{plain}\n".encode(), capture_output=True, timeout=_PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise KjError(f"the voice took over {_PATIENCE_SECONDS} seconds") from error
    if done.returncode:
        raise KjError(f"the voice exited with {done.returncode}: {done.stderr.decode(errors='replace')[-200:]}")
