"""Which files a command could have read. Nothing traces it, so this follows the names in it and in its code."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from kaijutsu.host import documents
from kaijutsu.host.workspace import within
from kaijutsu.types.text import decode
from kaijutsu.workflows.artefacts import files
from kaijutsu.workflows.artefacts.kinds import is_left_out, kind_of

MOST = 200
_MOST_FOLDERS = 30
_LONGEST_SCRIPT = 1024 * 1024
_QUOTED = re.compile(r"""(?="([^"\n]{1,300})"|'([^'\n]{1,300})')""")
_WORD = re.compile(r"[\w./@+-]{1,300}")
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +import +\(?([\w, ]*)|import +([\w., ]+))", re.MULTILINE)


class Reach(NamedTuple):
    """Where inputs may lie."""

    folder: str
    workspace: Sequence[str]
    private: Collection[str]

    def place(self, base: str, name: str) -> str | None:
        """Where a name leads, through any links. None if that is out of reach."""
        if "\0" in name:
            return None
        path = os.path.realpath(Path(base, name))
        top = next((top for top in (self.folder, *self.workspace) if within(path, top)), None)
        if top is None or any(within(path, hidden) for hidden in self.private):
            return None
        return None if any(map(is_left_out, Path(path).relative_to(top).parts)) else path


class Named(NamedTuple):
    # Each path that it could mean, and whether a file is there now.
    paths: dict[str, bool]
    # Tables and models that it names and that are out of reach, as it names them.
    beyond: list[str]


def is_file(path: str) -> bool:
    # Unlike Path.is_file, this is false for a name that is too long.
    return os.path.isfile(path)  # noqa: PTH113


def named_by(command: str, cwd: str, reach: Reach) -> Named:
    words = _WORD.findall(command)
    # Any folder that it names may be one that it went into, or put on its import path.
    starts = _folders([cwd, f"{reach.folder}/src"], words, reach)
    found, beyond, room = dict[str, bool](), dict[str, None](), MOST
    waiting = [(starts, [*words, *map(_module_file, words), *_names_in(command)])]

    def look(bases: Sequence[str], names: Sequence[str]) -> None:
        nonlocal room
        for base, name in ((base, name) for name in dict.fromkeys(names) for base in bases):
            path = reach.place(base, name)
            if path is None and kind_of(name) in ("table", "model") and is_file(str(Path(base, name))):
                beyond[name] = None
            if room and path and path not in found:
                found[path] = is_file(path)
                room -= found[path]
                if found[path] and (code := _code_in(path)):
                    waiting.append(([*starts, str(Path(path).parent)], list(_names_in(code))))

    for bases, names in waiting:
        look(bases, names)
    # As in ROOT / "data" / "rows.csv", whose parts may be in different files.
    parts = list(dict.fromkeys(name for _, names in waiting for name in names))
    look(_folders([cwd, reach.folder], parts, reach), [part for part in parts if kind_of(part) in ("table", "model")])
    return Named(found, list(beyond))


def _folders(starts: Sequence[str], names: Sequence[str], reach: Reach) -> list[str]:
    """`starts`, and the folders that a chain of `names` leads to from them."""
    found = list(dict.fromkeys(starts))
    for base in found:
        for name in names:
            path = len(found) < _MOST_FOLDERS and os.path.isdir(Path(base, name)) and reach.place(base, name)  # noqa: PTH112
            if path and path not in found:
                found.append(path)
    return found


def _code_in(path: str) -> str | None:
    is_notebook = path.lower().endswith(".ipynb")
    if not is_notebook and kind_of(path) != "code":
        return None
    with files.open_regular(path) as file:
        if is_notebook:
            return documents.code_of(file.read(documents.LARGEST_NOTEBOOK))
        return decode(file.read(_LONGEST_SCRIPT), "replace")


def _names_in(code: str) -> Iterator[str]:
    """Whatever is in quotes, and the files that Python's imports could mean."""
    for double, single in _QUOTED.findall(code):
        # Of f"{DATA}/rows.csv", only the end is known.
        yield (double or single).rpartition("}/")[2]
    for package, members, modules in _IMPORT.findall(code):
        for module in (package, *(f"{package}.{member}" for member in _WORD.findall(members)), *_WORD.findall(modules)):
            yield _module_file(module)
            yield _module_file(f"{module}.__init__")


def _module_file(module: str) -> str:
    return module.strip(".").replace(".", "/") + ".py"
