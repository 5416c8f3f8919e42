"""Learns from inotify which names may have changed, so that a look need not walk the whole folder."""

import errno
import logging
import sys
import weakref

from inotify_simple import INotify, flags

log = logging.getLogger(__name__)

_EVENTS = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.MOVED_FROM | flags.MOVED_TO | flags.CREATE
_MASK = _EVENTS | flags.DELETE | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
_LOSSES = flags.Q_OVERFLOW | flags.UNMOUNT

# By folder, the names in it.
Touched = dict[str, set[str]]


class Watcher:
    """Where the system has no inotify, or none to spare, it watches nothing and each look is a walk."""

    def __init__(self, is_wanted: bool) -> None:
        self._folders: dict[int, str] = {}
        self._inotify: INotify | None = None
        if is_wanted and sys.platform == "linux":
            try:
                self._inotify = INotify()
                weakref.finalize(self, self._inotify.close)
            except OSError as error:
                log.warning("checkpoints must walk a folder at each call, since inotify says: %s", error.strerror)

    @property
    def is_watching(self) -> bool:
        return self._inotify is not None

    def close(self) -> None:
        if self._inotify is not None:
            self._inotify.close()
        self._inotify = None

    def watch(self, folder: str) -> None:
        """Call it before listing the folder, so that no change falls between the two."""
        if self._inotify is None:
            return
        try:
            self._folders[self._inotify.add_watch(folder, _MASK)] = folder
        except OSError as error:
            # A folder that has gone or is closed to us is for the listing to report.
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                log.warning("checkpoints must walk %s at each call; raise fs.inotify.max_user_watches", folder)
                self.close()

    def take(self) -> Touched | None:
        """What was touched since the last time, or None if that is not known."""
        if self._inotify is None:
            return None
        touched: Touched = {}
        is_known = True
        for event in self._inotify.read(timeout=0):
            if event.mask & _LOSSES:
                is_known = False
            elif event.mask & flags.IGNORED:
                self._folders.pop(event.wd, None)
            elif event.name and event.wd in self._folders:
                touched.setdefault(self._folders[event.wd], set()).add(event.name)
        return touched if is_known else None
