"""Bytes sent whole or by the range, which is how a browser seeks in a video."""

import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from litestar.response import Stream

from kaijutsu_api.problems import Rejection

_RANGE = re.compile(r"bytes=([0-9]{1,18})?-([0-9]{1,18})?")


async def respond(
    read: Callable[[int, int], AsyncGenerator[bytes]],
    size: int,
    edition: str,
    wanted: str | None,
    if_range: str | None,
    headers: dict[str, str],
) -> Stream:
    """`read` gives the bytes from one offset up to another, and `edition` changes whenever they do."""
    tag = f'"{edition}"'
    part = _part(wanted, size) if wanted and if_range in (None, tag) else None
    start, end = part or (0, size)
    headers = headers | {"etag": tag, "accept-ranges": "bytes", "content-length": str(end - start)}
    if part:
        headers["content-range"] = f"bytes {start}-{end - 1}/{size}"
    pieces = read(start, end)
    # Read before the status is sent, so that a damaged object is most often a problem and not a cut stream.
    first = await anext(pieces, b"")
    return Stream(_after(first, pieces), status_code=206 if part else 200, headers=headers)


async def _after(first: bytes, rest: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
    async with aclosing(rest):
        yield first
        async for piece in rest:
            yield piece


def _part(wanted: str, size: int) -> tuple[int, int] | None:
    """None for several ranges or a malformed one, which HTTP lets a server answer with the whole."""
    match = _RANGE.fullmatch(wanted)
    first, last = match.groups() if match else (None, None)
    if (first is None and last is None) or (first and last and int(last) < int(first)):
        return None
    start = int(first) if first else max(0, size - int(last or 0))
    end = min(size, int(last) + 1) if first and last else size
    if start >= end:
        raise Rejection(416, f"the object has {size} bytes", "ask within them", {"content-range": f"bytes */{size}"})
    return start, end
