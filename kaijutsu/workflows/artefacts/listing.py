"""What a context made: what its checkpoints recorded, and what else was written while one of its commands ran."""

import asyncio
import errno
import hashlib
import os
import stat
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from kaijutsu.checkpoints import disk, settings
from kaijutsu.checkpoints.history import relative
from kaijutsu.checkpoints.ignores import Ignores
from kaijutsu.host.workspace import is_fit, within
from kaijutsu.kernel import artefacts
from kaijutsu.types.artefacts import LastChange, Made
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Context
from kaijutsu.verbs import own_folder
from kaijutsu.verbs.caller import Caller
from kaijutsu.workflows.artefacts import files
from kaijutsu.workflows.artefacts.kinds import CACHE_MARKS, is_left_out, kind_of
from kaijutsu.workflows.artefacts.timetable import TICK_SECONDS, Timetable

MOST_ENTRIES = 200_000


async def made_by(caller: Caller, context: Context, only: str | None = None) -> list[Made]:
    """In order of path. With `only`, which starts at the root, no other file is looked at."""
    db = await caller.db()
    changes = await artefacts.last_changes(db, context.id, only and Path(only).name)
    times, private = await artefacts.writing_times(db, context.id), await own_folder.private_paths(caller)
    is_off = context.cwd is not None and settings.in_force(caller.home).is_off(context.cwd)
    survey = _Survey(context.cwd, Timetable(times), private, is_off)
    found = await asyncio.to_thread(survey.run, changes, only)
    for sentence in survey.gaps:
        caller.notify(sentence)
    return found


async def find(caller: Caller, context: Context, path: str) -> Made:
    """`path` is as the list gives it, or starts at the root."""
    whole = escaped(os.path.normpath(Path(context.cwd or "/", path.replace("\0", "\ufffd"))))
    # A name that is not UTF-8 cannot be looked up by its escaped form.
    for made in await made_by(caller, context, None if "\\x" in whole else whole):
        if escaped(made.full_path) == whole:
            return made
    raise KjError(
        f"{context.label} made no file {escaped(path)}",
        f"name it as `kj artefact list {context.label}` does; `kj cas put` stores any other file",
    )


def escaped(path: str) -> str:
    """As checkpoints record a name that is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


class _Survey:
    def __init__(self, folder: str | None, timetable: Timetable, private: Collection[str], is_off: bool) -> None:
        self.gaps: list[str] = []
        self._folder, self._timetable, self._private, self._is_off = folder, timetable, private, is_off
        self._ignores = Ignores(folder or "/")
        self._is_cache = cache(self._look_for_cache)

    def run(self, changes: Sequence[LastChange], only: str | None) -> list[Made]:
        recorded = {path: change for change in changes if (path := self._place(change)) and only in (None, path)}
        found = {
            path: self._from_record(path, change)
            for path, change in recorded.items()
            if _is_file(change) and self._is_shown(path, self._folder if self._holds(path) else disk.folder_of(path))
        }
        for path, status in self._on_disk(only):
            if made := self._from_time(path, status, found.get(path)):
                found[escaped(path)] = made
        return sorted(found.values(), key=lambda made: made.path)

    def _holds(self, path: str) -> bool:
        return self._folder is not None and within(path, self._folder)

    def _place(self, change: LastChange) -> str | None:
        """Where a recorded file is for this context. A fork with its own folder has a copy of what its parent made."""
        if change.is_own or change.folder == self._folder:
            return change.path
        is_copied = self._folder and within(self._folder, f"{change.folder}/.kj") and within(change.path, change.folder)
        return f"{self._folder}{change.path.removeprefix(change.folder)}" if is_copied else None

    def _is_shown(self, path: str, top: str | None) -> bool:
        if any(within(path, hidden) for hidden in self._private) or is_left_out(Path(path).name):
            return False
        return not self._is_cache(disk.folder_of(path), top)

    def _look_for_cache(self, folder: str, top: str | None) -> bool:
        if folder in (top, "/"):
            return False
        is_marked = any(os.path.lexists(f"{folder}/{mark}") for mark in CACHE_MARKS)
        return is_marked or is_left_out(Path(folder).name) or self._is_cache(disk.folder_of(folder), top)

    def _from_record(self, path: str, change: LastChange) -> Made:
        status = _status_of(path)
        is_same = status is not None and _is_as_made(path, status, change)
        return Made(
            path=relative(path, self._folder),
            kind=kind_of(path),
            state="present" if is_same else "changed" if status else "deleted",
            size=status.st_size if status and is_same else change.size,
            made_by=change.made_by,
            made_at=change.made_at,
            is_unsure=change.is_unsure,
            changed_by=None if is_same else change.changed_by,
            hash=change.hash if change.size is not None else None,
            ask_id=change.ask_id,
            is_executable=bool((change.mode or 0) & stat.S_IXUSR),
            full_path=path,
        )

    def _from_time(self, path: str, status: os.stat_result, recorded: Made | None) -> Made | None:
        if recorded and recorded.state == "present":
            return None
        # `mv` and `cp -p` keep the time of writing, and only the time of the change tells of them.
        author = self._timetable.author(status.st_mtime) or self._timetable.author(status.st_ctime)
        if author is None:
            return None
        call, is_unsure = author
        if recorded and call.ended_at and call.ended_at <= recorded.made_at:
            return None
        # The record has the last word on what it follows, but has nothing yet from a call that is still running.
        is_followed = not (self._is_off or self._ignores.ignores(path, False) or escaped(path) != path)
        if is_followed and call.ended_at:
            return None
        return Made(
            path=escaped(relative(path, self._folder)),
            kind=kind_of(path),
            state="present",
            size=status.st_size,
            made_by=call.made_by,
            made_at=datetime.fromtimestamp(status.st_ctime, UTC),
            is_unsure=is_unsure,
            ask_id=call.ask_id,
            is_executable=bool(status.st_mode & stat.S_IXUSR),
            full_path=path,
        )

    def _on_disk(self, only: str | None) -> Iterator[tuple[str, os.stat_result]]:
        if self._folder is None or not self._timetable.has_own:
            return
        if not is_fit(self._folder, os.environ):
            self.gaps.append(f"{self._folder} holds a home folder or is behind a link, so it was not searched.")
        elif only is None:
            yield from self._walk(self._folder)
        elif self._holds(only) and self._is_shown(only, self._folder) and (status := _status_of(only)):
            yield only, status

    def _walk(self, top: str) -> Iterator[tuple[str, os.stat_result]]:
        """Nearest first, so that a huge data set is what the limit cuts off."""
        folders, room = [top], MOST_ENTRIES
        for folder in folders:
            try:
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                self.gaps.append(f"{escaped(folder)} was not searched: {error.strerror}.")
                continue
            if folder != top and any(entry.name in CACHE_MARKS for entry in entries):
                continue
            if len(entries) > room:
                self.gaps.append(f"{escaped(folder)} has too many files to search for those that git ignores.")
                continue
            room -= len(entries)
            for entry in entries:
                if is_left_out(entry.name) or entry.path in self._private:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.is_file(follow_symlinks=False) and (status := disk.status_of(entry.path)):
                    yield entry.path, status


def _is_file(change: LastChange) -> bool:
    return stat.S_ISREG(change.mode) if change.mode is not None else change.hash is not None


def _status_of(path: str) -> os.stat_result | None:
    """None unless a regular file is there, with no link on the way to it."""
    try:
        status = disk.status_of(path) if os.path.realpath(path) == path else None
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        return None
    return status if status and stat.S_ISREG(status.st_mode) else None


def _is_as_made(path: str, status: os.stat_result, change: LastChange) -> bool:
    made_at = change.made_at.timestamp()
    if change.hash is None:
        return status.st_mtime <= made_at
    if change.size not in (None, status.st_size):
        return False
    if status.st_ctime < made_at - TICK_SECONDS and change.changed_by is None and change.size is not None:
        return True
    try:
        with files.open_regular(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == change.hash
    except KjError:
        return False
