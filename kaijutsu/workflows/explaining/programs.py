"""The programs that rendering needs, and what to install when one is missing."""

import shutil
import subprocess
from pathlib import Path

from kaijutsu.types.errors import KjError

# In Debian and in Homebrew.
_PACKAGES = {
    "ffmpeg": ("ffmpeg", "ffmpeg"),
    "ffprobe": ("ffmpeg", "ffmpeg"),
    "fc-match": ("fontconfig fonts-dejavu-core", "fontconfig"),
    "pdfinfo": ("poppler-utils", "poppler"),
    "pdftoppm": ("poppler-utils", "poppler"),
}
_PATIENCE_SECONDS = 3600


class Missing(KjError):
    """The machine lacks something. No line of the script is at fault."""


def find(name: str) -> str:
    if program := shutil.which(name):
        return program
    debian, homebrew = _PACKAGES[name]
    raise Missing(f"{name} is not installed", f"run `sudo apt install {debian}`, or `brew install {homebrew}`")


def run(name: str, *arguments: str | bytes | Path, input: bytes = b"") -> bytes:
    try:
        done = subprocess.run([find(name), *arguments], input=input, capture_output=True, timeout=_PATIENCE_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise KjError(f"{name} took over an hour", "use a shorter clip, or a smaller --size") from error
    if done.returncode == 0:
        return done.stdout
    said = done.stderr.decode(errors="replace").strip()
    if "libx264" in said and "Unknown encoder" in said:
        raise Missing("this ffmpeg cannot write H.264", "install one with libx264, such as Debian's or Homebrew's")
    raise KjError(f"{name} failed: {' '.join(said.splitlines()[-2:])[-300:] or f'it exited with {done.returncode}'}")


def ffmpeg(*arguments: str | bytes | Path, input: bytes = b"") -> bytes:
    return run("ffmpeg", "-nostdin", "-v", "error", "-y", *arguments, input=input)


def media_input(file: Path) -> list[str]:
    """Plain media only: a playlist under a clip's name could have ffmpeg open other files, or the network."""
    formats = "mov,matroska,avi,gif,ogg,wav,flac,aiff,mp3"
    return ["-protocol_whitelist", "file", "-format_whitelist", formats, "-i", f"file:{file}"]
