"""conda-forge's Postgres, pgvector, llama.cpp and ripgrep, installed once for all of a user's kernels."""

import os
import shutil
from pathlib import Path

from kaijutsu.cluster.home import Home, expanded, locked
from kaijutsu.types.errors import KjError

NEWEST_MAJOR = 18
_OLDEST_LLAMA = 9222


def major_version(home: Home) -> int:
    """A cluster stays on the major version that made it."""
    stamp = home.data / "PG_VERSION"
    return int(stamp.read_text()) if stamp.exists() else NEWEST_MAJOR


async def postgres_bin(major: int = NEWEST_MAJOR) -> Path:
    """The folder of Postgres programs, which is installed first if it is missing."""
    instead = "set KJ_DATABASE_URL to a Postgres 15 or newer of your own"
    specs = [f"postgresql {major}.*", "pgvector"]
    return (await _installed(f"postgres-{major}", "postgres", f"Postgres {major}", specs, instead)).parent


async def llama_server() -> Path:
    instead = "start a server of your own and name it with `kj backend set`"
    # A folder for each oldest build that is asked for, so that raising it installs afresh.
    spec = f"llama.cpp >={_OLDEST_LLAMA}"
    return await _installed(f"llama-{_OLDEST_LLAMA}", "llama-server", "llama.cpp", [spec], instead)


async def ripgrep() -> Path:
    return await _installed("ripgrep", "rg", "ripgrep", ["ripgrep >=14"], "install ripgrep yourself")


def fetched_ripgrep() -> Path | None:
    prefix = _cache() / "ripgrep"
    return prefix / "bin/rg" if (prefix / ".whole").exists() and (prefix / "bin/rg").exists() else None


def _cache() -> Path:
    return expanded(os.environ.get("XDG_CACHE_HOME") or "~/.cache").resolve() / "kaijutsu"


async def _installed(folder: str, name: str, title: str, specs: list[str], instead: str) -> Path:
    """The program of that name. A cleaner of caches may have taken it, and left the mark of a whole install."""
    cache = _cache()
    prefix = cache / folder
    # A prefix cannot be built aside and moved, since its path is written into its programs.
    whole, program = prefix / ".whole", prefix / "bin" / name
    if not (whole.exists() and program.exists()):
        try:
            cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise KjError(
                f"cannot create {cache}: {error.strerror}", "set XDG_CACHE_HOME to a folder that you can write to"
            ) from error
        with locked(cache / "install.lock"):
            if not (whole.exists() and program.exists()):
                from kaijutsu.cluster import conda

                shutil.rmtree(prefix, ignore_errors=True)
                await conda.install(title, specs, prefix, instead)
                os.sync()
                whole.touch()
    return program
