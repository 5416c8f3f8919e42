"""Finds the ripgrep that a search is run with, and fetches one where the machine has none."""

import asyncio
import logging
import os
import time
from collections.abc import Iterable

from kaijutsu.cluster import binaries
from kaijutsu.host import child
from kaijutsu.host.environment import system_program
from kaijutsu.host.workspace import within
from kaijutsu.types.errors import KjError

log = logging.getLogger(__name__)

_WAIT_SECONDS = 10
_FETCH_SECONDS = 300
_RETRY_SECONDS = 3600
# Looked for once, so that a program which a model later puts on PATH is not run unasked.
_ON_PATH = system_program("rg")
_fetches: list[tuple[float, asyncio.Task[None]]] = []


def installed(writable: Iterable[str] = ()) -> str | None:
    """The one on PATH, unless it is in a folder that the model can write to, or else the one that was fetched."""
    if _ON_PATH and os.access(_ON_PATH, os.X_OK):
        paths = (_ON_PATH, os.path.realpath(_ON_PATH))
        if not any(within(path, folder) for folder in writable for path in paths):
            return _ON_PATH
    return str(fetched) if (fetched := binaries.fetched_ripgrep()) else None


async def obtained(writable: Iterable[str] = ()) -> str | None:
    """Only a process's first searches wait for the fetch. If it is slow or fails, they go ahead without."""
    if program := installed(writable := list(writable)):
        return program
    if not _fetches or time.monotonic() > _fetches[-1][0] + _RETRY_SECONDS:
        _fetches[1:] = [(time.monotonic(), asyncio.create_task(_fetch()))]
    began, first = _fetches[0]
    if not first.done():
        await asyncio.wait([first], timeout=max(0, began + _WAIT_SECONDS - time.monotonic()))
    return installed(writable)


async def _fetch() -> None:
    try:
        await child.run("fetching ripgrep", _install, seconds=_FETCH_SECONDS, memory=2**32)
    except (KjError, OSError) as error:
        log.warning("glob and grep run without ripgrep, and so more slowly: %s", error)


def _install() -> None:
    """In a child, since installing blocks on a lock and on the disk."""
    asyncio.run(binaries.ripgrep())
