"""A loop, its tasks and its passes."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from kaijutsu.types.checks import Originals
from kaijutsu.types.work import ProcessGroup


class Loop(Struct, frozen=True):
    id: str
    label: str
    state: Literal["running", "done", "gave_up", "out_of_budget", "stopped"]
    reason: str | None
    plan: str | None
    cwd: str
    check_command: str
    tasks: int
    tasks_done: int
    passes: int
    commits: bool
    goes_on_from: str | None
    created_at: datetime
    ended_at: datetime | None
    sandbox: bool = False
    # The globs of --protect.
    protects: list[str] = []


class LoopTask(Struct, frozen=True):
    number: int
    title: str
    status: str


class Pass(Struct, frozen=True):
    number: int
    task: int
    context: str
    context_id: str
    state: Literal["working", "asking", "checking", "passed", "failed", "unchecked"]
    ask_id: str | None
    exit_code: int | None
    # Only its end.
    output: str | None
    commit: str | None


class Progress(Struct, frozen=True):
    loop: Loop
    tasks: list[LoopTask]
    passes: list[Pass]


class Check(Struct, frozen=True):
    """What a worker is to run after a pass's turn."""

    turn: int
    command: str
    seconds: int
    cwd: str
    environment: dict[str, str]
    sandbox: bool
    key_files: list[str]
    commits: bool
    task: int
    title: str
    context_id: str
    performer: str
    # Left running by the worker that had it before.
    stray: ProcessGroup | None
    # Its workspace's, each with whether it is writable.
    folders: dict[str, bool] = {}
    originals: Originals | None = None
