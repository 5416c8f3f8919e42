"""Where the disk space is, and what deleting gives back."""

from datetime import datetime

from msgspec import Struct


class Deletion(Struct, frozen=True):
    # None where nothing was deleted, as in a preview.
    id: int | None
    contexts: list[str]
    blocks: int
    text_bytes: int
    index_entries: int
    file_changes: int
    objects: int
    object_bytes: int
    kept_blocks: int
    kept_file_changes: int
    moved: list[str]
    worktrees: list[str]
    spared: list[str]


class KindSize(Struct, frozen=True):
    kind: str
    bytes: int


class ContextSize(Struct, frozen=True):
    context: str
    context_id: str
    state: str
    active_at: datetime
    bytes: int
    block_bytes: int
    object_bytes: int
    checkpoint_bytes: int
    index_bytes: int


class Size(Struct, frozen=True):
    bytes: int
    kinds: list[KindSize]
    contexts: list[ContextSize]


class Shrunk(Struct, frozen=True):
    bytes_before: int
    bytes: int
    # The tables that were in use for too long to be rewritten.
    busy: list[str]
