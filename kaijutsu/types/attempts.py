"""One job tried several ways."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from kaijutsu.types.checks import Command


class Attempt(Struct, frozen=True, kw_only=True):
    id: str
    label: str
    try_label: str
    try_id: str
    number: int
    rank: int
    model: str
    state: Literal["starting", "working", "asking", "checking", "passed", "failed", "unchecked"]
    passed: bool
    exit_code: int | None
    # The end of the check's, or why there was no check.
    output: str | None
    files: int | None
    added: int | None
    removed: int | None
    # Of its turn, once that has ended.
    seconds: float | None
    calls: int
    tokens: int
    cost: float | None
    wins: int | None
    is_over_budget: bool
    fate: Literal["kept", "dropped"] | None
    ask_id: str | None
    caveats: list[str]
    folder: str
    start_digest: str | None
    turn_id: int
    try_state: Literal["running", "judging", "done"]
    judge_problem: str | None
    cwd: str
    prompt: str
    check_command: str
    protect: list[str]
    before_block: int | None
    created_at: datetime
    ended_at: datetime | None
    # What the try ranks by, if anything, and this attempt's value of it.
    metric: str | None = None
    higher_is_better: bool = False
    score: float | None = None
    # The last value of each metric that its check printed.
    metrics: dict[str, float] = {}
    # Those that it was the first of.
    comparisons: list["Comparison"] = []


class Try(Struct, frozen=True):
    id: str
    label: str
    state: Literal["running", "judging", "done"]


class Comparison(Struct, frozen=True):
    a: str
    b: str
    winner: str | None
    reason: str | None


class Work(Struct, frozen=True):
    """What an attempt changed, and what its check measured."""

    files: int
    added: int
    removed: int
    excerpt: str
    caveats: list[str]
    metrics: dict[str, float] = {}


class Step(Struct, frozen=True):
    """What a worker is to do for an attempt."""

    step: Literal["fill", "check"]
    context_id: str
    # Of its folder, and the folder that that is a copy of.
    name: str
    home: str
    source_id: str
    before: int | None
    protect: list[str]
    # The kind of its backend.
    provider: str | None
    command: Command


class Duty(Struct, frozen=True):
    steps: list[Step] = []
    # Whether any attempt is waiting for another's reply to begin.
    is_starting: bool = False
