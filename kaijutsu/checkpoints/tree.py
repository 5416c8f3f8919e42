"""The names of the files that checkpoints cover in a project, for drawing it."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from kaijutsu.checkpoints import survey
from kaijutsu.types.landscape import Tree
from kaijutsu.types.text import storable


def project_of(folder: str) -> str:
    """The folder that a fork's own was copied from. Any other is its own project."""
    return re.sub(r"(/\.kj/worktrees/[^/]+)+", "", folder)


def read(top: Path, private: Collection[str]) -> Tree:
    coverage, folders = survey.Coverage(top), defaultdict[str, list[str]](list)

    def is_shown(name: str, is_folder: bool) -> bool:
        return f"{top}/{name}" not in private and not coverage.ignores(name, is_folder)

    for name, is_folder in survey.walk(top, lambda name: is_shown(name, True) and survey.is_listable(top / name)):
        if not is_folder and is_shown(name, False):
            folder, _, file = storable(name).rpartition("/")
            folders[folder].append(file)
    return Tree(str(top), {folder: sorted(files) for folder, files in folders.items()})
