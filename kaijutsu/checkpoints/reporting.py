"""Sends what a tracker has seen to the kernel: the bytes first, and then the rows that refer to them."""

import asyncio
import os
from collections.abc import Collection, Iterable
from contextlib import closing

from kaijutsu.checkpoints import cache
from kaijutsu.checkpoints.scan import Limits
from kaijutsu.checkpoints.settings import Settings
from kaijutsu.checkpoints.tracker import Backlog, NotTracked, Tracker
from kaijutsu.cluster.home import Home
from kaijutsu.host.workspace import is_fit
from kaijutsu.kernel import checkpoints
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import Change

# What one statement stores. It holds a lock for each file.
MOST_CONTENTS = 200
MOST_BYTES = 8 * 1024 * 1024


def limits_of(home: Home, settings: Settings, key_files: Iterable[str]) -> Limits:
    private = {*home.private, *map(os.path.realpath, key_files)}
    return Limits(settings.largest_file_mib << 20, settings.cache_mib << 20, private)


def require_fit(folder: str) -> None:
    if not is_fit(folder, os.environ):
        raise NotTracked("it holds a home folder", "work in a project's own folder")


async def send_contents(db: Database, tracker: Tracker, changes: list[Change]) -> list[bytes]:
    """Returns the last few unsent, so that they can go along with the rows."""
    hashes = list({state.hash for change in changes for state in (change.before, change.after) if state.hash})
    contents: list[bytes] = []
    while hashes:
        contents = await asyncio.to_thread(tracker.take_contents, hashes, MOST_CONTENTS, MOST_BYTES)
        if hashes:
            await checkpoints.put_contents(db, contents)
    return contents


async def send_backlog(db: Database, tracker: Tracker, backlog: Backlog, running: Collection[str]) -> None:
    """`running` names calls that are known to be alive. The kernel is asked about the others."""
    if others := [ask for ask in backlog.asks if ask not in running]:
        live = await checkpoints.live_calls(db, others)
        if dead := [ask for ask in others if ask not in live]:
            backlog = await asyncio.to_thread(tracker.disown, dead)
    for batch, changes in backlog.found:
        if contents := await send_contents(db, tracker, changes):
            await checkpoints.put_contents(db, contents)
        await checkpoints.record_found(db, batch.key, tracker.root, changes, batch.circumstances)
        await asyncio.to_thread(tracker.forget, batch.key)


async def catch_up(db: Database, home: Home, settings: Settings, folder: str, key_files: Iterable[str]) -> None:
    """Record what has changed in a folder since anyone last looked. For a process that is no worker."""
    require_fit(folder)
    limits = limits_of(home, settings, key_files)
    with closing(Tracker(folder, cache.file_for(home, folder), limits, is_watched=False)) as tracker:
        backlog = await asyncio.to_thread(tracker.look)
        await send_backlog(db, tracker, backlog, running=backlog.asks)
