"""Pictures from the clipboard and files dropped on the terminal. Each becomes an @PATH in the draft."""

import asyncio
import hashlib
import io
import os
import re
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from kaijutsu.seats.terminal.compose import is_command
from kaijutsu.types.errors import KjError

_KEPT_SECONDS = 30 * 86400
_LONGEST_DROP = 16 * 1024
_BY_PATH = "or drop the file here, or name it as @PATH"


def bind_drops(bound: KeyBindings, draft: Buffer, can_attach: Callable[[Path], bool]) -> None:
    """A terminal pastes the path of a file that is dropped on it."""

    @bound.add(Keys.BracketedPaste, filter=has_focus(draft))
    def paste(event: KeyPressEvent) -> None:
        text = re.sub(r"\r\n?", "\n", event.data)
        is_in_mention = draft.document.char_before_cursor in ("@", '"', "`") and draft.cursor_position > 0
        files = [] if is_command(draft.text) or is_in_mention else dropped(text)
        if files and all(map(can_attach, files)):
            _mention(draft, files)
        else:
            draft.insert_text(text)


def dropped(pasted: str) -> list[Path]:
    """The files that a paste names, if it holds nothing else: bare, quoted as for a shell, or as file:// addresses."""
    text = pasted.strip()
    if len(text) > _LONGEST_DROP or not text.lstrip("'\"").startswith(("/", "file:///")):
        return []
    readings = [text.split("\n")]
    try:
        readings.append(shlex.split(text))
    except ValueError:
        readings.append([text])
    for words in readings:
        files = [Path(unquote(word[7:]) if word.startswith("file:///") else word) for word in words]
        if all(map(_can_be_named, files)):
            return files
    return []


def _can_be_named(file: Path) -> bool:
    name = str(file)
    # Path.is_file would raise in a folder that may not be entered.
    return re.fullmatch(r'/[^"\n]{1,254}', name) is not None and os.path.isfile(name)  # noqa: PTH113


async def paste_picture(draft: Buffer, folder: Path) -> None:
    """It is kept as a file in `folder`, so that a draft or the history can name it later."""
    _mention(draft, await asyncio.to_thread(_from_clipboard, folder))


def _from_clipboard(folder: Path) -> list[Path]:
    from PIL import ImageGrab

    try:
        found = ImageGrab.grabclipboard()
    except NotImplementedError as error:
        raise KjError("reading the clipboard needs wl-paste or xclip", f"install one; {_BY_PATH}") from error
    except ChildProcessError as error:
        raise KjError(f"the clipboard cannot be read: {error}", f"use a desktop's terminal; {_BY_PATH}") from error
    # Some programs answer a request for a picture with their text.
    except OSError:
        found = None
    if not found:
        raise KjError("there is no picture on the clipboard", "text is pasted with the terminal's own key")
    if isinstance(found, list):
        return list(map(Path, found))
    found.save(png := io.BytesIO(), "PNG")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for old in folder.glob("*.png"):
        if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
            old.unlink(missing_ok=True)
    file = folder / f"{hashlib.sha256(png.getvalue()).hexdigest()[:10]}.png"
    file.write_bytes(png.getvalue())
    return [file]


def _mention(draft: Buffer, files: list[Path]) -> None:
    names = [f"~/{file.relative_to(Path.home())}" if file.is_relative_to(Path.home()) else str(file) for file in files]
    mentions = "".join(f'@"{name}" ' if re.search(r"\s", name) else f"@{name} " for name in names)
    draft.insert_text(" " + mentions if draft.document.text_before_cursor[-1:].strip() else mentions)
