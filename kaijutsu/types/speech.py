"""Speech that is turned into text."""

from typing import Any

from msgspec import Struct


class Transcriber(Struct, frozen=True):
    backend: str
    model: str
    # More fields for each request, such as the language.
    extra: dict[str, Any] | None


class Dictation(Struct, frozen=True):
    """The model that would hear a recording, if any is cast, and how long one may be."""

    model: str | None
    max_seconds: int


class Transcript(Struct, frozen=True):
    """`text` is empty if no words were heard."""

    text: str
    model: str
    seconds: float
