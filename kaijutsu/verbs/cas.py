import mimetypes
import shutil
import sys
import tempfile
from contextlib import nullcontext
from datetime import timedelta
from pathlib import PurePath
from typing import Annotated

from kaijutsu.cluster.home import expanded
from kaijutsu.kernel import objects
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import UsageError
from kaijutsu.types.records import Collected, StoredObject
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, alias, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.reading import open_file


def _table(found: list[StoredObject]) -> Table:
    rows = [(stored.hash, stored.size, stored.content_type, stored.blocks) for stored in found]
    return table(["hash", "bytes", "type", "blocks"], rows, "Nothing is stored. `kj cas put FILE` stores a file.")


@verb("cas put", Effect.WRITE, side=Side.CALLER, show=lambda stored: stored.hash)
async def put(
    caller: Caller,
    file: Annotated[str, Arg('what to store; "-" reads standard input')],
    *,
    content_type: Annotated[str | None, Arg("guessed from the file's name unless given", "MIME")] = None,
) -> StoredObject:
    """Store a file by its SHA-256, and print that. `kj block create --hash` puts it in a context."""
    guessed, packing = mimetypes.guess_type(file)
    content_type = content_type or (guessed if guessed and not packing else "application/octet-stream")
    with nullcontext(sys.stdin.buffer) if file == "-" else open_file(file) as opened:
        return await (await caller.client()).put(
            opened.read, content_type, None if file == "-" else PurePath(file).name
        )


@verb("cas get", Effect.READ, side=Side.CALLER, show=lambda _: "")
async def get(
    caller: Caller,
    hash: Annotated[str, Arg("its hash, or at least the first eight characters")],
    *,
    output: Annotated[str | None, Arg("write it here, once it is verified", "FILE", also=("-o",))] = None,
) -> StoredObject:
    """Write a stored object to standard output or a file, checking it against its hash."""
    client = await caller.client()
    stored = await client.stored(hash)
    if output is not None:
        with tempfile.TemporaryFile() as checked:
            await client.get(stored.hash, checked.write)
            checked.seek(0)
            with expanded(output).open("wb") as file:
                shutil.copyfileobj(checked, file)
    elif not caller.wants_json:
        if sys.stdout.isatty():
            raise UsageError("stored bytes are not written to a terminal", "use --output FILE, or a pipe")
        await client.get(stored.hash, sys.stdout.buffer.write)
    return stored


@verb("cas ls", Effect.READ, show=_table)
async def list_objects(caller: Caller) -> list[StoredObject]:
    """List the stored objects, but not the versions of files that checkpoints keep."""
    return await objects.every(await caller.db())


cas_list = alias("cas list", list_objects)


@verb("cas gc", Effect.DESTROY, show=lambda gone: f"removed {gone.objects} objects, {gone.bytes} bytes")
async def collect(
    caller: Caller, *, older_than: Annotated[float, Arg("spare what was put more recently", "SECONDS")] = 3600
) -> Collected:
    """Remove the stored objects that no block refers to.

    It needs --confirm. A block refers to an object as media, or by having had its whole hash in its text.
    """
    return await objects.collect(await caller.db(), timedelta(seconds=older_than))
