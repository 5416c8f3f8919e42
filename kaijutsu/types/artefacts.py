"""What a context made, and what was promoted. docs/artefacts.md explains both."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Kind = Literal["report", "chart", "table", "model", "video", "audio", "code", "other"]


class Made(Struct, frozen=True, kw_only=True):
    """A file that a context made."""

    # From the context's folder, or from the root if it lies elsewhere.
    path: str
    kind: Kind
    # Whether it is still as it was made.
    state: Literal["present", "changed", "deleted"]
    # As it was made, if that is known.
    size: int | None
    # The context itself, a child, or one that it was forked from.
    made_by: str
    made_at: datetime
    # Someone else was at work in the folder at the time.
    is_unsure: bool = False
    # The context that changed or deleted it, if one did.
    changed_by: str | None = None
    # Of the copy that its checkpoint saved. One that is ignored or too large has none.
    hash: str | None = None
    ask_id: str | None = None
    is_executable: bool
    full_path: str


class LastChange(Struct, frozen=True):
    """A row of kj.made_files."""

    path: str
    folder: str
    mode: int | None
    hash: str | None
    size: int | None
    is_own: bool
    is_unsure: bool
    made_by: str
    ask_id: str | None
    made_at: datetime
    changed_by: str | None


class WritingTime(Struct, frozen=True):
    """A row of kj.writing_times."""

    ask_id: str
    made_by: str
    is_own: bool
    is_job: bool
    began_at: datetime
    ended_at: datetime | None


class Command(Struct, frozen=True):
    command: str
    cwd: str
    began_at: datetime
    ended_at: datetime | None


class Measuring(Struct, frozen=True):
    """A row of kj.measurings_after."""

    run: int
    command: str
    cwd: str


class InputVersion(Struct, frozen=True):
    """A row of kj.input_versions."""

    path: str
    was_file: bool
    is_output: bool
    hash: str | None
    size: int | None


class Input(Struct, frozen=True):
    path: str
    # None if it has changed since the command, and what it held then is not known.
    hash: str | None
    size: int | None
    # Whether the content store has its bytes too.
    is_kept: bool


class File(Struct, frozen=True, kw_only=True):
    kind: str
    path: str
    hash: str
    size: int
    is_executable: bool
    # It had been changed since the context made it.
    is_altered: bool
    is_unsure: bool
    made_at: datetime


class Artefact(File, frozen=True, kw_only=True):
    """One version of a promoted file."""

    name: str
    version: int
    context: str
    context_id: str
    model: str | None
    prompt: str | None
    command: str | None
    inputs: list[Input]
    metrics: dict[str, float]
    metrics_command: str | None
    promoted_by: str
    promoted_at: datetime
    # The stored objects that hold its bytes, in order.
    parts: list[str]

    @property
    def ref(self) -> str:
        return f"{self.name}@{self.version}"


class Preview(Struct, frozen=True):
    """The start of a text, or of a table, whose first row names its columns."""

    is_cut: bool
    text: str | None = None
    rows: list[list[str]] | None = None
