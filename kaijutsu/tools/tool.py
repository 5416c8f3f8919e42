from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import Struct

from kaijutsu.types.messages import ToolDefinition
from kaijutsu.types.work import ProcessGroup, RunStep

Show = Callable[[str], None]
# Redeems the approval and returns where live output goes. A tool causes nothing until this has returned.
Begin = Callable[[ProcessGroup | None], Awaitable[Show]]


class Result(Struct, frozen=True):
    output: str
    exit_code: int | None


class Tool(Struct, frozen=True):
    definition: ToolDefinition
    # From the model's arguments to what the reviewer reads. Raises ValueError if they are wrong.
    source: Callable[[dict[str, Any]], str]
    # Given the approved action and the environment for any process that it starts.
    run: Callable[[RunStep, dict[str, str], Begin], Awaitable[Result]]
