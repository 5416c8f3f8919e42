"""The project that a folder is part of: its repository, or else the folder alone. It is found without running git."""

import os
from pathlib import Path
from typing import Self

from msgspec import Struct

from kaijutsu.host.workspace import is_fit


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
            if _is_top(above, real):
                return cls(above, real)
        return cls(real, real)

    @property
    def levels(self) -> list[Path]:
        """From the top down to the folder."""
        return [level for level in (*reversed(self.folder.parents), self.folder) if level.is_relative_to(self.top)]

    def holds(self, path: Path) -> bool:
        """A link in a cloned project could lead to any of the user's files, and git's settings can hold a token."""
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self.top) and ".git" not in real.relative_to(self.top).parts

    def name(self, path: Path) -> str:
        """As a tool takes it. It is the same in every copy of the project, so their prompts are too."""
        return os.path.relpath(path, self.folder) if path.is_relative_to(self.top) else str(path)


def _is_top(above: Path, folder: Path) -> bool:
    """Like git, it passes over a repository that someone else made above the folder, as anyone could in /tmp."""
    try:
        return (above / ".git").stat().st_uid in (os.geteuid(), folder.stat().st_uid)
    except OSError:
        return False
