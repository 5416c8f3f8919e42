"""A conversation on its way into or out of a kernel."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

# These mirror the kernel's checks, so that a bad line is reported alone instead of failing its batch.
Name = Annotated[str, Meta(pattern=r"\A(?![-. ])[^\x00-\x1f\x7f-\x9f]{1,100}(?<! )(?<!\.parent)\Z")]
ContentType = Annotated[str, Meta(pattern=r"(?a)\A[A-Za-z0-9][\w.+-]{0,60}/[A-Za-z0-9][\w.+-]{0,120}\Z")]
Hash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Key = Annotated[str, Meta(min_length=1, max_length=300)]

Role = Literal["user", "model", "system", "tool"]
Kind = Literal[
    "text", "thinking", "tool_call", "tool_result", "instruction", "drift", "task", "notification", "error", "media"
]


def in_utc(moment: datetime) -> datetime:
    """A time with no zone is taken as UTC, which is what every program read here writes."""
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("its time is out of range") from error


class Passage(Struct, kw_only=True, omit_defaults=True, tag="block"):
    """A block, which refers to others by key. This is kj.incoming_block."""

    key: Key
    role: Role
    kind: Kind
    status: Literal["done", "error"] = "done"
    # With none, whoever imports it.
    author: Name | None = None
    author_kind: Literal["human", "model"] = "human"
    created_at: datetime | None = None
    content_type: ContentType = "text/plain"
    parent: Key | None = None
    excluded: bool = False
    detail: dict[str, Any] | None = None
    content_hash: Hash | None = None
    # A summary stands in for the blocks up to `covers`, except those in `keeps`.
    covers: Key | None = None
    keeps: list[Key] = []
    # The key of a block that says the same in another form. If that is there, so is this.
    same_as: Key | None = None
    content: str

    def __post_init__(self) -> None:
        self.created_at = self.created_at and in_utc(self.created_at)


class Heading(Struct, kw_only=True, omit_defaults=True, tag="context"):
    # The program's own id for the conversation, and for its parent.
    id: Name
    label: Name
    parent: Name | None = None
    context_type: Name = "coder"
    cwd: Annotated[str, Meta(pattern="^/", max_length=4096)] | None = None
    created_at: datetime | None = None
    archived: bool = False

    def __post_init__(self) -> None:
        self.created_at = self.created_at and in_utc(self.created_at)


class Transcript(Struct):
    tool: Name
    heading: Heading
    blocks: list[Passage]


class Media(Struct, frozen=True, tag="object"):
    hash: Hash
    content_type: ContentType
    data: bytes


class Problem(Struct, frozen=True):
    """With no line, it concerns the whole file."""

    file: str
    line: int | None
    cause: str


class Arrived(Struct, frozen=True):
    """A context of a whole export, as it is here."""

    context: str
    context_id: str
    source_id: str
    # None if it arrived deleted, to hold what another inherited or spent.
    blocks: int | None
    is_new: bool
    # An earlier state of it is here too.
    is_copy: bool


class Imported(Struct, frozen=True):
    context: str
    context_id: str
    tool: str
    conversation: str
    added: int
    already_there: int
