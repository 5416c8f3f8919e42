"""Tells the files in a sandbox's own /tmp and home from the machine's files of the same names."""

import os
import sys
from pathlib import Path

from kaijutsu.host.workspace import within

_TEMPORARY = ("/tmp", "/var/tmp")


def has(sandbox: Path, home: str, path: str) -> bool:
    """`sandbox` is its folder, and `path` is as a command names it."""
    return any(map(os.path.lexists, _kept_at(sandbox, home, path)))


def is_meant(sandbox: Path, home: str, path: str) -> bool:
    """Whether a model that names this path, outside its workspace, most likely means the one that its commands see."""
    if sys.platform == "darwin":
        return False
    top = next((folder for folder in _TEMPORARY if within(path, folder)), None)
    if top is None or within(path, home):
        # Both homes have a .gitconfig, for example, and a person may ask about theirs.
        return not os.path.lexists(path) and has(sandbox, home, path)
    first = Path(top, *Path(path).relative_to(top).parts[:1])
    return not os.path.lexists(first) or any(map(os.path.isfile, _kept_at(sandbox, home, path)))


def _kept_at(sandbox: Path, home: str, path: str) -> list[Path]:
    for shown, name in ((home, "home"), *((folder, "tmp") for folder in _TEMPORARY)):
        if shown != "/" and within(path, shown):
            return [scratch / name / os.path.relpath(path, shown) for scratch in sandbox.glob("scratch-*")]
    return []
