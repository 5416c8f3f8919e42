"""A project's files, and who has lately been at them."""

from datetime import datetime

from msgspec import Struct


class Tree(Struct, frozen=True):
    top: str
    # The names of each folder's files, by its path from the top. The top's own is "".
    folders: dict[str, list[str]]


class Touch(Struct, frozen=True):
    context_id: str
    label: str
    # The attempts of one try are meant to change the same files.
    try_id: str | None
    path: str
    # In seconds.
    since_read: float | None
    since_write: float | None
    # How many paths this context has touched, which may be more than are given.
    touched: int


class LatestChange(Struct, frozen=True):
    context_id: str
    label: str
    # None for an undo, a rewind or an apply between turns.
    turn_id: int | None
    changed_at: datetime | None
