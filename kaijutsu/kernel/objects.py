"""The content store, one chunk in memory at a time."""

import hashlib
import io
import itertools
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from datetime import timedelta

from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Collected, StoredObject
from kaijutsu.types.work import ModelCopy

_CHUNK_BYTES = 1024 * 1024


async def every(db: Database) -> list[StoredObject]:
    """Without the versions of files that only checkpoints refer to."""
    sql = """select * from kj.objects where content_type <> 'application/x-checkpoint' or blocks > 0
        order by touched_at desc"""
    return await db.rows(StoredObject, sql)


async def find(db: Database, ref: str) -> StoredObject:
    return await db.row(StoredObject, "select * from kj.object($1)", ref)


async def put(db: Database, read: Callable[[int], bytes], content_type: str, name: str | None = None) -> StoredObject:
    return await put_stream(db, pieces_of(read), content_type, name)


async def put_bytes(db: Database, raw: bytes, content_type: str) -> StoredObject:
    return await put(db, io.BytesIO(raw).read, content_type)


async def pieces_of(read: Callable[[int], bytes]) -> AsyncGenerator[bytes]:
    while piece := read(_CHUNK_BYTES):
        yield piece


async def put_stream(
    db: Database, pieces: AsyncIterable[bytes], content_type: str, name: str | None = None
) -> StoredObject:
    """Nothing is visible until the last step, and collection removes an upload that never reached it."""
    upload, chunk = await db.value(int, "select kj.begin_upload($1, $2)", content_type, name), bytearray()
    async for piece in pieces:
        chunk += piece
        while len(chunk) >= _CHUNK_BYTES:
            await db.values("select kj.upload_chunk($1, $2)", upload, chunk[:_CHUNK_BYTES])
            del chunk[:_CHUNK_BYTES]
    await db.values("select kj.upload_chunk($1, $2)", upload, chunk)
    return await db.row(StoredObject, "select * from kj.finish_upload($1)", upload)


async def read_range(db: Database, whole_hash: str, start: int, end: int) -> AsyncGenerator[bytes]:
    """The bytes from `start` up to `end`, reading only the chunks that hold them."""
    offset = 0
    for ordinal, size in enumerate(await db.value(list[int], "select kj.chunk_sizes($1)", whole_hash)):
        if offset < end and offset + size > start:
            chunk = await db.value(bytes, "select kj.read_chunk($1, $2)", whole_hash, ordinal)
            yield chunk[max(0, start - offset) : end - offset]
        offset += size


async def get(db: Database, whole_hash: str, write: Callable[[bytes], object]) -> None:
    """The kernel checks each chunk before giving it out. Only the whole shows that none is missing."""
    digest = hashlib.sha256()
    for ordinal in itertools.count():
        [chunk] = await db.values("select kj.read_chunk($1, $2)", whole_hash, ordinal)
        if chunk is None:
            break
        digest.update(chunk)
        write(chunk)
    if digest.hexdigest() != whole_hash:
        raise KjError(f"the stored object {whole_hash} is damaged", "put the same file again, or restore a backup")


async def get_whole(db: Database, whole_hash: str) -> bytes:
    chunks: list[bytes] = []
    await get(db, whole_hash, chunks.append)
    return b"".join(chunks)


async def store_copy(db: Database, whole_hash: str, copy: ModelCopy) -> None:
    sql = "select kj_worker.store_copy($1, $2, $3, $4, $5, $6)"
    await db.values(sql, whole_hash, copy.text, copy.image_type, copy.pixels, copy.image, copy.has_failed)


async def collect(db: Database, older_than: timedelta) -> Collected:
    return await db.row(Collected, "select * from kj.collect_objects($1)", older_than)
