import asyncio
import shlex
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from kaijutsu.cluster import backup, control, schema, server
from kaijutsu.cluster.home import Home, expanded, locked
from kaijutsu.kernel import backends, operations, postgres
from kaijutsu.kernel.database import Database, without_password
from kaijutsu.types.errors import KjError
from kaijutsu.types.operations import Restoration
from kaijutsu.types.records import Credential
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.display import cell, fields

_COMES_BACK = """
Bound roles, retired characters, remembered approvals and redacted secrets are back as they were. To end them again
before the API lets anyone in:
  kj up --detach --no-api
  kj key list          then `kj key revoke ID`, or `kj character retire NAME`
  kj ledger rules      then `kj ledger forget ID`
  kj block redact -    for each secret
  kj down
Then start it with `kj up`."""


class BackedUp(Struct, frozen=True):
    path: str
    bytes: int
    left_out: list[str]


class Restored(Struct, frozen=True):
    made_at: datetime
    migrations: list[str]
    ended: Restoration
    left_out: list[str]
    # Where the config folder that was in the way has gone.
    old_config: str | None
    # The tokens that were live in the backup.
    revoked: list[Credential] = []


def _keys(left_out: list[str]) -> list[str]:
    return [f"left out: {what}" for what in left_out]


def _show_backup(made: BackedUp) -> str:
    return "\n".join([f"wrote {made.path} ({made.bytes:,} bytes)", *_keys(made.left_out)])


def _show_restore(done: Restored) -> str:
    lines = [f"restored the backup of {cell(done.made_at)}", fields(done.ended), *_keys(done.left_out)]
    if done.old_config:
        lines.append(f"The config that was here is now in {done.old_config}.")
    if done.revoked:
        lines.append("\nEvery token is revoked, since any may have been after this backup. Replace those still wanted:")
        lines += [f"  {_replacing(key)}" for key in done.revoked]
    if done.ended.live_tokens:
        lines.append("\nA token that was revoked after this backup works again.")
    return "\n".join([*lines, _COMES_BACK])


def _replacing(key: Credential) -> str:
    return shlex.join(["kj", "key", "add", "--as", key.character, *([f"--note={key.note}"] if key.note else [])])


@verb("db backup", Effect.WRITE, side=Side.CALLER, show=_show_backup)
async def make_backup(
    caller: Caller, file: Annotated[str, Arg("a new file, or a folder to put a dated one in; here unless given")] = "."
) -> BackedUp:
    """Write the database, as of one moment, and the config to one file. The kernel goes on running.

    No API key goes into it. Everything that was ever said does, so only you can read the file.
    """
    path = expanded(file).absolute()
    if file.endswith("/"):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.is_dir():
        path /= time.strftime("kaijutsu-%Y%m%d-%H%M%S.zip")
    if path.exists():
        raise KjError(f"{path} exists", "name a new file; a backup never replaces one")
    db = await caller.db()
    pg_dump = await backup.program(caller.home, "pg_dump", await postgres.major_version(db))
    keys = [key for backend in await backends.every(db) for key in (backend.api_key_file, *backend.spare_keys) if key]
    try:
        manifest = backup.write(caller.home, pg_dump, path, keys)
    except OSError as error:
        raise KjError(
            f"cannot write {path}: {error.strerror}", "check the folder, its permissions and the free space"
        ) from error
    return BackedUp(str(path), path.stat().st_size, manifest.left_out)


@verb("db restore", Effect.WRITE, side=Side.CALLER, show=_show_restore)
async def restore(
    caller: Caller,
    file: Annotated[str, Arg("what `kj db backup` wrote")],
    *,
    keep_tokens: Annotated[bool, Arg("let its tokens work, even any that were revoked after it was made")] = False,
) -> Restored:
    """Load a backup into an empty KJ_HOME, or an empty database at KJ_DATABASE_URL, and upgrade it.

    Whatever was under way may have gone on after the backup, so none of it runs: pending asks are void, live turns
    are cancelled, and tracks are stopped. Its tokens are revoked. A backup holds code that will run, so restore only
    one that you trust.
    """
    home = caller.home
    with backup.reading(expanded(file)) as (archive, manifest):
        home.create()
        with locked(home.run / "start.lock"), tempfile.TemporaryDirectory(dir=home.path) as aside:
            if control.supervisor_pid(home):
                raise KjError(f"a kernel is running in {home.path}", "set KJ_HOME to a new folder")
            backup.unpack_config(archive, Path(aside))
            if home.external_url is None:
                await server.start(home)
            try:
                async with Database(home.database_url) as db:
                    await _require_empty(db)
                    psql = await backup.program(home, "psql", await postgres.major_version(db))
                    # First, so that no crash leaves the database without its policy and hooks.
                    with _config_replaced(home, Path(aside, "config")) as old_config:
                        await asyncio.to_thread(backup.load, archive, home, psql, keep_tokens)
                    migrated = await schema.migrate(db)
                    ended = await operations.last_restoration(db)
                    revoked = await operations.revoked_by_restore(db)
            finally:
                await server.stop(home)
    return Restored(manifest.created_at, migrated.migrations, ended, manifest.left_out, old_config, revoked)


async def _require_empty(db: Database) -> None:
    if await postgres.has_kernel(db):
        raise KjError(
            f"there is already a kernel at {without_password(db.url)}",
            "set KJ_HOME to a new folder, or KJ_DATABASE_URL to an empty database; a restore never replaces anything",
        )


@contextmanager
def _config_replaced(home: Home, unpacked: Path) -> Iterator[str | None]:
    """Gives where the old one is kept. It goes back if the database refuses the backup."""
    config, kept = home.config, None
    if config.exists() or config.is_symlink():
        kept = Path(tempfile.mkdtemp(dir=home.path, prefix="before-restore-"), "config")
        config.rename(kept)
    unpacked.rename(config)
    try:
        yield str(kept) if kept else None
    except KjError:
        config.rename(unpacked)
        if kept:
            kept.rename(config)
            kept.parent.rmdir()
        raise
