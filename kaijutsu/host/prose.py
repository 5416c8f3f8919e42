"""Reads a file that a person wrote for a model: a guide, a skill, an agent or a command."""

import re
from pathlib import Path

from kaijutsu.cluster.bounded import MIB, read_file
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import recognise_any, storable, uncoloured


class Unreadable(KjError):
    """Its message says why, and leaves naming the file to the caller."""


def read_prose(file: Path) -> str:
    try:
        # Opening a pipe would wait for ever.
        if not file.is_file():
            raise Unreadable("it is not a file" if file.exists() else "there is no such file")
        raw = read_file(file, MIB)
        text = found.text if (found := recognise_any(raw)) else raw.decode()
    except OSError as error:
        raise Unreadable(f"it cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"line {line} is not UTF-8", "save it as UTF-8") from error
    if "\0" in text:
        raise Unreadable("it is not text", "save it as UTF-8")
    return storable(re.sub(r"\r\n?", "\n", uncoloured(text)))
