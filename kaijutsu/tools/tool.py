import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol

from msgspec import Struct

from kaijutsu.cluster.home import Home
from kaijutsu.conversation.slips import understood
from kaijutsu.kernel.database import Database
from kaijutsu.types.calls import Answer
from kaijutsu.types.errors import KjError
from kaijutsu.types.messages import ToolDefinition
from kaijutsu.types.plans import Plan
from kaijutsu.types.records import Ask, Preview
from kaijutsu.types.work import Assignment, PlannedChanges, ProcessGroup, RunStep, Setting

Show = Callable[[str], None]
# Puts bytes of some content type in the content store, and gives their hash.
Store = Callable[[bytes, str], Awaitable[str]]


class Begin(Protocol):
    """Redeems the approval and returns where live output goes. A tool changes nothing until this has returned."""

    async def __call__(self, process: ProcessGroup | None = None, change: PlannedChanges | None = None) -> Show: ...


async def _no_turn(_ask: str, _job: Assignment) -> None:
    raise KjError("only a running turn can delegate")


# Puts a question and its choices to the person during a call, and gives the decided ask. None if nobody would answer.
# The flag says that the answer may be a number, which must then not be taken for a choice's.
Question = Callable[[str, list[str], bool], Awaitable[Ask | None]]


class Site(Struct, frozen=True):
    """Where a call would run."""

    home: Home
    db: Database
    context_id: str
    cwd: str
    environment: dict[str, str]
    is_sandboxed: bool
    # Runs a verb as the context's performer.
    kj: Callable[[list[str]], Awaitable[Answer]]
    # Its workspace's, each with whether it is writable.
    folders: dict[str, bool]
    # Keeps work going after the call has ended, for as long as the worker lives.
    detach: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]
    # Where the context's last command ended up, relative to cwd.
    shell_folder: str | None = None
    # Whom a connection must act as, to be the context's performer.
    setting: Setting | None = None
    # Each is given all of a command's output as it comes.
    listeners: tuple[Callable[[bytes], None], ...] = ()
    # Each is awaited after the last output of a background job, and before its end is on record.
    job_endings: tuple[Callable[[], Awaitable[None]], ...] = ()
    # Gives a job to a child, for the call of an ask.
    assign: Callable[[str, Assignment], Awaitable[None]] = _no_turn
    question: Question | None = None


class Intent(Struct, frozen=True):
    """A call as the ledger keeps it. It is run from this, never from the model's arguments."""

    source: str
    options: dict[str, Any] = {}


class Result(Struct, frozen=True):
    output: str
    exit_code: int | None = 0
    detail: dict[str, Any] = {}


# The kernel will give this call its result later, in another step.
LEFT_OPEN = Result("")

Run = Callable[[RunStep, Site, Begin], Awaitable[Result]]


def outcome_unknown(cause: str) -> Result:
    told = f"[Outcome unknown: {cause}. It may have done some, all or none of the work, and is not sent again.]"
    return Result(told, None, {"outcome": "unknown"})


class Awaited(Struct, frozen=True):
    context: str
    seconds: float | None
    # Any of these will do as well.
    others: list[str] = []


class Tool(Struct, frozen=True):
    definition: ToolDefinition
    # Raises ValueError if the model's arguments are wrong.
    intent: Callable[[dict[str, Any], Site], Intent]
    # Raises KjError if the call cannot be planned. It may block, since it runs on a thread, or be async.
    plan: Callable[[Intent, Site], Plan | Awaitable[Plan]]
    # A KjError or OSError that it raises goes to the model as the result.
    run: Run
    # The turn that must come to rest before it runs. No worker is held meanwhile.
    awaits: Callable[[RunStep, Site], Awaited | None] = lambda _step, _site: None
    # Says why a call could only fail, if so, and then no reviewer is troubled with it.
    vet: Callable[[Intent, Site], Awaitable[str | None]] | None = None
    # What no model is sent of the schema's properties: more about some, and others that are obeyed but not offered.
    unlisted: dict[str, dict[str, Any]] = {}

    def understand(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments as `intent` takes them. Raises ValueError for any that it would not obey."""
        schema = (self.tagged or self.definition).schema
        if self.unlisted:
            offered = schema["properties"]
            more = {name: offered.get(name, {"x-unlisted": True}) | told for name, told in self.unlisted.items()}
            schema = schema | {"properties": offered | more}
        return understood(self.definition.name, schema, arguments)

    # What it would do to a file, for its reviewer.
    preview: Callable[[Intent, Site], Awaitable[Preview]] | None = None
    # False if no call of it needs a checkpoint.
    changes_files: bool = True
    # What is offered instead where a cast asks for line tags. Its arguments are obeyed everywhere.
    tagged: ToolDefinition | None = None


def define(name: str, description: str, required: list[str], **properties: str) -> ToolDefinition:
    """Each property is given as "TYPE" or "TYPE: description". An array holds strings. Write `name` as `name_`."""
    described: dict[str, dict[str, Any]] = {
        key.removesuffix("_"): dict(zip(("type", "description"), text.split(": ", 1), strict=False))
        for key, text in properties.items()
    }
    for array in (each for each in described.values() if each["type"] == "array"):
        array["items"] = {"type": "string"}
    return ToolDefinition(name, description, {"type": "object", "properties": described, "required": required})
