"""A backup is a zip of pg_dump's SQL and of the config folder, so `unzip` and `psql` can read it too."""

import os
import re
import shutil
import stat
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO, NoReturn

import msgspec
from msgspec import Struct

from kaijutsu.cluster import config, servers
from kaijutsu.cluster.binaries import major_version, postgres_bin
from kaijutsu.cluster.home import Home
from kaijutsu.cluster.keyless import without_keys
from kaijutsu.kernel import release
from kaijutsu.kernel.database import for_libpq
from kaijutsu.types.errors import KjError
from kaijutsu.types.key_files import is_key_file
from kaijutsu.types.records import Release

_MANIFEST, _DUMP, _CONFIG = "manifest.json", "database.sql", "config"
# The reader's password, and replies that may hold a new token. The rest lasts only minutes.
_NO_ROWS_OF = ("reader", "keyed_request", "login_code", "question")
# What an older server does not know, and what only an extension's owner may do.
_UNPORTABLE = (b"SET transaction_timeout = ", b"COMMENT ON EXTENSION ")
_DAMAGED = "use another backup; nothing was restored"


class Manifest(Struct, frozen=True):
    release: Release
    created_at: datetime
    # Files, and variables that now stand for keys in mcp.json.
    left_out: list[str]


async def program(home: Home, name: str, major: int) -> str:
    """One of Postgres's own, at least as new as the server. Nothing is installed if the system's will do."""
    if home.external_url is None:
        return str(await postgres_bin(major_version(home)) / name)
    if found := shutil.which(name):
        version = re.search(r"\d+", subprocess.run([found, "--version"], capture_output=True, text=True).stdout)
        if version and int(version[0]) >= major:
            return found
    return str(await postgres_bin(max(major, major_version(home))) / name)


def write(home: Home, pg_dump: str, path: Path, key_files: Collection[str]) -> Manifest:
    """The file appears whole and on the disk, or not at all."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as aside:
        with zipfile.ZipFile(aside, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            manifest = Manifest(release.ours(), datetime.now().astimezone(), _add_config(archive, home, key_files))
            archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
            flags = ["--no-owner", "--no-privileges", *(f"--exclude-table-data=kernel.{t}" for t in _NO_ROWS_OF)]
            with (
                _running(pg_dump, home, flags, "check that this role may read every table in the database") as dump,
                archive.open(_DUMP, "w", force_zip64=True) as member,
            ):
                assert dump.stdout
                shutil.copyfileobj(dump.stdout, member)
        aside.flush()
        os.fsync(aside.fileno())
        with path.open("x"):
            Path(aside.name).replace(path)
        Path(aside.name).touch()  # For the temporary file to remove.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
    return manifest


def _add_config(archive: zipfile.ZipFile, home: Home, key_files: Collection[str]) -> list[str]:
    root, left_out = home.config, []
    keys = {os.path.realpath(file) for file in key_files}
    for path in _within(root):
        name = str(PurePosixPath(_CONFIG, path.relative_to(root)))
        if os.path.realpath(path) in keys or is_key_file(path):
            left_out.append(name)
        elif path == servers.path(home):
            try:
                text, variables = without_keys(config.read(path))
            except KjError:
                left_out.append(f"{name}, which is not valid")
            else:
                archive.writestr(name, text)
                left_out += [f"${{{variable}}} in {name}" for variable in variables]
        elif path.name.startswith("mcp.json") or path.resolve() == servers.path(home).resolve():
            left_out.append(name)  # A copy, keys and all.
        elif _is_inner_link(path, root):
            link = zipfile.ZipInfo(name)
            link.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(link, str(path.readlink()))
        elif path.is_file() or path.is_dir():
            member = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
            try:
                content = path.read_bytes() if path.is_file() else b""
            except OSError as error:
                _refuse_unreadable(error)
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
        else:
            left_out.append(f"{name}, which is not a file")
    return left_out


def _refuse_unreadable(error: OSError) -> NoReturn:
    hint = "let this user read it, or move it out of the config; no backup was made"
    raise KjError(f"cannot read {error.filename}: {error.strerror}", hint) from error


def _is_inner_link(path: Path, root: Path) -> bool:
    return (
        path.is_symlink()
        and not path.readlink().is_absolute()
        and Path(os.path.normpath(path.parent / path.readlink())).is_relative_to(root)
    )


def _within(root: Path) -> Iterator[Path]:
    """A link that leads out of the folder, as to someone's dotfiles, is followed."""
    seen = set()
    for folder, folders, files in os.walk(root, onerror=_refuse_unreadable, followlinks=True) if root.exists() else ():
        seen.add(os.path.realpath(folder))
        paths = sorted(Path(folder, name) for name in [*folders, *files] if name != ".git")
        yield from paths
        folders[:] = [p.name for p in paths if p.is_dir() and not _is_inner_link(p, root)]
        folders[:] = [name for name in folders if os.path.realpath(Path(folder, name)) not in seen]


@contextmanager
def reading(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """A backup whose every checksum holds, made by this release or an earlier one."""
    try:
        archive = zipfile.ZipFile(path)
        manifest = msgspec.json.decode(archive.read(_MANIFEST), type=Manifest)
        archive.getinfo(_DUMP)
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} fails its checksum")
    except OSError as error:
        raise KjError(f"cannot read {path}: {error.strerror}", "name a file that `kj db backup` wrote") from error
    except (zipfile.BadZipFile, KeyError, EOFError, zlib.error, msgspec.DecodeError, RuntimeError) as error:
        raise KjError(f"{path} is not a whole backup: {error}", _DAMAGED) from error
    with archive:
        release.refuse_newer(manifest.release)
        yield archive, manifest


def unpack_config(archive: zipfile.ZipFile, folder: Path) -> None:
    """Into `folder`/config, and nowhere else, whatever the names and links in the archive."""
    root = folder.resolve() / _CONFIG
    root.mkdir(mode=0o700)
    for member in archive.infolist():
        if member.filename in (_MANIFEST, _DUMP):
            continue
        path, mode = folder / member.filename, member.external_attr >> 16
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise KjError(f"the backup holds {member.filename}, which is outside its config", _DAMAGED)
        (path if member.is_dir() else path.parent).mkdir(parents=True, exist_ok=True)
        if stat.S_ISLNK(mode):
            path.symlink_to(os.fsdecode(archive.read(member)))
        elif not member.is_dir():
            path.write_bytes(archive.read(member))
            path.chmod(mode & 0o777)


def load(archive: zipfile.ZipFile, home: Home, psql: str, keep_tokens: bool = False) -> None:
    """One transaction loads the dump and ends what was under way. Its commit is the last thing sent."""
    flags = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse", f"--output={os.devnull}"]
    flags.append(f"--set=keep_tokens={keep_tokens}")
    hint = "nothing was restored; check the free space, and that the database has any extension that is named"
    with _running(psql, home, flags, hint) as process, archive.open(_DUMP) as dump, suppress(BrokenPipeError):
        assert process.stdin
        process.stdin.write(b"begin;\n")
        _copy_portably(dump, process.stdin)
        process.stdin.write((release.SHIPPED / "db" / "install" / "after_restore.sql").read_bytes() + b"commit;\n")


def _copy_portably(dump: IO[bytes], to: IO[bytes]) -> None:
    for line in dump:
        if not line.startswith(_UNPORTABLE):
            to.write(line)
        if line.startswith(b"COPY "):
            return shutil.copyfileobj(dump, to)
    return None


@contextmanager
def _running(program: str, home: Home, flags: list[str], hint: str) -> Iterator[subprocess.Popen[bytes]]:
    url, password = for_libpq(home.database_url)
    command, pipe = [program, "--no-password", *flags, f"--dbname={url}"], subprocess.PIPE
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, env=os.environ | password, stdin=pipe, stdout=pipe, stderr=errors)
        try:
            yield process
        except BaseException:
            process.kill()
            raise
        finally:
            process.communicate()
        if process.returncode != 0:
            errors.seek(0)
            raise KjError(f"{Path(program).name} failed: {errors.read(2000).decode(errors='replace').strip()}", hint)
