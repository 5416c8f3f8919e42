import re
from pathlib import Path
from typing import Annotated

from kaijutsu.cluster.home import expanded
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.types.explainers import Explained, Size
from kaijutsu.types.text import UNICODE_OR_WINDOWS, decode
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.reading import open_file
from kaijutsu.workflows.explaining.timing import clock

_LARGEST_SCRIPT = 2**20


def _counted(count: int, what: str) -> str:
    return f"{count} {what}{'s' * (count != 1)}"


def _judge(made: Explained) -> Unfinished | None:
    if not (count := sum(not problem.is_warning for problem in made.problems)):
        return None
    return Unfinished(Exit.FAILED, f"{_counted(count, 'problem')} to mend; nothing was rendered", None)


def _show(made: Explained) -> str:
    lines = [
        f"{made.script}:{each.line}: {'warning: ' * each.is_warning}{each.message}" if each.line else each.message
        for each in made.problems
    ]
    beats = _counted(made.beats, "beat")
    if made.video:
        lines.append(f"wrote {made.video}: {clock(made.seconds)}, {beats}, {made.rendered} new, voice {made.voice}")
    elif not _judge(made):
        lines.append(f"{made.script} is ready: {beats}, about {clock(made.seconds)}")
    return "\n".join([*lines, *(f"frames: {path}" for path in made.frames)])


def _size(text: str) -> Size:
    found = re.fullmatch(r"(\d{2,4})x(\d{2,4})", text)
    if not found or not all(90 <= int(side) <= 3840 and int(side) % 2 == 0 for side in found.groups()):
        raise UsageError(f'"{text}" is no size for a video', "give two even numbers from 90 to 3840, as in 1920x1080")
    return Size(int(found[1]), int(found[2]))


def _text(script: str) -> str:
    with open_file(script) as opened:
        raw = opened.read(_LARGEST_SCRIPT + 1)
    if len(raw) > _LARGEST_SCRIPT:
        raise KjError(f"{script} is over 1 MiB", "name a script in Markdown")
    if re.search("[\0\ufffd]", text := decode(raw, "replace", UNICODE_OR_WINDOWS)):
        raise KjError(f"{script} is not text", "name a script in Markdown, saved as UTF-8")
    return text


def _video(script: Path, output: str | None, is_preview: bool) -> Path:
    video = expanded(output) if output else script.with_suffix(".preview.mp4" if is_preview else ".mp4")
    if video.suffix.lower() != ".mp4":
        raise UsageError(f"{video} is not named as an MP4", "end --output with .mp4")
    if not video.parent.is_dir():
        raise KjError(f"there is no folder {video.parent}", "make it first")
    return video.parent.resolve() / video.name


@verb("explain", Effect.WRITE, side=Side.CALLER, show=_show, judge=_judge)
async def explain(
    caller: Caller,
    script: Annotated[str, Arg("a Markdown file")],
    *,
    check: Annotated[bool, Arg("only list its problems, by line")] = False,
    first: Annotated[int | None, Arg("only this many beats, as NAME.preview.mp4", "N", least=1)] = None,
    frames: Annotated[bool, Arg("also save pictures that show a frame of each beat")] = False,
    size: Annotated[str, Arg("in pixels, 1280x720 unless given", "WxH")] = "1280x720",
    output: Annotated[str | None, Arg("write this; otherwise NAME.mp4 beside SCRIPT", "FILE", also=("-o",))] = None,
) -> Explained:
    """Render a script in Markdown as a narrated video, with captions and chapters. It needs no kernel.

    Each paragraph is a beat of at most 300 characters, spoken over the last visual above it. A visual is a `> card`,
    a fenced block of code, `![](chart.png)`, `![](paper.pdf#page=3)` or `![](clip.mp4)`. A heading starts a chapter.
    Only the beats that have changed are rendered again. KJ_VOICE chooses the voice.
    """
    # These bring numpy, Pillow and Pygments, which a list of verbs should not wait for.
    from kaijutsu.workflows.explaining import joining, render
    from kaijutsu.workflows.explaining.script import read

    shape, text, source = _size(size), _text(script), expanded(script).absolute()
    video = _video(source, output, first is not None)
    for path in (video, *joining.companions(video)):
        if path.is_dir() or (path.exists() and path.samefile(source)):
            raise KjError(f"cannot write {path}: it is a folder, or the script", "give --output another name")
    order = render.Order(script, read(text, source.parent), video, shape, first, caller.notify)
    return await (render.check(order) if check else render.render(order, frames))
