"""Looks at all that a script names, and finds every problem at once."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from kaijutsu.types.errors import KjError
from kaijutsu.types.explainers import Card, Clip, Picture, Problem, Scene, Size, Visual
from kaijutsu.workflows.explaining import cards, clips, fonts, pictures, programs
from kaijutsu.workflows.explaining.cache import Cache, key_of
from kaijutsu.workflows.explaining.clips import Footage
from kaijutsu.workflows.explaining.speech import CHARACTERS_A_SECOND, Voice
from kaijutsu.workflows.explaining.timing import LEAD, RATE, TAIL

_LONGEST_SILENCE = 3


class Shot(Struct, frozen=True):
    """A scene whose visual can be shown."""

    scene: Scene
    visual: Visual
    # The hash of all that decides how the visual looks.
    key: str
    footage: Footage

    @property
    def likely_speech(self) -> float:
        return sum(len(beat.narration) / CHARACTERS_A_SECOND + (LEAD + TAIL) / RATE for beat in self.scene.beats)


class Checker:
    def __init__(self, size: Size, video: Path, cache: Cache | None) -> None:
        """With a cache, a visual that has passed before is not opened again."""
        self._size, self._video, self._cache = size, video, cache
        self._digests: dict[Path, str] = {}

    def examine(self, scene: Scene) -> Shot | Problem | None:
        if (visual := scene.visual) is None:
            return None
        try:
            key = key_of(self._size, *self._inputs(visual))
            if not self._cache:
                return Shot(scene, visual, key, self._footage(visual))
            known = self._cache.piece(key, "json", lambda: msgspec.json.encode(self._footage(visual)))
            return Shot(scene, visual, key, msgspec.json.decode(known.read_bytes(), type=Footage))
        except KjError as error:
            return Problem(None if isinstance(error, programs.Missing) else scene.line, error.in_one_line)

    def _inputs(self, visual: Visual) -> list[object]:
        match visual:
            case Card():
                return [visual, fonts.identity()]
            case Picture():
                return ["picture", self._digest(visual.file), visual.page, visual.crop]
            case Clip():
                return ["clip", self._digest(visual.file), visual.start, visual.end]

    def _digest(self, file: Path) -> str:
        try:
            if not file.is_file():
                raise KjError(f"there is no file {file}", "files are named from the script's folder")
            if self._video.exists() and file.samefile(self._video):
                raise KjError(f"the video would replace {file.name}", "rename that, or give --output")
            if file not in self._digests:
                with file.open("rb") as opened:
                    self._digests[file] = hashlib.file_digest(opened, "sha256").hexdigest()
        except OSError as error:
            raise KjError(f"cannot read {file}: {error.strerror}") from error
        return self._digests[file]

    def _footage(self, visual: Visual) -> Footage:
        match visual:
            case Card():
                cards.require_fit(visual, self._size)
            case Picture():
                pictures.require_readable(visual)
            case Clip():
                return clips.measure(visual)
        return Footage()


def lacking() -> list[Problem]:
    """Of what every video needs."""
    problems = []
    for need in (lambda: programs.find("ffmpeg"), Voice):
        try:
            need()
        except programs.Missing as error:
            problems.append(Problem(None, error.in_one_line))
    return problems


def silence_in(shot: Shot, speech_seconds: float) -> list[Problem]:
    left = shot.footage.seconds - speech_seconds
    if shot.footage.has_sound or left <= _LONGEST_SILENCE:
        return []
    message = f"a gap: the clip plays on in silence for about {left:.0f} s; say more, or cut it with #t=START,END"
    return [Problem(shot.scene.line, message, is_warning=True)]
