from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import Struct

from kaijutsu.cluster.home import Home
from kaijutsu.types.messages import ToolDefinition
from kaijutsu.types.plans import Plan
from kaijutsu.types.work import ProcessGroup, RunStep

Show = Callable[[str], None]
# Redeems the approval and returns where live output goes. A tool causes nothing until this has returned.
Begin = Callable[[ProcessGroup | None], Awaitable[Show]]


class Site(Struct, frozen=True):
    """Where a call would run."""

    home: Home
    cwd: str
    environment: dict[str, str]
    is_sandboxed: bool


class Intent(Struct, frozen=True):
    """A call as the ledger keeps it. It is run from this, never from the model's arguments."""

    source: str
    options: dict[str, Any] = {}


class Result(Struct, frozen=True):
    output: str
    exit_code: int | None


class Tool(Struct, frozen=True):
    definition: ToolDefinition
    # Raises ValueError if the model's arguments are wrong.
    intent: Callable[[dict[str, Any]], Intent]
    # Raises KjError if the call cannot be planned. It may block, and runs on a thread.
    plan: Callable[[Intent, Site], Plan]
    run: Callable[[RunStep, Site, Begin], Awaitable[Result]]
