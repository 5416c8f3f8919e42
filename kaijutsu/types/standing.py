"""What a screen must say that the feed does not."""

from typing import Literal

from msgspec import Struct


class Unapplied(Struct, frozen=True):
    block_id: int
    change: Literal["edited", "excluded", "included"]


class Unattended(Struct, frozen=True):
    """A context whose last turn failed, or finished unseen by the caller."""

    context_id: str
    context: str
    state: Literal["failed", "completed"]
    error: str | None
    # How many there are in all.
    total: int
