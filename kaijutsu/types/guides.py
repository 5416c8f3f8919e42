"""What a model is told of the project that it works in."""

from msgspec import Struct


class Briefing(Struct, frozen=True):
    # By topic, in order. One that is empty is withdrawn.
    instructions: dict[str, str]
    # The system, the state of git and the top of the tree. It changes often, so it is no instruction.
    survey: str | None
    # A sentence for each file that was left out.
    problems: list[str]
    # The guides and imports that were read.
    files: list[str]
