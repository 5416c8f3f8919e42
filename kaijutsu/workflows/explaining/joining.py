"""Puts the beats into one MP4, with its captions and chapters. Nothing is encoded again."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from kaijutsu.workflows.explaining import captions, programs
from kaijutsu.workflows.explaining.cache import put_in_place
from kaijutsu.workflows.explaining.captions import Cue
from kaijutsu.workflows.explaining.encoding import Take
from kaijutsu.workflows.explaining.timing import FRAME_RATE, RATE


def companions(video: Path) -> tuple[Path, Path]:
    """Its captions and its chapters."""
    return video.with_suffix(".vtt"), video.with_suffix(".chapters.vtt")


def join(takes: Sequence[Take], pieces: Sequence[tuple[Path, Path]], title: str, scratch: Path, video: Path) -> None:
    """`pieces` are each beat's picture and sound. No file is replaced until all three are ready."""
    for stream, name in enumerate(("picture", "sound")):
        with (scratch / name).open("wb") as whole:
            for pair in pieces:
                with pair[stream].open("rb") as piece:
                    shutil.copyfileobj(piece, whole)
    cues, chapters = list(captions.captions(takes)), captions.chapters(takes, title)
    (scratch / "captions").write_text(captions.webvtt(cues), "utf-8")
    (scratch / "chapters").write_text(captions.webvtt(chapters), "utf-8")
    (scratch / "inside").write_text(captions.webvtt([_inert(cue) for cue in cues]), "utf-8")
    marks = "".join(f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={cue.start}\nEND={cue.end}\n" for cue in chapters)
    (scratch / "marks").write_text(f";FFMETADATA1\n{marks}")
    # As arguments, titles need no escaping. ffmpeg takes them as UTF-8, whatever the locale.
    named = {"-metadata": title} | {f"-metadata:c:{number}": cue.text for number, cue in enumerate(chapters)}
    titles = [word.encode() for flag, text in named.items() for word in (flag, f"title={text}")]
    programs.ffmpeg(
        *("-f", "h264", "-r", FRAME_RATE, "-i", f"file:{scratch}/picture"),
        *("-f", "aac", "-i", f"file:{scratch}/sound"),
        *("-f", "webvtt", "-i", f"file:{scratch}/inside"),
        *("-f", "ffmetadata", "-i", f"file:{scratch}/marks"),
        *("-map", "0", "-map", "1", "-map", "2", "-map_chapters", "3", "-c", "copy", "-c:s", "mov_text"),
        *titles,
        *("-video_track_timescale", str(RATE), "-movflags", "+faststart"),
        *("-f", "mp4", f"file:{scratch}/video"),
    )
    for name, path in zip(("captions", "chapters", "video"), (*companions(video), video), strict=True):
        put_in_place(scratch / name, path)


def _inert(cue: Cue) -> Cue:
    """ffmpeg passes captions through ASS, where braces and backslashes are markup. Their look-alikes are not."""
    return cue._replace(text=cue.text.translate(str.maketrans("{}\\", "\uff5b\uff5d\uff3c")))
