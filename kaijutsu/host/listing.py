"""Walks a folder as git would see it: without what .gitignore names, and without following links."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from kaijutsu.host.workspace import within
from kaijutsu.types.text import decode

_MOST_CHOICES = 100
Ignores = list[tuple[Path, GitIgnoreSpec]]


def walk(top: Path, root: Path, pattern: str | None, private: Sequence[str]) -> Iterator[Path]:
    """The files under `top` in name order. The ignore files between `root` and it count too."""
    is_wanted = matcher(pattern.removeprefix(f"{top}/").removeprefix("./")) if pattern else lambda _: True
    above = [folder for folder in reversed(top.parents) if folder.is_relative_to(root)]
    waiting = [(top, [rule for folder in above for rule in _ignores(folder)])]
    while waiting:
        path, ignores = waiting.pop()
        # A folder that is closed to this user, as a container's volume often is, costs only itself.
        with suppress(OSError):
            if path.is_file():
                if is_wanted(str(path.relative_to(top)) if path != top else path.name):
                    yield path
                continue
            ignores = ignores + _ignores(path)
            entries = sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True)
            waiting += [
                (Path(entry.path), ignores)
                for entry in entries
                if entry.name != ".git"
                and not entry.is_symlink()
                and not any(within(entry.path, hidden) for hidden in private)
                and not is_ignored(entry.path, entry.is_dir(), ignores)
            ]


def matcher(pattern: str) -> Callable[[str], bool]:
    """As in .gitignore, a pattern with no slash matches at any depth. A leading "!" turns it round."""
    if pattern.startswith(("/", "../")):
        raise ValueError("it must be relative to the folder searched, which path sets")
    choices = [pattern.removeprefix("!")]
    specs: list[tuple[GitIgnoreSpec, int | None]] = []
    while choices:
        if len(choices) + len(specs) > _MOST_CHOICES:
            raise ValueError("its braces give too many choices")
        if braces := re.fullmatch(r"(.*?)\{([^{}]*,[^{}]*)\}(.*)", choice := choices.pop()):
            choices += [braces[1] + inner + braces[3] for inner in braces[2].split(",")]
        else:
            # Unlike there, src/* stops at src's own files.
            depth = choice.count("/") if "/" in choice.rstrip("/") and "**" not in choice else None
            specs.append((GitIgnoreSpec.from_lines([choice]), depth))

    def matches(name: str) -> bool:
        return any(spec.match_file(name) and depth in (None, name.count("/")) for spec, depth in specs)

    return lambda name: matches(name) != pattern.startswith("!")


def _ignores(folder: Path) -> Ignores:
    file = folder / ".gitignore"
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as opened:
                return ignores_in(folder, opened.read(1024 * 1024))
    return []


def ignores_in(folder: Path, raw: bytes) -> Ignores:
    """The rules in the bytes of a folder's .gitignore."""
    lines = []
    for line in decode(raw, "replace").splitlines():
        # git passes over a line that is no pattern.
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            lines.append(line)
    return [(folder, GitIgnoreSpec.from_lines(lines))]


def is_ignored(path: str, is_folder: bool, ignores: Ignores) -> bool:
    """The nearest ignore file that says anything decides."""
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(os.path.relpath(path, folder) + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
