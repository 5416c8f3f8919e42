"""Walks a folder as git would see it: without what .gitignore names, and without following links."""

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from kaijutsu.host.workspace import within
from kaijutsu.types.text import decode

LARGEST_GITIGNORE = 1024 * 1024
_MOST_CHOICES = 100
# In pathspec's translation of a glob: a star, and the fixed text up to the next star in the same name.
_STAR_TO_STAR = re.compile(r"\[\^/\]\*((?:\\[^/]|\[\^/\](?!\*)|\[(?!\^/\])[^]\\/]+\]|[^][\\/()])+)(?=\[\^/\]\*)")
Ignores = list[tuple[Path, GitIgnoreSpec]]


class Guide(NamedTuple):
    """Both are given paths relative to the top of the walk."""

    # Whether a file or folder is worth looking at.
    admits: Callable[[str], bool] = lambda _: True
    note_link: Callable[[str], None] = lambda _: None


UNGUIDED = Guide()


def walk(top: Path, root: Path, pattern: str | None, private: Sequence[str], guide: Guide = UNGUIDED) -> Iterator[Path]:
    """The files under `top` in name order. The ignore files between `root` and it count too."""
    is_wanted = matcher(pattern.removeprefix(f"{top}/").removeprefix("./")) if pattern else lambda _: True
    above = [folder for folder in reversed(top.parents) if folder.is_relative_to(root)]
    waiting = [(top, "", [rule for folder in above for rule in _ignores(folder)])]
    while waiting:
        path, name, ignores = waiting.pop()
        # A folder that is closed to this user, as a container's volume often is, costs only itself.
        with suppress(OSError):
            mode = (path.lstat() if name else path.stat()).st_mode
            if name and is_ignored(str(path), stat.S_ISDIR(mode), ignores):
                continue
            if stat.S_ISLNK(mode):
                guide.note_link(name)
            elif stat.S_ISREG(mode) and is_wanted(name or path.name):
                yield path
            elif stat.S_ISDIR(mode):
                ignores, prefix = ignores + _ignores(path), name and f"{name}/"
                waiting += [
                    (path / entry, prefix + entry, ignores)
                    for entry in sorted(os.listdir(path), reverse=True)  # noqa: PTH208
                    if entry != ".git"
                    and guide.admits(prefix + entry)
                    and not any(within(str(path / entry), hidden) for hidden in private)
                ]


def matcher(pattern: str) -> Callable[[str], bool]:
    """As in .gitignore, a pattern with no slash matches at any depth. A leading "!" turns it round."""
    if pattern.startswith(("/", "../")):
        raise ValueError("it must be relative to the folder searched, which path sets")
    choices = [pattern.removeprefix("!")]
    specs: list[tuple[re.Pattern[str], int | None]] = []
    while choices:
        if len(choices) + len(specs) > _MOST_CHOICES:
            raise ValueError("its braces give too many choices")
        if braces := re.fullmatch(r"(.*?)\{([^{}]*,[^{}]*)\}(.*)", choice := choices.pop()):
            choices += [braces[1] + inner + braces[3] for inner in braces[2].split(",")]
        else:
            # Unlike there, src/* stops at src's own files.
            depth = choice.count("/") if "/" in choice.rstrip("/") and "**" not in choice else None
            specs += [(expression, depth) for expression in _expressions(choice)]

    def matches(name: str) -> bool:
        return any(spec.search(name) and depth in (None, name.count("/")) for spec, depth in specs)

    return lambda name: matches(name) != pattern.startswith("!")


def _expressions(glob: str) -> list[re.Pattern[str]]:
    """A star that another follows keeps its shortest match. Trying others is exponential, and never helps."""
    try:
        rules = GitIgnoreSpec.from_lines([glob]).patterns
    except re.error as error:
        raise ValueError(error.msg) from error
    return [
        re.compile(_STAR_TO_STAR.sub(r"(?>[^/]*?\1)", rule.regex.pattern))
        for rule in rules
        if rule.include and rule.regex
    ]


def _ignores(folder: Path) -> Ignores:
    return _ignores_from(folder, rule_lines(folder))


def rule_lines(folder: Path, name: str = ".gitignore") -> list[str]:
    """Those of a folder's .gitignore, or of another file in its syntax."""
    file = folder / name
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as opened:
                return decode(opened.read(LARGEST_GITIGNORE), "replace").splitlines()
    return []


def ignores_in(folder: Path, raw: bytes) -> Ignores:
    """The rules in the bytes of a folder's .gitignore."""
    return _ignores_from(folder, decode(raw, "replace").splitlines())


def _ignores_from(folder: Path, lines: list[str]) -> Ignores:
    rules: list[GitIgnoreSpecPattern] = []
    for line in lines:
        # git passes over a line that is no pattern.
        with suppress(ValueError, re.error):
            rules += GitIgnoreSpec.from_lines([line]).patterns
    return [(folder, GitIgnoreSpec(rules))] if rules else []


def is_ignored(path: str, is_folder: bool, ignores: Ignores) -> bool:
    """The nearest ignore file that says anything decides."""
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(os.path.relpath(path, folder) + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
