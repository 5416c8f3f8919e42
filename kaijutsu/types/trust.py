"""Which folders sandbox their new contexts."""

from datetime import datetime
from typing import Literal

from msgspec import Struct


class Answer(Struct, frozen=True):
    folder: str
    answer: Literal["trusted", "declined"]
    answered_by: str
    answered_at: datetime


class Standing(Struct, frozen=True):
    folder: str
    # Whether a new context there is sandboxed unless told otherwise.
    trusted: bool
    # Its own answer, or that of the nearest folder above it.
    decided_by: Answer | None
    # What to ask the caller before making a context there. None if there is an answer, or they could not say yes.
    question: str | None
