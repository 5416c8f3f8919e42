"""Where a kernel keeps its files, and which database it uses."""

import fcntl
import hashlib
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Self

from msgspec import Struct

from kaijutsu.types.errors import KjError

ROLE = "kaijutsu"
DATABASE = "kaijutsu"
PORT = 5432

# A socket's whole path must fit in about 100 bytes, and here it also goes unquoted into URLs and settings.
_FIT_FOR_SOCKETS = re.compile(r"[A-Za-z0-9_./-]{1,80}")


def expanded(path: str | Path) -> Path:
    """A leading ~ that names nobody stays as it is, as in a shell. Path.expanduser would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


class Home(Struct, frozen=True):
    path: Path
    external_url: str | None = None

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        path = environ.get("KJ_HOME") or Path(environ.get("XDG_DATA_HOME") or "~/.local/share", "kaijutsu")
        return cls(expanded(path).resolve(), environ.get("KJ_DATABASE_URL") or None)

    @property
    def data(self) -> Path:
        return self.path / "postgres"

    @property
    def config(self) -> Path:
        return self.path / "config"

    @property
    def rc(self) -> Path:
        return self.config / "rc"

    @property
    def policy(self) -> Path:
        return self.config / "policy.toml"

    @property
    def private(self) -> tuple[str, ...]:
        """The real paths of the kernel's own files, which no command reads unasked and no sandbox shows."""
        return _private(self)

    @property
    def credentials(self) -> Path:
        """Tokens from signing in to servers. They are not in the config folder, which is backed up and shared."""
        return self.path / "credentials"

    @property
    def run(self) -> Path:
        return self.path / "run"

    @property
    def checkpoint_cache(self) -> Path:
        return self.path / "cache" / "checkpoints"

    @property
    def git_indexes(self) -> Path:
        return self.checkpoint_cache / "git-indexes"

    @property
    def sandboxes(self) -> Path:
        return self.path / "cache" / "sandboxes"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def kernel_log(self) -> Path:
        return self.logs / "kernel.log"

    def job_log(self, job: int) -> Path:
        return self.logs / "jobs" / f"{job}.log"

    @property
    def postgres_log(self) -> Path:
        return self.logs / "postgres.log"

    @property
    def sockets(self) -> Path:
        """A folder that only this user can enter, since whoever reaches its sockets is trusted."""
        folder = self.run
        if not _FIT_FOR_SOCKETS.fullmatch(str(folder)):
            # Not TMPDIR: every process must arrive at the same folder, whatever its environment.
            folder = Path(f"/tmp/kj-{os.getuid()}-{hashlib.sha256(bytes(self.path)).hexdigest()[:12]}")
        if os.path.lexists(folder):
            found = folder.lstat()
            if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
                raise KjError(
                    f"{folder} is not a private folder of yours, so its sockets cannot be trusted",
                    "run kj as its owner and `chmod 700` it, or set KJ_HOME to another folder",
                )
        return folder

    @property
    def database_url(self) -> str:
        return self.external_url or self.embedded_url(DATABASE)

    def embedded_url(self, database: str) -> str:
        return f"postgresql://{ROLE}@/{database}?host={self.sockets}&port={PORT}&sslmode=disable"

    def create(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            for folder in (self.path, self.run, self.sockets, self.logs, self.credentials):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise KjError(
                f"cannot create {error.filename}: {error.strerror}", "set KJ_HOME to a folder that you can write to"
            ) from error


@cache
def _private(home: Home) -> tuple[str, ...]:
    folders = (home.data, home.run, home.sockets, home.config, home.logs, home.checkpoint_cache, home.sandboxes)
    return tuple({str(folder.resolve()) for folder in (*folders, home.credentials)})


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[IO[str]]:
    """Hold a lock on a file. It goes with its process, so a crash leaves nothing stale."""
    with path.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield file


def last_lines(log: Path, count: int = 5) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8192))
        return "\n".join(file.read().decode(errors="replace").splitlines()[-count:])
