"""Text on its way in from a file, into Postgres, and out to a terminal."""

import codecs
import json
import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from kaijutsu.types import east_asian

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Controls, and the invisible characters that hide or reorder what is around them.
_INVISIBLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

# Candidate encodings, the likeliest first, each with the most "chaos" that charset-normalizer may find in its reading.
# Unicode has no limit, since a line of arrows or emoji is chaotic, and valid UTF-8 is almost never an accident.
UNICODE = {"utf_8": math.inf, "utf_16": math.inf}
UNICODE_OR_WINDOWS = UNICODE | {"cp1252": 0.2}
_BYTE_ORDERS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which neither Postgres nor a provider accepts, with U+FFFD."""
    if not _UNSTORABLE.search(text):
        return text
    paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return paired.replace("\0", "\ufffd")


class Recognised(NamedTuple):
    """`mark + text.encode(encoding)` gives back the very bytes, whether or not the guess was right."""

    text: str
    encoding: str
    mark: bytes


def recognise(raw: bytes, candidates: Mapping[str, float]) -> Recognised | None:
    """Which encoding bytes are in. None if they are in none of the candidates."""
    # Imported here, since most commands read no file.
    from charset_normalizer import from_bytes

    # A file that merely mentions a charset is not thereby in it.
    matches = from_bytes(raw, cp_isolation=[*candidates], threshold=math.inf, preemptive_behaviour=False)
    # Its own favourite will not do: for "✓ ok" in UTF-8, that is Windows-1252.
    fitting = [match for match in matches if match.chaos <= candidates[match.encoding]]
    if not fitting:
        return None
    best = min(fitting, key=lambda match: [*candidates].index(match.encoding))
    mark = raw[: 2 if best.encoding == "utf_16" else 3] if best.bom else b""
    return Recognised(str(best), _BYTE_ORDERS.get(mark, codecs.lookup(best.encoding).name), mark)


def recognise_any(raw: bytes) -> Recognised | None:
    """For a file that may have been saved anywhere: Unicode, an East Asian encoding, or Windows-1252."""
    found = recognise(raw, UNICODE_OR_WINDOWS)
    if found and found.encoding != "cp1252":
        return found
    encoding = None if b"\0" in raw[:8192] else east_asian.encoding_of(raw)
    return Recognised(raw.decode(encoding), encoding, b"") if encoding else found


def decode(raw: bytes, errors: str = "strict", candidates: Mapping[str, float] = UNICODE) -> str:
    """The text of a file that a person saved. Bytes in no candidate count as damaged UTF-8, and `errors` applies."""
    found = recognise(raw, candidates)
    return found.text if found else raw.decode("utf-8-sig", errors)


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
