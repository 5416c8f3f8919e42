"""A verb's call and its answer, the same whether it runs here or in another process."""

from typing import Self

from msgspec import Struct

from kaijutsu.types.errors import Code, Exit, KjError, Refusal, Unreachable, UsageError


class Table(Struct, frozen=True, tag=True):
    columns: list[str]
    rows: list[list[str]]
    if_empty: str


class Verbatim(Struct, frozen=True, tag=True, omit_defaults=True):
    """Written to a file or a pipe exactly as it is. Only a terminal gets it escaped."""

    text: str
    # A terminal gets it in colour.
    is_diff: bool = False


# Plain text, which whoever prints it escapes.
Display = str | Table | Verbatim


class Call(Struct, frozen=True):
    argv: list[str]
    cwd: str
    input: str = ""


class Failure(Struct, frozen=True):
    exit: Exit
    message: str
    hint: str | None
    # The SQLSTATE, if it came from the database.
    code: str | None = None

    @classmethod
    def of(cls, error: KjError) -> Self:
        code = Code.UNREACHABLE if isinstance(error, Unreachable) else None
        return cls(error.exit, error.message, error.hint, error.code if isinstance(error, Refusal) else code)

    def error(self) -> KjError:
        """The exception that it was made of, to raise again in another process."""
        if self.code == Code.UNREACHABLE:
            return Unreachable(self.message, self.hint)
        if self.code:
            return Refusal(self.code, self.message, self.hint)
        return (UsageError if self.exit is Exit.USAGE else KjError)(self.message, self.hint)


class Answer(Struct, frozen=True):
    display: Display = ""
    failure: Failure | None = None
    notices: list[str] = []
    # The hash of a stored object whose bytes are the output.
    media: str | None = None
