"""The files that a context made, for the console to draw. Only what `kj artefact list` would list is ever read."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, NamedTuple
from urllib.parse import quote

from litestar import get
from litestar.params import HeaderParameter, PathParameter, QueryParameter
from litestar.response import Stream

from kaijutsu.host import documents, notebooks
from kaijutsu.kernel import contexts, objects
from kaijutsu.types.artefacts import Preview
from kaijutsu.types.errors import KjError
from kaijutsu.verbs import costly
from kaijutsu.verbs.caller import Caller
from kaijutsu.workflows import artefact
from kaijutsu.workflows.artefacts import files, listing, previews
from kaijutsu_api import ranges
from kaijutsu_api.parameters import Ref
from kaijutsu_api.problems import Rejection
from kaijutsu_api.visit import Db, Visitor

Listed = Annotated[str, QueryParameter(description="As `kj artefact list` gives it")]
Range = Annotated[str | None, HeaderParameter(name="range")]
IfRange = Annotated[str | None, HeaderParameter(name="if-range")]

_PIECE_BYTES = 1024 * 1024
# Any other file can only be saved.
_TYPES = {
    **{ending: f"image/{ending}" for ending in ("png", "jpeg", "gif", "webp", "avif")},
    **{ending: f"audio/{ending}" for ending in ("wav", "aac", "flac", "ogg")},
    **dict.fromkeys(("mp4", "m4v", "mov"), "video/mp4"),
    **dict.fromkeys(("webm", "mkv"), "video/webm"),
    **dict.fromkeys(("oga", "opus"), "audio/ogg"),
    **dict.fromkeys(("html", "htm"), "text/html; charset=utf-8"),
    "jpg": "image/jpeg",
    "svg": "image/svg+xml",
    "ogv": "video/ogg",
    "mp3": "audio/mpeg",
    "m4a": "audio/mp4",
    "vtt": "text/vtt",
}
# Even in a tab of its own, a page or a drawing has no script, no origin and no network.
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; frame-ancestors 'self'; sandbox"
)


class _Source(NamedTuple):
    read: Callable[[int, int], AsyncGenerator[bytes]]
    size: int
    edition: str


@get("/v1/console/artefacts/{ref:str}/file", include_in_schema=False)
async def made_file(caller: Visitor, ref: Ref, path: Listed, wanted: Range = None, if_range: IfRange = None) -> Stream:
    known = _TYPES.get(PurePosixPath(path).suffix[1:].lower())
    headers = {"content-type": known, "content-security-policy": _POLICY} if known else _to_save(path)
    return await ranges.respond(*await _source(caller, ref, path), wanted, if_range, headers)


@get("/v1/console/artefacts/{ref:str}/preview", include_in_schema=False)
async def preview(caller: Visitor, ref: Ref, path: Listed) -> Preview:
    read, size, _ = await _source(caller, ref, path)
    is_notebook = notebooks.is_named(path)
    most = documents.LARGEST_NOTEBOOK if is_notebook else previews.HEAD_BYTES
    head = b"".join([piece async for piece in read(0, min(size, most))])
    if is_notebook:
        return await costly.run(caller, "reading the notebook", previews.of_notebook, path, head)
    return await asyncio.to_thread(previews.of, path, head, size)


@get("/v1/console/promoted/{name:str}", include_in_schema=False)
async def promoted_file(db: Db, caller: Visitor, name: Annotated[str, PathParameter(description="NAME@2")]) -> Stream:
    found = await artefact.show.run(caller, name)

    async def whole(_start: int, _end: int) -> AsyncGenerator[bytes]:
        for part in found.parts:
            async for piece in objects.read_range(db, part, 0, found.size):
                yield piece

    return await ranges.respond(whole, found.size, found.hash, None, None, _to_save(found.path))


def _to_save(path: str) -> dict[str, str]:
    disposition = f"attachment; filename*=UTF-8''{quote(PurePosixPath(path).name, safe='')}"
    return {"content-type": "application/octet-stream", "content-disposition": disposition}


async def _source(caller: Caller, ref: str, path: str) -> _Source:
    """The file as it was made, if a checkpoint saved that, and otherwise as it is."""
    db = await caller.db()
    made = await listing.find(caller, await contexts.find(db, ref), path)
    if made.hash and made.size is not None:
        return _Source(partial(objects.read_range, db, made.hash), made.size, made.hash)
    if made.state == "deleted":
        raise Rejection(404, f"{made.path} has been deleted, and no checkpoint saved it", "have it made again")
    with files.open_regular(made.full_path) as file:
        edition, size = files.edition(file), file.seek(0, 2)
    return _Source(partial(_read_range, made.full_path, edition), size, edition)


async def _read_range(path: str, edition: str, start: int, end: int) -> AsyncGenerator[bytes]:
    with files.open_regular(path) as file:
        file.seek(start)
        for offset in range(start, end, _PIECE_BYTES):
            piece = await asyncio.to_thread(file.read, min(_PIECE_BYTES, end - offset))
            if files.edition(file) != edition:
                raise KjError("the file changed while it was being sent", "ask for it again")
            yield piece
