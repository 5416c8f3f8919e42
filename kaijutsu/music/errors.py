from typing import NamedTuple

from kaijutsu.types.errors import KjError


class Place(NamedTuple):
    """Both count from 1, in the text as it was given."""

    line: int
    column: int

    def say(self, message: str) -> str:
        return f"line {self.line}, column {self.column}: {message}"


class TooMuch(KjError):
    """A limit, which no tune is forgiven."""


class AbcError(KjError):
    def __init__(self, place: Place, problem: str, hint: str | None) -> None:
        super().__init__(place.say(problem), hint)
        self.line, self.column = place
        self.problem = problem

    def __reduce__(self) -> tuple[type["AbcError"], tuple[Place, str, str | None]]:
        """So that it can cross from a child process."""
        return AbcError, (Place(self.line, self.column), self.problem, self.hint)
