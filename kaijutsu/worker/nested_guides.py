"""Adds a folder's own guide to the conversation when a call first works under that folder."""

import asyncio
import os
import re
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from kaijutsu.cluster import rc
from kaijutsu.cluster.home import Home
from kaijutsu.host import briefing
from kaijutsu.host.guides import NAMES, Reading
from kaijutsu.host.project import Project
from kaijutsu.kernel.work import Holder
from kaijutsu.types.text import storable
from kaijutsu.types.work import RunStep, Setting

_WORD = re.compile(r"""\"([^"\n]*)"|'([^'\n]*)'|([^\s;&|<>()=,"']+)""")
_MOST_CHARACTERS = 2000
# A guide in one of these is another project's, or a copy of this one's.
_FOREIGN = {".git", ".kj", "node_modules", "site-packages"}

# The folders that each job has dealt with, so that only the first call under one costs a trip to the database.
# The kernel knows what a context has been told before, also by way of a fork.
_dealt_with: WeakKeyDictionary[Holder, set[str]] = WeakKeyDictionary()


async def join(home: Home, holder: Holder, setting: Setting, step: RunStep) -> None:
    done = _dealt_with.setdefault(holder, set())
    folders = [folder for folder in _folders(step) if folder not in done and _has_guide(folder)]
    if not folders:
        return
    names, texts, problems = await asyncio.to_thread(_read, home, setting.type, step.cwd, folders)
    if names:
        await holder.join_guides(names, texts, problems)
    done.update(folders)


def _folders(step: RunStep) -> list[str]:
    """All that are on the way to what a call names, outermost first, but for the context's own and those above it."""
    found = set()
    for path in _paths(step):
        while path not in found and not f"{step.cwd}/".startswith(f"{path.rstrip('/')}/"):
            found.add(path)
            path = path.rpartition("/")[0]
    return sorted(found)


def _paths(step: RunStep) -> Iterator[str]:
    if isinstance(located := step.options.get("located"), str):
        yield located
    elif step.tool == "apply_patch":
        yield from step.options["paths"].values()
    elif step.tool == "shell":
        # Any word may be a path. One that is not names a folder with no guide.
        folder, previous = step.cwd, ""
        for word in map("".join, _WORD.findall(step.source[:_MOST_CHARACTERS])):
            if previous and not word.startswith("-"):
                yield _joined(folder, word)
            folder, previous = _joined(folder, word) if previous == "cd" else folder, word


def _joined(folder: str, path: str) -> str:
    return os.path.normpath(path if path.startswith("/") else f"{folder}/{path}")


def _has_guide(folder: str) -> bool:
    return any(os.path.lexists(f"{folder}/{name}") for name in NAMES)


def _read(home: Home, type: str, cwd: str, folders: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The folders' names, their guides, and the problems with those."""
    project = Project.around(cwd)
    wanted = [
        folder
        for folder in dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders)
        if folder.is_relative_to(project.top) and not _FOREIGN & {*folder.relative_to(project.top).parts}
    ]
    if not wanted or not rc.step_mentions(home.rc / type / "create", briefing.COMMAND):
        return [], [], []
    guides, problems = {}, []
    for folder in wanted:
        # What the guides above it have imported is not given again.
        reading = Reading(project, home.private)
        above = [level for level in reversed(folder.parents) if level.is_relative_to(project.top)]
        for level in dict.fromkeys([*project.levels, *above]):
            reading.of_folder(level)
        reading.problems.clear()
        if folder not in project.levels and (text := reading.of_folder(folder)):
            guides[storable(project.name(folder))] = text
            problems += reading.problems
    return [*guides], [*guides.values()], problems
