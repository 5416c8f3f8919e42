from datetime import datetime

from msgspec import Struct


class FailingChore(Struct, frozen=True):
    chore: str
    host: str
    pid: int
    error: str
    hint: str | None
    failures: int
    since: datetime
