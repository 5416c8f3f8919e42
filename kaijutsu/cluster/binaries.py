"""conda-forge's Postgres and pgvector, installed once for each user and shared by all their kernels."""

import os
import shutil
from pathlib import Path

from kaijutsu.cluster.home import Home, expanded, locked
from kaijutsu.types.errors import KjError

NEWEST_MAJOR = 18


def major_version(home: Home) -> int:
    """A cluster stays on the major version that made it."""
    stamp = home.data / "PG_VERSION"
    return int(stamp.read_text()) if stamp.exists() else NEWEST_MAJOR


async def postgres_bin(major: int = NEWEST_MAJOR) -> Path:
    """The folder of Postgres programs, which is installed first if it is missing."""
    cache = expanded(os.environ.get("XDG_CACHE_HOME") or "~/.cache").resolve() / "kaijutsu"
    prefix = cache / f"postgres-{major}"
    # A prefix cannot be built aside and moved, since its path is written into its programs.
    whole = prefix / ".whole"
    if not whole.exists():
        try:
            cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise KjError(
                f"cannot create {cache}: {error.strerror}", "set XDG_CACHE_HOME to a folder that you can write to"
            ) from error
        with locked(cache / "install.lock"):
            if not whole.exists():
                from kaijutsu.cluster import conda

                shutil.rmtree(prefix, ignore_errors=True)
                await conda.install(f"Postgres {major}", [f"postgresql {major}.*", "pgvector"], prefix)
                os.sync()
                whole.touch()
    return prefix / "bin"
