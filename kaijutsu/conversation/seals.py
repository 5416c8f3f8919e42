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


def seal(digest: str, parts: Iterable[ReplyPart], maker: str | None = None) -> Iterator[ReplyPart]:
    """The parts of a reply to the request with this digest, each signed one sealed, and marked with their maker."""
    for part in parts:
        is_signed = bool(part.detail.get("signature"))
        if is_signed or part.kind == "tool_call" or (part.kind == "text" and part.content.strip()):
            digest = fold(digest, part.kind, part.content)
        marks = {"seal": digest} if is_signed else {}
        if maker and (is_signed or "fields" in part.detail):
            marks["maker"] = maker
        yield msgspec.structs.replace(part, detail=part.detail | marks)
