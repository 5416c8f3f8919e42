"""Gives each stored object its model copy, the first time that one is to be sent."""

from msgspec.structs import replace

from kaijutsu.host import child, images, model_copy
from kaijutsu.kernel import objects
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.work import ModelCopy


async def make_copies(db: Database, hashes: list[str]) -> None:
    for hash in dict.fromkeys(hashes):
        await objects.store_copy(db, hash, await _copy(db, hash))


async def _copy(db: Database, hash: str) -> ModelCopy:
    """A file that cannot be sent must not stop its context."""
    try:
        if (size := (await objects.find(db, hash)).size) > images.LARGEST:
            return model_copy.not_shown(f"it is {size} bytes")
        raw = await objects.get_whole(db, hash)
        return await child.run("reading it", model_copy.of, raw, seconds=60, memory=2 * 1024**3)
    except Unreachable:
        raise
    except KjError as error:
        return replace(model_copy.not_shown(error.message), has_failed=True)
