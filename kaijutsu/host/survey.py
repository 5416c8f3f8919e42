"""The few lines that a model would otherwise spend its first calls on."""

import itertools
import os
import platform
from contextlib import suppress
from functools import cache
from pathlib import Path

from kaijutsu.host.git import Git, GitTimedOut
from kaijutsu.host.index_copy import copy_of
from kaijutsu.host.project import Project
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import one_line, storable

# The first request waits for this.
_GIT_SECONDS = 0.5
_LISTED_BYTES = 400
_MOST_ENTRIES = 5000


def survey(project: Project, indexes: Path) -> str:
    """`indexes` is a folder for copies of git's indexes."""
    git = _git(project, indexes)
    return storable(f"System: {_system()}\nGit: {git}\nTop of the folder: {_listing(project.folder)}")


@cache
def _system() -> str:
    if platform.system() == "Darwin":
        return f"macOS {platform.mac_ver()[0]}, {platform.machine()}"
    with suppress(OSError):
        return f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {platform.machine()}"
    return f"{platform.system()}, {platform.machine()}"


def _git(project: Project, indexes: Path) -> str:
    if not os.path.lexists(project.top / ".git"):
        return "no repository"
    place = "" if project.top == project.folder else f"; its root is {project.name(project.top)}"
    try:
        git = Git(project.folder, "", seconds=_GIT_SECONDS)
        index = copy_of(project.top / ".git" / "index", indexes)
        try:
            # In a submodule, git would obey settings that `Git` has not looked at.
            flags = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules")
            entries = os.fsdecode(git.run("status", *flags, index=index)[1]).split("\0")[:-1]
            branch = next(entry.split(" ")[2] for entry in entries if entry.startswith("# branch.head "))
            changed = sum(not entry.startswith("#") for entry in entries)
            work = f"uncommitted work in {changed} path{'s' * (changed > 1)}" if changed else "nothing uncommitted"
        except GitTimedOut:
            branch = os.fsdecode(git.run("branch", "--show-current")[1]).strip()
            work = "too slow to check for uncommitted work"
    except KjError as error:
        return f"unknown ({one_line(error.message, 100)})"
    except OSError as error:
        return f"unknown ({error.strerror})"
    return f"{'detached HEAD' if branch in ('', '(detached)') else f'branch {branch}'}, {work}{place}"


def _listing(folder: Path) -> str:
    """Folders first, since they say most. Hidden entries are passed over, as `ls` does."""
    try:
        with os.scandir(folder) as entries:
            found = [e for e in itertools.islice(entries, _MOST_ENTRIES) if not e.name.startswith(".")]
            is_whole = next(entries, None) is None
    except OSError as error:
        return f"unknown ({error.strerror})"
    marked = [(e.name if e.name.isprintable() else ascii(e.name)) + "/" * os.path.isdir(e) for e in found]  # noqa: PTH112
    names = sorted(marked, key=lambda name: (not name.endswith("/"), name))
    sizes = itertools.accumulate(len(name.encode()) + 2 for name in names)
    shown = [name for name, size in zip(names, sizes, strict=True) if size <= _LISTED_BYTES]
    if left := len(names) - len(shown):
        shown.append(f"and {'' if is_whole else 'over '}{left} more")
    return ", ".join(shown) or "nothing"
