"""The project that a folder is part of: its repository, or else the folder alone. It is found without running git."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from msgspec import Struct

from kaijutsu.host.workspace import is_fit

_MARKUP = (".md", ".mdx", ".mdc", ".markdown", ".rst")
PROSE = (*_MARKUP, ".txt")
# The system follows no more on the way to one file.
_MOST_LINKS = 40


class Project(Struct, frozen=True):
    """Both paths are real."""

    top: Path
    folder: Path

    @classmethod
    def around(cls, folder: str | Path) -> Self:
        real = Path(os.path.realpath(folder))
        for above in (real, *real.parents):
            # A repository of dotfiles does not make the whole home one project.
            if not is_fit(str(above), os.environ):
                break
            # A fork's copy is a project of its own, even if it is no worktree.
            if _is_top(above, real) or above.parent.parts[-2:] == (".kj", "worktrees"):
                return cls(above, real)
        return cls(real, real)

    @property
    def levels(self) -> list[Path]:
        """From the top down to the folder."""
        return [level for level in (*reversed(self.folder.parents), self.folder) if level.is_relative_to(self.top)]

    @property
    def reading(self) -> list[str]:
        """The family of whatever only reads in it, which kernel.opens_repository knows by its closing slash."""
        return ["read", f"{self.top}/"]

    def holds(self, path: Path) -> bool:
        return self.objection(path, path) is None

    def objection(self, path: Path, named_in: Path) -> str | None:
        """Why a file may not be read into a prompt, if so. `named_in` is the link or the guide that leads to it."""
        real = Path(os.path.realpath(path))
        # A link in a cloned project could lead to any of the user's files, and git's settings can hold a token.
        if not real.is_relative_to(self.top) or ".git" in real.relative_to(self.top).parts:
            return "it is outside the project"
        # A model writes in its folder unasked, and must not reach the rest of the repository that way.
        if real.is_relative_to(self.folder) or real.suffix.lower() in _MARKUP:
            return None
        if any(step.is_relative_to(self.folder) for step in (named_in, *_links_to(path))):
            return "it is outside the context's folder, and is not a Markdown file"
        return None

    def name(self, path: Path) -> str:
        """As a tool takes it. It is the same in every copy of the project, so their prompts are too."""
        return os.path.relpath(path, self.folder) if path.is_relative_to(self.top) else str(path)


def _links_to(path: Path) -> Iterator[Path]:
    """Where each link lies that is followed on the way to a file."""
    for _ in range(_MOST_LINKS):
        if not (link := next(filter(os.path.islink, (*reversed(path.parents), path)), None)):
            return
        yield link.parent.resolve() / link.name
        path = link.parent / link.readlink() / path.relative_to(link)


def _is_top(above: Path, folder: Path) -> bool:
    """Like git, it passes over a repository that someone else made above the folder, as anyone could in /tmp."""
    try:
        return (above / ".git").stat().st_uid in (os.geteuid(), folder.stat().st_uid)
    except OSError:
        return False
