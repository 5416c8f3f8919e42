"""Which files git would ignore in a folder, whether or not the folder is in a repository."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import regex
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from kaijutsu.checkpoints import disk
from kaijutsu.host.git import Git
from kaijutsu.host.listing import rule_lines
from kaijutsu.types.errors import KjError

# Large, and made again by a command. A .gitignore can overrule these.
_ALWAYS = ("__pycache__/", "node_modules/", ".venv/")
_MATCH_SECONDS = 1
# pathspec's expressions also match all that lies below a name. These two, for `*` and `*/`, are not anchored at all.
_UNANCHORED = {".": ".+", "(?P<ps_d>/)": ".+/"}


class Patterns:
    """The lines of one file in .gitignore's syntax."""

    def __init__(self, lines: tuple[str, ...]) -> None:
        choices = []
        # The last line that matches decides, so it comes first.
        for line in reversed(lines):
            # git passes over a line that is no pattern.
            with suppress(ValueError, re.error):
                rule = GitIgnoreSpecPattern(line)
                if rule.regex:
                    exact = _UNANCHORED.get(text := rule.regex.pattern, text + ".+" if text.endswith("/") else text)
                    choices.append(f"(?:{exact})(?P<{'named' if rule.include else 'excepted'}>)")
        self._expression = regex.compile("|".join(choices), regex.DOTALL) if choices else None

    def verdict(self, name: str) -> bool | None:
        """Whether they name a path, which ends in a slash if it is a folder's. None if they say nothing of it."""
        try:
            found = self._expression and self._expression.fullmatch(name, timeout=_MATCH_SECONDS)
        except TimeoutError:
            raise KjError(f"a pattern in a .gitignore takes too long to try on {name}", "simplify it") from None
        return found.lastgroup == "named" if found else None


patterns = lru_cache(256)(Patterns)


def repository_of(folder: str) -> Path | None:
    return next((top for top in (Path(folder), *Path(folder).parents) if os.path.lexists(top / ".git")), None)


def tracked_though_ignored(root: str) -> set[str]:
    """The ignored paths that git tracks, and the folders that lead to them."""
    if repository_of(root) is None:
        return set()
    arguments = ["-z", "--cached", "--ignored", "--exclude-standard", *(f"--exclude={name}" for name in _ALWAYS)]
    try:
        listed = os.fsdecode(Git(root, "").run("ls-files", *arguments)[1]).split("\0")[:-1]
    except KjError:
        # Without a git that can read the repository they count as ignored, and are reported as such.
        return set()
    return {f"{root}/{part}" for name in listed for part in (name, *Path(name).parents[:-1])}


class Ignores:
    """Reads each ignore file once, so it is good for one pass over the folder."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._files: dict[str, list[tuple[str, Patterns]]] = {}
        self._folders: dict[str, bool] = {root: False}

    def ignores(self, path: str, is_folder: bool) -> bool:
        folder = disk.folder_of(path)
        if folder not in self._folders:
            self._folders[folder] = self.ignores(folder, True)
        if self._folders[folder]:
            return True
        for start, rules in self._in_force(folder):
            if (verdict := rules.verdict(path[len(start) + 1 :] + "/" * is_folder)) is not None:
                return verdict
        return False

    def _in_force(self, folder: str) -> list[tuple[str, Patterns]]:
        """Nearest first. The rules above a repository do not reach into it."""
        if folder not in self._files:
            own = [(folder, patterns(tuple(lines)))] if (lines := rule_lines(Path(folder))) else []
            if os.path.lexists(f"{folder}/.git"):
                above = [(folder, patterns((*_ALWAYS, *rule_lines(Path(folder, ".git", "info"), "exclude"))))]
            elif folder == self._root and not self._is_part_of_repository():
                above = [(folder, patterns(_ALWAYS))]
            else:
                above = self._in_force(disk.folder_of(folder))
            self._files[folder] = own + above
        return self._files[folder]

    def _is_part_of_repository(self) -> bool:
        """One that ignores the folder as a whole has no say in it, as with a home folder that is kept in git."""
        top = repository_of(self._root)
        return top is not None and top != top.parent and not Ignores(str(top)).ignores(self._root, True)
