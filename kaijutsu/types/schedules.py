"""Schedules, their runs, and what a worker does for them."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from kaijutsu.types.checks import Originals
from kaijutsu.types.records import Turn

Kind = Literal["prompt", "loop", "try"]
RunState = Literal["starting", "running", "waiting", "completed", "failed", "stopped", "skipped"]


class Calendar(Struct, frozen=True):
    """What a cron expression names. `kernel.is_cron_day` says how the days are written."""

    minutes: list[int]
    hours: list[int]
    days: list[int]
    months: list[int]
    weekdays: list[str]
    # Whether a day must be among both the days and the weekdays.
    needs_both: bool


class Schedule(Struct, frozen=True):
    name: str
    state: Literal["active", "paused", "done"]
    reason: str | None
    cron: str | None
    every_seconds: float | None
    starts_at: datetime | None
    zone: str
    next_times: list[datetime]
    has_trigger: bool
    kind: Kind
    prompt: str | None
    plan: str | None
    check_command: str | None
    attempts: int | None
    cwd: str
    model: str | None
    sandbox: bool
    own_files: bool
    money: Decimal | None
    tokens: int | None
    daily_money: Decimal | None
    daily_tokens: int | None
    failures: int
    max_failures: int
    owner: str
    context: str
    last_state: RunState | None
    last_run_at: datetime | None
    created_at: datetime


class Run(Struct, frozen=True):
    id: int
    schedule: str
    cause: Literal["time", "hand", "trigger"]
    due_at: datetime
    state: RunState
    reason: str | None
    context: str | None
    context_id: str | None
    job: str | None
    ask_id: str | None
    is_quiet: bool
    note: str | None
    changed: str | None
    folder: str | None
    tokens: int | None
    cost: Decimal | None
    created_at: datetime
    ended_at: datetime | None


class Step(Struct, frozen=True):
    """A run that a worker is to prepare or tidy."""

    run: int
    state: Literal["starting", "tidying"]
    context_id: str
    # Of its own folder, if it is to have one.
    label: str
    kind: Kind
    cwd: str
    sandbox: bool
    own_files: bool
    plan: str | None
    protect: list[str]
    environment: dict[str, str]
    folder: str | None
    job_id: str | None
    # Whether its closing note has something to say.
    has_news: bool


class Duty(Struct, frozen=True):
    steps: list[Step] = []
    # The cron of each schedule that was added in SQL, by its name.
    unread: dict[str, str] = {}
    # For how long there is nothing to do, unless the doorbell rings.
    idle_seconds: float = 0


class Prepared(Struct, frozen=True):
    folder: str | None = None
    caveats: str = ""
    plan: str | None = None
    tasks: list[object] = []
    originals: Originals | None = None
    import_paths: list[str] = []


class Skipped(Struct, frozen=True):
    schedule: str
    reason: str
    times: int


class Worked(Struct, frozen=True):
    context: str
    turns: int
    state: str
    changed: str | None
    tokens: int
    cost: Decimal | None


class Summary(Struct, frozen=True):
    """What has happened since a time."""

    since: datetime
    runs: list[Run]
    skipped: list[Skipped]
    # In contexts that no schedule started.
    work: list[Worked]
    tokens: int
    cost: Decimal
    unpriced_calls: int
    waiting: list[Turn]
    paused: list[Schedule]
