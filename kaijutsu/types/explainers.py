"""An explainer's script, and what rendering it gives."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct


class Size(NamedTuple):
    width: int
    height: int


class Card(Struct, frozen=True, tag=True):
    markdown: str


class Picture(Struct, frozen=True, tag=True):
    file: Path
    # Of a PDF, from 1.
    page: int | None = None
    # Left, top, width and height, in percent.
    crop: tuple[float, ...] = (0, 0, 100, 100)


class Clip(Struct, frozen=True, tag=True):
    file: Path
    start: float = 0
    end: float | None = None


Visual = Card | Picture | Clip


class Beat(Struct, frozen=True):
    line: int
    narration: str
    # The heading of the chapter that it opens.
    chapter: str | None


class Scene(Struct, frozen=True):
    """A visual, with its own beat and those that continue it."""

    line: int
    # None if the script's line could not be understood.
    visual: Visual | None
    beats: list[Beat]


class Problem(Struct, frozen=True):
    # None if it is the machine that lacks something.
    line: int | None
    message: str
    is_warning: bool = False


class Script(Struct, frozen=True):
    title: str
    scenes: list[Scene]
    problems: list[Problem]

    @property
    def beats(self) -> list[Beat]:
        return [beat for scene in self.scenes for beat in scene.beats]


class Explained(Struct, frozen=True):
    script: str
    beats: int
    # Only an estimate, unless there is a video.
    seconds: float
    problems: list[Problem]
    video: str | None = None
    captions: str | None = None
    chapters: str | None = None
    voice: str | None = None
    # The beats that were not in the cache.
    rendered: int = 0
    frames: list[str] = []
