"""Ties signed thinking to everything that came before it.

A provider refuses thinking whose prefix has changed. Each thinking block therefore stores a seal: a
running hash of the request and the reply up to and including itself. It is sent back only where the
same hash comes up again, so after an edit all thinking from that point on is left out, while
thinking produced since then is kept.
"""

import hashlib
from collections.abc import Iterable, Iterator

import msgspec

from kaijutsu.types.work import ReplyPart


def fold(digest: str, *values: object) -> str:
    return hashlib.sha256(msgspec.json.encode((digest, values))).hexdigest()[:32]


def seal(digest: str, parts: Iterable[ReplyPart]) -> Iterator[ReplyPart]:
    """The parts of a reply to the request with this digest, with a seal on each signed thought."""
    for part in parts:
        if part.kind == "thinking" and part.detail.get("signature"):
            digest = fold(digest, part.kind, part.content)
            part = msgspec.structs.replace(part, detail={**part.detail, "seal": digest})
        elif part.kind == "tool_call" or (part.kind == "text" and part.content.strip()):
            digest = fold(digest, part.kind, part.content)
        yield part
