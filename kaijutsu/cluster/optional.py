"""The packages that an install leaves out, for want of a wheel or for their licence, and how to add each."""

import shlex
import sys
from importlib.util import find_spec

from kaijutsu.types.errors import KjError


def lack_of_midi() -> KjError | None:
    if find_spec("rtmidi"):
        return None
    needs = "xcode-select --install" if sys.platform == "darwin" else "Debian: g++ python3-dev pkgconf libasound2-dev"
    return KjError(
        "MIDI ports need python-rtmidi, which has no wheel for this Python and was left out",
        f"with a C++ compiler ({needs}), add it: {_adding('python-rtmidi>=1.5,<2')}",
    )


def lack_of_ableton_link() -> KjError | None:
    if find_spec("aalink"):
        return None
    return KjError(
        "Ableton Link needs aalink, which is under the GPL and is not installed unless you ask",
        f"add it, and start the node again: {_adding('aalink>=0.2.3,<0.3')}",
    )


def lack_of_local_embeddings() -> KjError | None:
    if find_spec("fastembed"):
        return None
    return KjError(
        "a local embedding model needs fastembed, which was left out since onnxruntime had no wheel for this Python",
        "use a backend's model with `kj index use BACKEND/MODEL`, or install Kaijutsu on Python 3.13; once there is "
        f"a wheel, add it: {_adding('fastembed>=0.10,<1')}",
    )


def _adding(requirement: str) -> str:
    """The command for this very environment, which has no pip if uv made it."""
    installer = (
        [sys.executable, "-m", "pip", "install"]
        if find_spec("pip")
        else ["uv", "pip", "install", "--python", sys.executable]
    )
    return f"`{shlex.join([*installer, requirement])}`"
