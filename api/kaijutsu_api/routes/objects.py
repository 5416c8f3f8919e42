"""The content store, streamed both ways."""

import re
from functools import partial
from typing import Annotated, Any

from litestar import Request, get, post
from litestar.exceptions import InternalServerException
from litestar.params import HeaderParameter, PathParameter, QueryParameter
from litestar.response import Stream

from kaijutsu.kernel import objects, pages
from kaijutsu.types.records import StoredObject
from kaijutsu.types.wire import Page
from kaijutsu_api import ranges
from kaijutsu_api.parameters import PAGE, Cursor, Limit, page_of
from kaijutsu_api.problems import Rejection
from kaijutsu_api.visit import Db

Hash = Annotated[str, PathParameter(description="An object's SHA-256, or at least its first eight characters")]

_OBJECT_BYTES = 256 * 1024 * 1024
_BYTES = "application/octet-stream"
# Whatever a browser could run, or take for a page, a script or a style of ours, goes out as plain bytes.
_INERT = re.compile(r"image/(png|jpeg|gif|webp|avif)|(audio|video)/[a-z0-9.-]+|text/plain")


@get("/v1/objects")
async def list_objects(db: Db, cursor: Cursor = None, limit: Limit = PAGE) -> Page[StoredObject]:
    """List the stored objects, by hash."""
    return page_of(await pages.objects(db, cursor, limit + 1), limit, lambda stored: stored.hash)


@post("/v1/objects", request_max_body_size=_OBJECT_BYTES, opt={"repeatable": True})
async def put_object(
    request: Request[Any, Any, Any],
    db: Db,
    content_type: Annotated[str | None, QueryParameter(description="Its type, if not the Content-Type header")] = None,
    name: Annotated[str | None, QueryParameter(description="Its file's name, which a model is told")] = None,
) -> StoredObject:
    """Store the request's body, once however often it is sent."""
    try:
        return await objects.put_stream(db, request.stream(), content_type or request.content_type[0] or _BYTES, name)
    except InternalServerException as error:
        # Litestar's word for a client that left in the middle of its body.
        raise Rejection(400, "the upload was cut short, and nothing was stored", "send it again") from error


@get("/v1/objects/{hash:str}/info")
async def describe_object(db: Db, hash: Hash) -> StoredObject:
    """An object's whole hash, size and type."""
    return await objects.find(db, hash)


@get("/v1/objects/{hash:str}")
async def get_object(
    db: Db,
    hash: Hash,
    wanted: Annotated[str | None, HeaderParameter(name="range")] = None,
    if_range: Annotated[str | None, HeaderParameter(name="if-range")] = None,
) -> Stream:
    """An object's bytes, or one range of them."""
    stored = await objects.find(db, hash)
    headers = {"cache-control": "private, max-age=31536000, immutable"} if stored.hash == hash else {}
    if _INERT.fullmatch(stored.content_type):
        headers["content-type"] = stored.content_type
    else:
        headers["content-type"] = _BYTES
        headers["content-disposition"] = "attachment"
    read = partial(objects.read_range, db, stored.hash)
    return await ranges.respond(read, stored.size, stored.hash, wanted, if_range, headers)
