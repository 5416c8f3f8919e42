"""A worker's part: looks at a turn's folders before and after each call that may write."""

import asyncio
import logging
import os
import stat
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from kaijutsu.checkpoints import cache, disk, reporting, settings
from kaijutsu.checkpoints.reversal import LARGEST
from kaijutsu.checkpoints.scan import Limits
from kaijutsu.checkpoints.tracker import NotTracked, Tracker
from kaijutsu.cluster.home import Home
from kaijutsu.kernel import checkpoints
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.feed import patiently
from kaijutsu.types.checkpoints import ABSENT, Capture, Change, Circumstances, Opening, State, TurnFiles
from kaijutsu.types.errors import Code, KjError, ignoring
from kaijutsu.types.work import PlannedChange, PlannedChanges, TurnJob

log = logging.getLogger(__name__)

_MOST_IDLE = 16
# Each takes an inotify instance, of which a user has 128 by default.
_MOST_WATCHED = 32
# It can only be read by setting it, so that is done before there are threads.
os.umask(_UMASK := os.umask(0o077))

Detach = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


class Report(NamedTuple):
    capture: Capture
    # Of the bytes that the capture refers to, those that the kernel has not been sent yet.
    contents: list[bytes]


class Trackers:
    """Those of one worker, which its turns share."""

    def __init__(self) -> None:
        # The calls that this worker is running.
        self.running: set[str] = set()
        self._by_root: WeakValueDictionary[str, Tracker] = WeakValueDictionary()
        # These last beyond their turns, so that the next needs no walk.
        self._recent: deque[Tracker] = deque(maxlen=_MOST_IDLE)

    def get(self, home: Home, root: str, limits: Limits) -> Tracker:
        if (tracker := self._by_root.get(root)) is None:
            is_watched = sum(other.is_watching for other in self._by_root.values()) < _MOST_WATCHED
            tracker = self._by_root[root] = Tracker(root, cache.file_for(home, root), limits, is_watched)
        with suppress(ValueError):
            self._recent.remove(tracker)
        self._recent.append(tracker)
        tracker.limits = limits
        return tracker

    def close(self) -> None:
        for tracker in list(self._by_root.values()):
            tracker.close()


class Recorder:
    """Keeps the checkpoints of one turn, for as long as one worker holds it. No failure here stops the turn."""

    def __init__(self, home: Home, db: Database, trackers: Trackers, job: TurnJob) -> None:
        self._home, self._db, self._trackers, self._turn = home, db, trackers, job.context.turn
        self._fence = job.lease.fence
        self._files = files = job.files or TurnFiles({}, [], True, [])
        self._own: dict[str, Tracker] = {}
        self._folders = self._covered(_folders(job.context.cwd, files.folders) if job.files and job.context.cwd else [])
        self._starting: asyncio.Task[None] | None = None
        self._may_have_written = not files.is_new_turn
        # By open call: its folders, and why any of them could not be looked at before it.
        self._calls: dict[str, tuple[list[str], dict[str, str]]] = {}

    @cached_property
    def _settings(self) -> settings.Settings:
        return settings.in_force(self._home)

    @cached_property
    def _limits(self) -> Limits:
        return reporting.limits_of(self._home, self._settings, self._files.key_files)

    async def start(self, detach: Detach) -> None:
        if self._files.unconfirmed:
            await _failure_of(self._drop_unmade())
        for call in self._files.unclosed:
            self._calls[call.ask] = (self._covered(call.folders), {})
            await self.settle(call.ask)
        if self._files.is_new_turn and self._folders:
            self._starting = detach(self._catch_up(Circumstances(before_turn=self._turn, was_idle=True)))

    async def open(self, ask: str, cwd: str, workspace: dict[str, bool], edit: PlannedChanges | None) -> Opening | None:
        """Call it just before a call that may write. Returns what the redemption is to record, if anything."""
        folders = _folders(cwd, workspace)
        covered = self._covered(folders)
        if edit is None and covered:
            self._trackers.running.add(ask)
            self._calls[ask], self._may_have_written = (covered, {}), True
        if self._starting and not self._starting.done():
            await asyncio.wait([self._starting], timeout=cache.WAIT_SECONDS)
        for folder in covered:
            if self._starting and not self._starting.done():
                failure: str | None = "its first checkpoint is not ready yet"
            else:
                failure = await _failure_of(self._look(folder, Circumstances(), None if edit else ask))
            if failure and edit is None:
                self._calls[ask][1][folder] = failure
        if edit:
            edits = edit if isinstance(edit, list) else [edit]
            return Opening(folders, list({row.path: row for each in edits for row in _rows_for(each)}.values()))
        return Opening(folders) if covered else None

    async def close(self, ask: str) -> Report | None:
        """What an open call has changed. Once the kernel has that, call `forget`."""
        if ask not in self._calls:
            return None
        folders, failures = self._calls[ask]
        changes: dict[str, Change] = {}
        contents: list[bytes] = []
        problems: list[str] = []

        async def gather(tracker: Tracker) -> None:
            seen, gaps = await asyncio.to_thread(tracker.close_call, ask)
            contents.extend(await patiently(lambda: reporting.send_contents(self._db, tracker, seen)))
            changes.update((change.path, change) for change in seen)
            problems.extend(gaps)

        for folder in folders:
            if folder not in failures and (failure := await _failure_of(gather(self._tracker(folder)))):
                failures[folder] = failure
        problems += [f"Changes to {folder} were not recorded, since {why}." for folder, why in failures.items()]
        return Report(Capture(list(changes.values()), " ".join(problems) or None), contents)

    def forget(self, ask: str) -> None:
        folders, failures = self._calls.pop(ask, ([], {}))
        for folder in folders:
            if folder not in failures:
                self._tracker(folder).forget_later(ask)
        self._trackers.running.discard(ask)

    def let_go(self, ask: str) -> None:
        """For a call that did not start here. Another worker may be running it, so its batch is left alone."""
        self._calls.pop(ask, None)
        self._trackers.running.discard(ask)

    async def settle(self, ask: str) -> None:
        """Record the changes of a call that has no result to carry them. If this fails, the next holder does it."""
        try:
            if report := await self.close(ask):
                await self._close_when_unlocked(ask, report)
                self.forget(ask)
        except KjError as error:
            log.warning("what call %s changed is not recorded yet: %s", ask, error)
        finally:
            self._trackers.running.discard(ask)

    async def catch_up(self) -> None:
        await self._catch_up(Circumstances())

    async def end_turn(self) -> None:
        """A watcher misses some changes, such as those made through a hard link or from another machine."""
        if not self._may_have_written:
            return
        self._may_have_written = False
        await self.catch_up()
        for folder in self._folders:
            if self._tracker(folder).is_watching:
                await _failure_of(self._look(folder, Circumstances(missed_in_turn=self._turn), walks=True))

    async def _drop_unmade(self) -> None:
        def unmade() -> list[int]:
            rows = self._files.unconfirmed
            return [row.id for row in rows if disk.present(row.path, LARGEST)[0].holds_same(row.before)]

        await checkpoints.drop_unmade(self._db, await asyncio.to_thread(unmade))

    async def _close_when_unlocked(self, ask: str, report: Report) -> None:
        while True:
            with ignoring(Code.LOCK_TIMEOUT):
                return await checkpoints.close(self._db, ask, *report)

    async def _catch_up(self, circumstances: Circumstances) -> None:
        """A failure goes untold here, since the next call that may write meets it again and tells it."""
        for folder in self._folders:
            await _failure_of(self._look(folder, circumstances))

    async def _look(self, folder: str, when: Circumstances, opening: str | None = None, walks: bool = False) -> None:
        reporting.require_fit(folder)
        tracker = self._tracker(folder)
        backlog = await asyncio.to_thread(tracker.look, when, opening=opening, walks=walks, fence=self._fence)
        await patiently(lambda: reporting.send_backlog(self._db, tracker, backlog, self._trackers.running))

    def _tracker(self, folder: str) -> Tracker:
        if folder not in self._own:
            self._own[folder] = self._trackers.get(self._home, folder, self._limits)
        return self._own[folder]

    def _covered(self, folders: Iterable[str]) -> list[str]:
        return [folder for folder in folders if not self._settings.is_off(folder)]


def _folders(cwd: str, workspace: dict[str, bool]) -> list[str]:
    writable = [folder for folder, is_writable in workspace.items() if is_writable]
    return list(dict.fromkeys(map(os.path.realpath, [cwd, *writable])))


async def _failure_of(work: Awaitable[None]) -> str | None:
    try:
        await work
    except KjError as error:
        if not isinstance(error, NotTracked):
            log.warning("a checkpoint failed: %s", error)
        return error.message
    except Exception as error:
        # A command that has run cannot run again, so its result must outlive a fault here.
        log.exception("a checkpoint met a bug")
        return f"the worker met a bug ({error!r})"
    return None


def _rows_for(edit: PlannedChange) -> list[Change]:
    """The file that a tool is about to write, and the folders that it will make for it."""
    status = None
    with suppress(OSError):
        status = disk.status_of(edit.path)
    mode = status.st_mode if status else edit.mode or stat.S_IFREG | 0o666 & ~_UMASK
    before, after = (State(mode, content) if content else ABSENT for content in (edit.before, edit.after))
    rows = [Change(edit.path, before, after)]
    while not os.path.lexists(folder := disk.folder_of(rows[-1].path)):
        rows.append(Change(folder, ABSENT, State(stat.S_IFDIR | 0o777 & ~_UMASK)))
    return rows
