from datetime import datetime

from msgspec import Struct


class Review(Struct, frozen=True):
    context_id: str
    context: str
    title: str
    base: str | None
    head: str | None
    diff_hash: str
    turns: list[int]
    created_at: datetime
