"""What the kernel and its workers say to each other."""

from typing import Any

from msgspec import Struct

from kaijutsu.types.messages import PartKind
from kaijutsu.types.records import Backend


class Lease(Struct, frozen=True):
    context: int
    fence: int


class ProcessGroup(Struct, frozen=True):
    """Enough to tell a process group from a later one that has the same number."""

    host: str
    pid: int
    started: float


class TurnJob(Struct, frozen=True, tag_field="kind", tag="turn"):
    lease: Lease
    # Left running by the job's last holder.
    stray: ProcessGroup | None


class SetupJob(Struct, frozen=True, tag_field="kind", tag="setup"):
    lease: Lease
    type: str
    step: str


Job = TurnJob | SetupJob


class CallStep(Struct, frozen=True, tag_field="step", tag="call"):
    conversation: int
    length: int
    backend: Backend


class ReviewStep(Struct, frozen=True, tag_field="step", tag="review"):
    block: int
    tool: str
    input: str
    cwd: str | None


class RunStep(Struct, frozen=True, tag_field="step", tag="run"):
    ask: str
    tool: str
    source: str
    cwd: str


Step = CallStep | ReviewStep | RunStep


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


class SetupBlock(Struct, frozen=True):
    kind: str
    content: str
    file: str
