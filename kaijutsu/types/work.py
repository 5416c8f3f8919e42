"""What the kernel and its workers say to each other."""

from typing import Any

from msgspec import Struct

from kaijutsu.types.checkpoints import TurnFiles
from kaijutsu.types.messages import Entry, Options, PartKind
from kaijutsu.types.plans import Plan
from kaijutsu.types.records import Backend, ShownMerge


class Lease(Struct, frozen=True):
    context: int
    fence: int


class ProcessGroup(Struct, frozen=True):
    """Enough to tell a process group from a later one that has the same number."""

    host: str
    pid: int
    # In the environment of every process that it started.
    mark: str


class BackgroundJob(Struct, frozen=True):
    id: int
    source: str
    state: str
    exit_code: int | None
    process: ProcessGroup
    # By port in its sandbox, where a person can open it.
    addresses: dict[str, str] = {}


class PlannedChange(Struct, frozen=True):
    """A file about to be replaced, with the hashes of its stored before-image and of what it will hold."""

    path: str
    before: str | None
    # None removes it.
    after: str | None
    # For a new file that is to have another's.
    mode: int | None = None


PlannedChanges = PlannedChange | list[PlannedChange]


class Setting(Struct, frozen=True):
    """The context that a job belongs to."""

    id: str
    type: str
    cwd: str | None
    performer_id: int
    performer: str
    requester: str
    reviewer: str | None
    environment: dict[str, str]
    turn: int | None = None
    # The W3C trace context that the job was queued in.
    trace: str | None = None
    # What "." names: this context, or the home that an outside agent's side context stands in for.
    home: str | None = None
    # Whether its cast has read tag each line.
    line_tags: bool = False


class TurnJob(Struct, frozen=True, tag_field="kind", tag="turn"):
    lease: Lease
    context: Setting
    # Left running by the job's last holder.
    stray: ProcessGroup | None
    # None where the context has no folder or no tools.
    files: TurnFiles | None = None
    # Where the last holder was running several reads at once.
    more_strays: list[ProcessGroup] = []


class RcJob(Struct, frozen=True, tag_field="kind", tag="rc"):
    lease: Lease
    context: Setting
    step: str
    # The files that an earlier holder finished.
    done: list[str]


class SummaryJob(Struct, frozen=True, tag_field="kind", tag="summary"):
    lease: Lease


class PhraseJob(Struct, frozen=True, tag_field="kind", tag="phrase"):
    """Follows a turn that was asked for a phrase."""

    lease: Lease
    turn: int
    key: str
    meter: str
    # A job that an earlier release queued has none of these.
    bars: int | None = None
    first_bar: int | None = None
    player: str = ""
    is_drums: bool = False
    others: tuple[str, ...] = ()
    # The player's last phrase, in ABC.
    previous: str | None = None
    compass: tuple[str, str] | None = None


Job = TurnJob | RcJob | SummaryJob | PhraseJob


class CallStep(Struct, frozen=True, tag_field="step", tag="call"):
    conversation: int
    length: int
    # With the one key to use, and the longest reply that the budgets allow.
    backend: Backend
    options: Options = Options()
    # The last entries, where they are few and the conversation had others before.
    joined: list[Entry] = []
    # In kj.model_calls.
    id: int | None = None
    # How many calls in a row have failed before it.
    failures: int = 0


class LookUpStep(Struct, frozen=True, tag_field="step", tag="look_up"):
    """The model's price and window are wanted from the catalogue before it is called."""

    backend: Backend
    model: str


class CopyStep(Struct, frozen=True, tag_field="step", tag="copy"):
    """These stored objects are about to be sent, and have no model copy yet."""

    objects: list[str]


class ModelCopy(Struct, frozen=True):
    """What a model is sent of a stored object."""

    text: str
    image_type: str | None = None
    pixels: int | None = None
    # None where the object itself will do.
    image: bytes | None = None
    has_failed: bool = False


class WrittenCall(Struct, frozen=True):
    """A tool call as its model wrote it."""

    block: int
    tool: str
    input: str


class PlannedCall(Struct, frozen=True):
    block: int
    tool: str
    source: str
    options: dict[str, Any]
    plan: Plan


class ReviewStep(Struct, frozen=True, tag_field="step", tag="review"):
    block: int
    tool: str
    input: str
    cwd: str | None
    sandbox: bool
    shell_folder: str | None
    # Its workspace's, each with whether it is writable.
    folders: dict[str, bool]
    # The calls that follow it in its reply, as far as they could be reads.
    later: list[WrittenCall] = []


class Assignment(Struct, frozen=True):
    """A job for a child."""

    label: str
    prompt: str
    type: str | None
    model: str | None
    history: bool
    background: bool
    # Its own copy of its parent's.
    folder: str | None = None
    # From an agent's file.
    instructions: str = ""
    tools: list[str] | None = None
    without: list[str] = []
    plans: bool = False


class Collected(Struct, frozen=True):
    output: str
    exit_code: int


class RunStep(Struct, frozen=True, tag_field="step", tag="run"):
    ask: str
    tool: str
    source: str
    cwd: str
    block: int
    variables: dict[str, str | None]
    options: dict[str, Any]
    sandboxed: bool
    # False where a rule allowed it.
    is_reviewed: bool
    key_files: list[str]
    folders: dict[str, bool]
    # The merges whose diffs its reviewer saw.
    shown_merges: list[ShownMerge] = []
    # As the gate judged it.
    effect: str = "write"
    # For a confined command: the hosts that learned rules open, and the words of each `kj` that its reviewer read.
    remembered_hosts: list[str] = []
    reviewed_verbs: list[list[str | None]] = []
    # For a call that was left open, the result that it now has.
    result: Collected | None = None


Step = CallStep | CopyStep | LookUpStep | ReviewStep | RunStep


class ReplyPart(Struct, frozen=True):
    kind: PartKind
    content: str
    detail: dict[str, Any]
    # The running block that it streamed into, if it has one.
    block: int | None = None


class Delta(Struct, frozen=True):
    lease: Lease
    block: int | None
    kind: str
    text: str
