"""The look-ups that the gate is handed, so that it touches nothing itself."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from kaijutsu.types.plans import Consequence, Waiver


class Files(Protocol):
    """Paths are absolute, and are followed through symlinks."""

    @property
    def root(self) -> str: ...

    def is_inside(self, path: str) -> bool: ...

    def is_in_root(self, path: str) -> bool:
        """Whether it is in the context's own folder, and not merely in another of its workspace."""

    def real(self, path: str) -> str: ...

    def is_folder(self, path: str) -> bool: ...

    def enter(self, path: str) -> str | None:
        """Where `cd` would go, or None if that depends on how the shell treats symlinks."""

    def matches(self, folder: str, pattern: str) -> list[str] | None:
        """What a glob names from a folder, or None if that is too much or outside the workspace."""

    def is_plain(self, path: str) -> bool:
        """Whether nothing under a path links outside the workspace or has a name that could be misread."""

    def is_in_doubtful_repository(self, path: str) -> bool: ...

    def holds_own_files(self, folder: str) -> bool:
        """Whether a folder is in the workspace and is not empty."""

    def shadows(self, program: str) -> bool:
        """Whether PATH would find a program of this name in the workspace."""


class KjVerb(Struct, frozen=True):
    name: str
    effect: Consequence
    is_teamwork: bool = False
    target: str | None = None
    # The label of the context that it would make.
    creates: str | None = None
    # It is teamwork only if its target has a copy of the folder.
    needs_copy: bool = False
    # It runs in the command's own process, and not in the kernel.
    is_program: bool = False

    @property
    def waiver(self) -> Waiver | None:
        if self.effect == "read":
            return "read"
        return ("child_folder" if self.needs_copy else "teamwork") if self.is_teamwork else None


VerbLookUp = Callable[[Sequence[str]], KjVerb | None]


class World(Struct, frozen=True):
    files: Files
    environment: Mapping[str, str]
    kj_verb: VerbLookUp
    # Called before each step, with how many more characters it has to read. It may raise, to give the planning up.
    spend: Callable[[float], None] = lambda _: None
