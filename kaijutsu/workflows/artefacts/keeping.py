"""Copies a file into the content store, and out again, a piece at a time."""

import asyncio
import hashlib
import os
import secrets
import stat
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import BinaryIO

from kaijutsu.client.base import Client
from kaijutsu.kernel import objects
from kaijutsu.kernel.database import Database
from kaijutsu.types.artefacts import Artefact, File, Made
from kaijutsu.types.errors import KjError
from kaijutsu.workflows.artefacts import files

# Postgres holds a whole object in memory to hash it.
PART_BYTES = 64 * 1024 * 1024
_PIECE_BYTES = 1024 * 1024


def _described(made: Made, hash: str, size: int, *, is_executable: bool, is_altered: bool) -> File:
    return File(
        kind=made.kind,
        path=made.path,
        hash=hash,
        size=size,
        is_executable=is_executable,
        is_altered=is_altered,
        is_unsure=made.is_unsure,
        made_at=made.made_at,
    )


async def from_checkpoint(db: Database, made: Made, hash: str) -> tuple[File, list[str]]:
    saved = await objects.find(db, hash)
    return _described(made, saved.hash, saved.size, is_executable=made.is_executable, is_altered=False), [saved.hash]


async def from_folder(db: Database, made: Made) -> tuple[File, list[str]]:
    """The file, and the hashes of its parts."""
    whole, parts = hashlib.sha256(), []

    async def pieces(file: BinaryIO) -> AsyncGenerator[bytes]:
        room = PART_BYTES
        while room and (piece := await asyncio.to_thread(file.read, min(room, _PIECE_BYTES))):
            room -= len(piece)
            whole.update(piece)
            yield piece

    with files.open_regular(made.full_path) as file:
        status, edition = os.fstat(file.fileno()), files.edition(file)
        for _ in range(0, status.st_size or 1, PART_BYTES):
            stored = await objects.put_stream(db, pieces(file), "application/octet-stream", Path(made.path).name)
            parts.append(stored.hash)
        is_as_listed = made.state == "changed" or made.hash in (None, whole.hexdigest())
        if files.edition(file) != edition or not is_as_listed:
            raise KjError(f"{made.path} changed while it was being copied", "promote it once it has been written")
    is_executable, is_altered = bool(status.st_mode & stat.S_IXUSR), made.state == "changed"
    return _described(
        made, whole.hexdigest(), status.st_size, is_executable=is_executable, is_altered=is_altered
    ), parts


async def write(client: Client, artefact: Artefact, target: Path, *, may_replace: bool) -> bool:
    """Whole or not at all. False if the file was there already."""
    if target.is_file() and await asyncio.to_thread(_holds, target, artefact):
        return False
    if os.path.lexists(target) and not may_replace:
        raise _in_the_way(target)
    if not target.parent.is_dir():
        raise KjError(f"there is no folder {target.parent}", "make it, or give another --out")
    if target.exists() and not target.is_file():
        raise KjError(f"{target} is not a regular file", "give another --out")
    draft, whole = target.with_name(f".kj-{secrets.token_hex(8)}"), hashlib.sha256()
    mode = 0o777 if artefact.is_executable else 0o666

    def take(file: BinaryIO, piece: bytes) -> None:
        whole.update(piece)
        file.write(piece)

    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            for part in artefact.parts:
                await client.get(part, lambda piece: take(file, piece))
        if whole.hexdigest() != artefact.hash:
            raise KjError(f"{artefact.ref} is damaged", "promote the file again, or restore a backup")
        # A large file takes long enough for another to have appeared.
        if os.path.lexists(target) and not may_replace:
            raise _in_the_way(target)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def _holds(path: Path, artefact: Artefact) -> bool:
    with path.open("rb") as file:
        return path.stat().st_size == artefact.size and hashlib.file_digest(file, "sha256").hexdigest() == artefact.hash


def _in_the_way(target: Path) -> KjError:
    return KjError(f"{target} exists, and holds something else", "give another --out, or --force to replace it")
