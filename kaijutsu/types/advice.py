"""What would have saved the most asks."""

from datetime import datetime

from msgspec import Struct


class Pattern(Struct, frozen=True):
    words: list[str]
    cautions: list[str]
    # As it is written in the policy's allow list.
    line: str = ""


class SuggestedRule(Struct, frozen=True):
    # Beyond what the rules before it save.
    saves: int
    # More than one if they save those asks only together.
    patterns: list[Pattern]


class UntrustedFolder(Struct, frozen=True):
    folder: str
    # At most, since a confined command still asks for each host.
    saves: int


class Advice(Struct, frozen=True):
    # How many were read, and when the oldest of them was given.
    approvals: int
    since: datetime | None
    rules: list[SuggestedRule]
    folders: list[UntrustedFolder]
    policy_file: str = ""
