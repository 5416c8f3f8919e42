"""Reads a Markdown file that may open with YAML between two lines of ---: a skill, an agent or a command."""

import re
import textwrap
from pathlib import Path

from msgspec import Struct

from kaijutsu.host.prose import Unreadable, read_prose
from kaijutsu.types.text import storable

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.M)
# A top-level key, with the lines that continue its value.
_FIELD = re.compile(r"""^["']?(\w[\w-]*)["']?[ \t]*:(.*(?:\n(?:[ \t#-].*)?)*)""", re.M)
_LARGEST_FRONT = 64 * 1024


class Document(Struct, frozen=True):
    """Keys match whatever their case, hyphens and underscores. Every scalar is text, so `name: no` is not false."""

    # None if it has no front matter.
    fields: dict[str, object] | None
    body: str

    def has(self, key: str) -> bool:
        return _plain(key) in (self.fields or {})

    def text(self, key: str) -> str:
        """On one line, and empty if it is missing. A list comes back in brackets, as `argument-hint: [file]` meant."""
        value = (self.fields or {}).get(_plain(key), "")
        words = f"[{', '.join(map(_flat, value))}]" if isinstance(value, list) else _flat(value)
        return storable(" ".join(words.split()))

    def flag(self, key: str, default: bool) -> bool:
        return {"true": True, "yes": True, "false": False, "no": False}.get(self.text(key).lower(), default)


def read(file: Path) -> Document:
    """Raises `Unreadable`, whose message says why and does not name the file."""
    return parse(read_prose(file))


def parse(text: str) -> Document:
    if not (opening := _OPENING.match(text)):
        return Document(None, text.strip())
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Unreadable("its front matter has no end", "close it with a line of ---")
    front = textwrap.dedent(text[opening.end() : closing.start()])
    if len(front) > _LARGEST_FRONT:
        raise Unreadable("its front matter is over 64 KiB", "move the text below the second line of ---")
    fields = _mapping(front)
    if fields is None:
        # Other agents take `description: Use when: asked`, which is not YAML. Such a value stands as it is written.
        fields = {}
        for key, value in _FIELD.findall(front):
            fields |= _mapping(f"{key}: {value}") or {key: value.strip()}
    return Document({_plain(key): value for key, value in fields.items()}, text[closing.end() :].strip())


def _mapping(front: str) -> dict[str, object] | None:
    # Imported here, since most projects have no such file.
    import yaml

    try:
        # Not the loader in C, which deep nesting would crash.
        loaded = yaml.load(front, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None
    return loaded if isinstance(loaded, dict) else None


def _flat(value: object) -> str:
    """It goes one level down and no further, since aliases can make a small file into a huge tree."""
    if isinstance(value, dict):
        return ", ".join(f"{key}: {inner}" for key, inner in value.items() if isinstance(inner, str))
    return value if isinstance(value, str) else ""


def _plain(key: str) -> str:
    return re.sub("[-_]", "", key.lower())
