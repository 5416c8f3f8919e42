"""Text on its way into Postgres, and on its way out to a terminal."""

import json
import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Controls, and the invisible characters that hide or reorder what is around them.
_INVISIBLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which neither Postgres nor a provider accepts, with U+FFFD."""
    if not _UNSTORABLE.search(text):
        return text
    paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return paired.replace("\0", "\ufffd")


def decode(raw: bytes, errors: str = "strict") -> str:
    """The text of a file that a person saved: UTF-8, or UTF-16 where it begins with that mark."""
    return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors)


def visible(text: str) -> str:
    """Spell out every character that a terminal would obey or hide. Newlines and tabs stay."""
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def uncoloured(text: str) -> str:
    """A program's output without the sequences that set colours or move the cursor."""
    return _ESCAPES.sub("", text)


def fence(text: str, least: int = 3) -> str:
    """A run of backticks that nothing in the text can close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def escape_json(encoded: str) -> str:
    """The same JSON value, safe to print on a terminal."""
    return _INVISIBLE.sub(lambda match: json.dumps(match[0])[1:-1].replace("\x7f", r"\u007f"), encoded)


def one_line(text: str, width: int) -> str:
    """The start of a text, with an ellipsis if anything was left out."""
    text = text.strip()
    line = text[:width].partition("\n")[0]
    return line if line == text else line + "…"
