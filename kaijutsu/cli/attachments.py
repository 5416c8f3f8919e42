"""Brings the files that a prompt names as @PATH along with it."""

import io
import re
from pathlib import Path

from kaijutsu.cluster.home import expanded
from kaijutsu.host import files, images
from kaijutsu.host.text_file import TextFile
from kaijutsu.types.errors import KjError
from kaijutsu.verbs.caller import Caller

_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))')
_LONGEST_TEXT = 256 * 1024


def fits(path: Path) -> bool:
    """Whether `gather` would attach this file."""
    try:
        raw = files.load(path) or b""
    except (OSError, files.NotLoaded):
        return False
    return bool(images.image_type(raw) or (len(raw) <= _LONGEST_TEXT and TextFile.of(raw)))


async def gather(caller: Caller, typed: str) -> tuple[list[str], list[str]]:
    """The text of the named text files, and the hashes of the images. An @word that names no file is just a word."""
    texts, hashes = [], []
    for mention in dict.fromkeys(quoted or bare for quoted, bare in _MENTION.findall(typed)):
        name = next(
            (name for name in (mention, mention.rstrip(".,;:!?)")) if len(name) < 256 and expanded(name).is_file()),
            None,
        )
        if name is None:
            if re.search(r"/|\.\w", mention):
                caller.notify(f"There is no file {mention}, so it is not attached.")
            continue
        raw = files.load(expanded(name)) or b""
        picture, file = images.image_type(raw), TextFile.of(raw)
        if picture and len(raw) <= images.LARGEST:
            hashes.append((await (await caller.client()).put(io.BytesIO(raw).read, picture, name)).hash)
        elif images.is_heic(raw):
            raise KjError(f"{name} is {images.HEIC}", images.CONVERT_HEIC)
        elif file and not picture and len(raw) <= _LONGEST_TEXT:
            texts.append(f'<file path="{name}">\n{file.text}\n</file>')
        else:
            raise KjError(
                f"{name} is binary or too large to attach", "name it without the @, and the model will look at it"
            )
    return texts, hashes
