"""From a script to a video: check it, speak each beat, time them, encode them, and join them."""

import asyncio
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.types.errors import KjError
from kaijutsu.types.explainers import Beat, Explained, Problem, Script, Size
from kaijutsu.types.text import storable
from kaijutsu.workflows.explaining import cache, encoding, joining, sheets
from kaijutsu.workflows.explaining.cache import Cache, key_of
from kaijutsu.workflows.explaining.check import Checker, Shot, lacking, silence_in
from kaijutsu.workflows.explaining.encoding import Take
from kaijutsu.workflows.explaining.speech import Voice
from kaijutsu.workflows.explaining.timing import LEAD, RATE, TAIL, frames_for, seconds_of

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8
_REPORT_SECONDS = 5


class Order(Struct, frozen=True):
    # The script's file, as it was named.
    name: str
    script: Script
    video: Path
    size: Size
    first: int | None
    notify: Callable[[str], None]

    @property
    def beats(self) -> list[Beat]:
        return self.script.beats[: self.first]

    def covers(self, line: int | None) -> bool:
        """The first few beats can be heard while the rest are unfinished."""
        return line is None or len(self.beats) == len(self.script.beats) or line <= self.beats[-1].line


async def check(order: Order) -> Explained:
    return (await _checked(order, None))[0]


async def render(order: Order, wants_frames: bool) -> Explained:
    async with cache.opened(order.video.parent, order.notify) as store:
        checked, shots = await _checked(order, store)
        if not all(problem.is_warning for problem in checked.problems):
            return checked
        voice = Voice()

        def speak(beat: Beat) -> Path:
            with _blaming(order, beat.line):
                return store.piece(key_of(voice.identity, beat.narration), "pcm", lambda: voice.say(beat.narration))

        def encode(take: Take) -> tuple[Path, Path]:
            with _blaming(order, take.shot.scene.line):
                return (
                    store.piece(key_of(*take.picture_inputs), "h264", lambda: encoding.picture(take, order.size)),
                    store.piece(key_of(*take.sound_inputs), "aac", lambda: encoding.sound(take)),
                )

        takes = list(_timed(shots, await _each(order, "spoken", speak, order.beats)))
        pieces = await _each(order, "encoded", encode, takes)
        frames = await _frames(order, store, takes, [picture for picture, _ in pieces]) if wants_frames else []
        joining.join(takes, pieces, order.script.title or storable(Path(order.name).stem), store.scratch, order.video)
        store.prune()
    captions, chapters = joining.companions(order.video)
    return replace(
        checked,
        seconds=round(seconds_of(sum(take.frames for take in takes)), 3),
        problems=[gap for take in takes if take.ends_scene for gap in _silence_after(take)],
        video=str(order.video),
        captions=str(captions),
        chapters=str(chapters),
        voice=voice.name,
        rendered=sum(not store.made.isdisjoint(pair) for pair in pieces),
        frames=[str(path) for path in frames],
    )


async def _checked(order: Order, store: Cache | None) -> tuple[Explained, list[Shot]]:
    scenes = [scene for scene in order.script.scenes if order.covers(scene.line)]
    found = await _each(order, "checked", Checker(order.size, order.video, store).examine, scenes)
    shots = [each for each in found if isinstance(each, Shot)]
    problems = [
        *lacking(),
        *(problem for problem in order.script.problems if order.covers(problem.line)),
        *(each for each in found if isinstance(each, Problem)),
        *(gap for shot in shots for gap in silence_in(shot, shot.likely_speech)),
    ]
    in_order = sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)
    seconds = sum(max(shot.likely_speech, shot.footage.seconds) for shot in shots)
    return Explained(order.name, len(order.beats), round(seconds), in_order), shots


def _timed(shots: Sequence[Shot], speeches: Sequence[Path]) -> Iterator[Take]:
    """A beat lasts as long as its narration, except that a scene's last beat waits for its clip to end."""
    beats = [(shot, beat) for shot in shots for beat in shot.scene.beats]
    into_scene = into_video = 0
    for (shot, beat), speech in zip(beats, speeches, strict=False):
        samples, ends_scene = speech.stat().st_size // 2, beat is shot.scene.beats[-1]
        frames = frames_for(LEAD + samples + TAIL)
        if ends_scene:
            frames = max(frames, frames_for(shot.footage.seconds * RATE) - into_scene)
        yield Take(beat, shot, speech, samples, frames, into_scene, into_video, ends_scene)
        into_scene, into_video = 0 if ends_scene else into_scene + frames, into_video + frames


def _silence_after(take: Take) -> list[Problem]:
    return silence_in(take.shot, seconds_of(take.into_scene) + (LEAD + take.spoken_samples + TAIL) / RATE)


async def _frames(order: Order, store: Cache, takes: Sequence[Take], pictures: Sequence[Path]) -> list[Path]:
    def grab(pair: tuple[Take, Path]) -> Path:
        return store.piece(pair[1].stem, "png", lambda: sheets.frame(*pair))

    frames = await _each(order, "pictured", grab, list(zip(takes, pictures, strict=True)))
    return sheets.write(takes, frames, cache.emptied(store.folder / "frames"))


async def _each(order: Order, done: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Several at once, with word of how far it has come. After a failure or Ctrl+C, no more are begun."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    results, reported = [], time.monotonic()
    try:
        for future in [pool.submit(work, item) for item in items]:
            results.append(await asyncio.wrap_future(future))
            if time.monotonic() - reported > _REPORT_SECONDS:
                order.notify(f"{len(results)} of {len(items)} {done}")
                reported = time.monotonic()
    finally:
        pool.shutdown(cancel_futures=True)
    return results


@contextmanager
def _blaming(order: Order, line: int) -> Iterator[None]:
    try:
        yield
    except KjError as error:
        raise KjError(f"{order.name}:{line}: {error.message}", error.hint) from error
