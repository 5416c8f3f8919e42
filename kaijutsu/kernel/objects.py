"""The content store, one chunk in memory at a time."""

import hashlib
import itertools
from collections.abc import Callable
from datetime import timedelta

from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Collected, StoredObject

_CHUNK_BYTES = 1024 * 1024


async def every(db: Database) -> list[StoredObject]:
    return await db.rows(StoredObject, "select * from kj.objects order by touched_at desc")


async def find(db: Database, ref: str) -> StoredObject:
    return await db.row(StoredObject, "select * from kj.object($1)", ref)


async def put(db: Database, read: Callable[[int], bytes], content_type: str) -> StoredObject:
    """Nothing is visible until the last step, and collection removes an upload that never reached it."""
    upload = await db.value(int, "select kj.begin_upload($1)", content_type)
    while chunk := read(_CHUNK_BYTES):
        await db.values("select kj.upload_chunk($1, $2)", upload, chunk)
    return await db.row(StoredObject, "select * from kj.finish_upload($1)", upload)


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


async def collect(db: Database, older_than: timedelta) -> Collected:
    return await db.row(Collected, "select * from kj.collect_objects($1)", older_than)
