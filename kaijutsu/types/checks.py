"""A command that the kernel runs to decide whether a model's work is done."""

from msgspec import Struct

from kaijutsu.types.checkpoints import State
from kaijutsu.types.work import ProcessGroup


class Originals(Struct, frozen=True):
    """The files that --protect names, as they were. Their bytes are in the store."""

    globs: list[str]
    # These go by name.
    files: dict[str, State]
    # What git ignored then, which is left alone. What it ignores now is a model's to change.
    ignored: list[str]


class Command(Struct, frozen=True):
    command: str
    seconds: int
    cwd: str
    environment: dict[str, str]
    sandbox: bool
    key_files: list[str]
    # Its workspace's, each with whether it is writable.
    folders: dict[str, bool]
    # Left running by the worker that had it before.
    stray: ProcessGroup | None
    originals: Originals | None
