"""Failures that a person can act on. Each says what happened and names a way out."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum, StrEnum


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    WAITING = 3
    TIMED_OUT = 4
    GAVE_UP = 5
    OUT_OF_BUDGET = 6


class Code(StrEnum):
    """The SQLSTATEs that Python acts on. docs/sql.md lists them all."""

    NO_CHARACTER = "KJ101"
    NOT_A_SERVICE = "KJ102"
    TOKEN_ENDED = "KJ112"
    NOT_RENEWABLE = "KJ119"
    NAME_TAKEN = "KJ104"
    NO_SUCH_CONTEXT = "KJ303"
    LABEL_TAKEN = "KJ305"
    NO_SUCH_VERSION = "KJ307"
    FEED_PRUNED = "KJ308"
    BAD_LOGIN = "KJA01"
    STILL_RUNNING = "KJA03"
    DRAFT_CHANGED = "KJA05"
    NO_SUCH_SERVER = "KJB01"
    NOT_ATTACHED = "KJS07"
    OFFER_TAKEN = "KJS08"
    OFFER_LAPSED = "KJS09"
    UNREACHABLE = "08006"
    LEASE_LOST = "KJ501"
    NO_LIVE_TURN = "KJ504"
    NOTHING_TO_REJOIN = "KJ521"
    ALREADY_ANSWERED = "KJ603"
    NO_SUCH_OBJECT = "KJ851"
    CANCELLED = "57014"
    LOCK_TIMEOUT = "55P03"
    NO_SUCH_TABLE = "42P01"
    NO_PRIVILEGE = "42501"
    HAS_DEPENDENTS = "2BP01"


class KjError(Exception):
    exit = Exit.FAILED

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    @property
    def in_one_line(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message

    @property
    def with_hint(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


class UsageError(KjError):
    exit = Exit.USAGE


class Unreachable(KjError):
    """The database did not answer. A write that was under way may or may not have committed."""


class Refusal(KjError):
    """The database answered with an error, and nothing changed."""

    def __init__(self, code: str, message: str, hint: str | None) -> None:
        super().__init__(message, hint)
        self.code = code


@contextmanager
def ignoring(code: Code) -> Iterator[None]:
    """Like `suppress`, for one refusal of the kernel's."""
    try:
        yield
    except Refusal as refusal:
        if refusal.code != code:
            raise
