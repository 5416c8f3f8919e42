"""A verb's call and its answer, the same whether it runs here or in another process."""

from msgspec import Struct

from kaijutsu.types.errors import Exit


class Table(Struct, frozen=True, tag=True):
    columns: list[str]
    rows: list[list[str]]
    if_empty: str


class Verbatim(Struct, frozen=True, tag=True):
    """Written to a file or a pipe exactly as it is. Only a terminal gets it escaped."""

    text: str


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


class Answer(Struct, frozen=True):
    display: Display = ""
    failure: Failure | None = None
    notices: list[str] = []
